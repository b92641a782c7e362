//! The comment bot against a real Gitea.

use std::path::Path;

use serde_json::{Value, json};

use crate::programs::{Server, free_port, program, succeed};
use crate::support::*;

fn settings(folder: &Path, port: u16) -> String {
    let user = succeed(program("id", folder).arg("-un"));
    // Gitea wants this setting from a CI job that runs as root.
    let is_root = user.trim() == "root";
    format!(
        "RUN_USER = {user}\nI_AM_BEING_UNSAFE_RUNNING_AS_ROOT = {is_root}\nWORK_PATH = {0}\n\
         [server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = http://127.0.0.1:{port}/\nDISABLE_SSH = true\nOFFLINE_MODE = true\n\
         [database]\nDB_TYPE = sqlite3\nPATH = {0}/gitea.db\n[security]\nINSTALL_LOCK = true\n[cron.update_checker]\nENABLED = false\n",
        folder.display()
    )
}

#[test]
fn one_comment_is_created_updated_and_resolved() {
    let scratch = tempfile::tempdir().unwrap();
    let (folder, port) = (scratch.path(), free_port());
    std::fs::write(folder.join("app.ini"), settings(folder, port)).unwrap();
    let gitea = |line: &str| {
        let mut gitea = program("gitea", folder);
        gitea
            .env("USER", succeed(program("id", folder).arg("-un")).trim())
            .arg("--config")
            .arg(folder.join("app.ini"))
            .args(line.split_whitespace());
        gitea
    };
    succeed(&mut gitea("migrate"));
    // Without the scope read:user, the bot cannot ask who it is.
    let [owner, bot] = [("platform", "all"), ("poolguard", "write:issue,read:repository")].map(|(name, scopes)| {
        succeed(&mut gitea(&format!("admin user create --username {name} --email {name}@example.com --random-password --must-change-password=false")));
        succeed(&mut gitea(&format!("admin user generate-access-token --username {name} --scopes {scopes} --raw"))).lines().last().unwrap().to_owned()
    });
    let root = format!("http://127.0.0.1:{port}/api/v1");
    let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
    let _server = Server::start(&mut gitea("web"), || agent.get(format!("{root}/version")).call().is_ok());
    let api = |method: &str, path: &str, body: Value| {
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("{root}/{path}"))
            .header("Authorization", format!("token {owner}"));
        let answer = agent.run(request.header("Content-Type", "application/json").body(body.to_string()).unwrap());
        serde_json::from_str(&answer.unwrap().body_mut().read_to_string().unwrap()).unwrap_or(Value::Null)
    };
    api("POST", "user/repos", json!({ "name": "infra", "auto_init": true, "default_branch": "main" }));
    // As a writer, the bot could edit anyone's comment.
    api("PUT", "repos/platform/infra/collaborators/poolguard", json!({ "permission": "write" }));
    api(
        "POST",
        "repos/platform/infra/contents/main.tf",
        json!({ "content": "Cg==", "new_branch": "larger-disks", "message": "Grow the data disks" }),
    );
    api(
        "POST",
        "repos/platform/infra/pulls",
        json!({ "head": "larger-disks", "base": "main", "title": "Grow the data disks to 300 GB" }),
    );
    let path = "repos/platform/infra/issues/1/comments";
    let pasted = "<!-- poolguard:default -->\nPasted from another pull request.";
    api("POST", path, json!({ "body": pasted }));

    let head = api("GET", "repos/platform/infra/pulls/1", Value::Null)["head"]["sha"].as_str().unwrap().to_owned();
    let post = |case: &str, commit: &str, key: &str| {
        let flags = ["--api-url", &root, "--repo", "platform/infra", "--pr", "1", "--commit", commit, "--key", key];
        run(Scenario::with_sources(case)
            .command("comment")
            .args(flags)
            .envs([("GITEA_ACTIONS", "true"), ("GITEA_TOKEN", &bot)]))
    };
    let comment = |case: &str| {
        let run = post(case, &head, "default");
        let comments = api("GET", path, Value::Null).as_array().unwrap().clone();
        assert_eq!(comments[0]["body"], pasted);
        run.never_says(&bot);
        (run, comments[1..].to_vec())
    };
    let (run, comments) = comment("otc/safe-no-changes");
    assert_eq!((run.code, comments.len()), (0, 0));
    let mut ids = Vec::new();
    for (case, code, text) in [
        ("otc/user-tag-with-markup", 1, "tag-replace"),
        ("cluster/longhorn-one-volume-has-a-copy-elsewhere", 1, "shop/data-postgres-0"),
        ("cluster/safe-drained-pool-removed", 0, "resolved"),
    ] {
        let (run, comments) = comment(case);
        run.exits(code);
        assert_eq!(comments.len(), 1, "{}", run.stderr);
        assert!(
            comments[0]["user"]["login"] == "poolguard" && comments[0]["body"].as_str().unwrap().contains(text),
            "{}",
            comments[0]
        );
        ids.push(comments[0]["id"].clone());
    }
    assert!(ids.iter().all(|id| *id == ids[0]));
    post("otc/flavor-changed", "0123456", "default").says("newer commit");
    std::thread::scope(|runs| (0..4).for_each(|_| _ = runs.spawn(|| post("otc/flavor-changed", &head, "raced"))));
    let comments = api("GET", path, Value::Null);
    let bodies: Vec<&str> =
        comments.as_array().unwrap().iter().map(|comment| comment["body"].as_str().unwrap()).collect();
    assert!(bodies.len() == 3 && bodies[1].contains("resolved") && bodies[1].contains(&head), "{bodies:#?}");
    assert_eq!(api("GET", "repos/platform/infra/pulls/1", Value::Null)["state"], "open");
}
