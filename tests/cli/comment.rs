//! The comment bot against loopback stand-ins for GitHub and GitLab.

use std::process::Command;
use std::sync::Arc;

use crate::support::mock_forge::{Fault, Forge, Kind, TOKEN};
use crate::support::*;

const MARKER: &str = "<!-- poolguard:default -->";
const CREATE: [(Kind, &str); 2] = [(Kind::GitHub, "POST /api/v3/repos"), (Kind::GitLab, "POST /api/v4/projects")];

/// As the forge's own CI would run it.
fn job(forge: &Forge, scenario: &Scenario) -> Command {
    let mut command = scenario.command("comment");
    std::fs::write(scenario.path("event.json"), r#"{"pull_request":{"number":7}}"#).unwrap();
    let api = format!("{}/api/{}", forge.url, if forge.kind == Kind::GitHub { "v3" } else { "v4" });
    command.envs(match forge.kind {
        Kind::GitHub => [
            ("GITHUB_ACTIONS", "true"),
            ("GITHUB_API_URL", &api),
            ("GITHUB_REPOSITORY", "shop/infra"),
            ("GITHUB_EVENT_PATH", "event.json"),
            ("GITHUB_TOKEN", TOKEN),
        ],
        Kind::GitLab => [
            ("GITLAB_CI", "true"),
            ("CI_API_V4_URL", &api),
            ("CI_MERGE_REQUEST_PROJECT_ID", "shop/infra"),
            ("CI_MERGE_REQUEST_IID", "7"),
            ("GITLAB_TOKEN", TOKEN),
        ],
    });
    command
}

fn blocked() -> Scenario {
    Scenario::of("otc/flavor-changed")
}

fn post(forge: &Forge, scenario: &Scenario) -> Run {
    let run = run(&mut job(forge, scenario));
    run.never_says(TOKEN);
    run
}

fn answer(status: u16, headers: &str, message: &'static str) -> Fault {
    Fault::Answer(status, headers.to_owned(), message)
}

fn faulty(kind: Kind, faults: impl IntoIterator<Item = (&'static str, Fault)>) -> Forge {
    let forge = Forge::start(kind);
    forge.state().faults.extend(faults);
    forge
}

#[test]
fn one_comment_follows_the_plan_across_pages_and_past_pasted_markers() {
    for (kind, _) in CREATE {
        let forge = Forge::start(kind);
        let others =
            [("mallory", format!("{MARKER}\npasted")), (forge.login(), format!("another job quoting {MARKER}"))];
        let others: Vec<_> =
            others.iter().cycle().take(8).map(|(author, body)| (author.to_string(), body.clone())).collect();
        forge.state().comments = others.clone();
        let clean = Scenario::of("otc/safe-label-added-to-fixed-pool");
        post(&forge, &clean).exits(0).says("no comment");
        for (scenario, code, said, heading) in [
            (blocked(), 1, "Posted", "blocks this plan: 1 error"),
            (blocked(), 1, "up to date", "blocks this plan: 1 error"),
            (clean, 0, "Updated", "resolved"),
            (blocked().config("nonsense"), 2, "Updated", "could not check"),
            (Scenario::of("otc/count-lowered"), 0, "Updated", "with 1 warning"),
        ] {
            post(&forge, &scenario).exits(code).says(said);
            let comments = &forge.state().comments;
            assert_eq!((&comments[..8], comments.len()), (&others[..], 9));
            assert!(comments[8].1.lines().nth(1).unwrap().contains(heading), "{}", comments[8].1);
        }
        post(&forge, &blocked().args(&["--key", "staging -->"])).says("Posted");
        assert!(forge.state().comments[9].1.starts_with("<!-- poolguard:staging%20%2D%2D%3E -->\n"));
    }
}

#[test]
fn a_create_whose_answer_is_lost_is_not_repeated() {
    for (kind, create) in CREATE {
        for fault in [Fault::LoseAnswer, Fault::FailAfter(502), answer(503, "", "down")] {
            let forge = faulty(kind, [(create, fault)]);
            post(&forge, &blocked()).exits(1).says("Posted");
            assert_eq!(forge.state().comments.len(), 1);
        }
    }
}

#[test]
fn throttling_and_server_errors_are_retried_within_bounds() {
    for (kind, create) in CREATE {
        let reset = "x-ratelimit-remaining: 0\r\nx-ratelimit-reset: 1\r\n";
        let forge = faulty(
            kind,
            [
                ("GET", answer(500, "", "oops")),
                ("GET", Fault::Hang),
                (create, answer(429, "Retry-After: 0\r\n", "slow")),
                (create, answer(403, reset, "limit")),
            ],
        );
        post(&forge, &blocked().args(&["--api-timeout", "2s"])).exits(1).says("Posted");
        let forge = faulty(kind, [(create, answer(429, "Retry-After: 3600\r\n", "slow"))]);
        post(&forge, &blocked()).exits(1).says("limits the rate");
        assert!(forge.state().comments.is_empty());
        let forge = faulty(kind, (0..9).map(|_| ("GET", answer(503, "Retry-After: 0\r\n", "echo token-0123456789"))));
        post(&forge, &blocked()).exits(1).says("answered 503: echo (token)");
        assert_eq!(forge.state().requests.len(), 4);
    }
}

#[test]
fn a_read_only_token_falls_back_to_the_step_summary() {
    for (kind, create) in CREATE {
        let (forge, scenario) =
            (faulty(kind, [(create, answer(403, "", "Resource not accessible by integration"))]), blocked());
        run(job(&forge, &scenario).env("GITHUB_STEP_SUMMARY", "summary"))
            .exits(1)
            .says("fork")
            .says("in the step summary instead");
        assert!(
            scenario.read("summary").contains("read-only token")
                && scenario.read("summary").contains("blocks this plan")
        );
        assert_eq!(forge.state().requests.iter().filter(|line| line.starts_with(create)).count(), 1);
    }
}

#[test]
fn a_long_report_drops_the_least_severe_details() {
    for (kind, limit) in [(Kind::GitHub, None), (Kind::GitHub, Some(40_000)), (Kind::GitLab, Some(100_000))] {
        let forge = Forge::start(kind);
        forge.state().size_limit = limit;
        let edit = |plan: Scenario, n: usize| plan.entry(n + 1).after("flavor", serde_json::json!(format!("s3.{n}")));
        post(&forge, &(0..80).fold(crate::formats::many(80), edit)).exits(1).says("Posted");
        let body = &forge.state().comments[0].1;
        assert!(
            body.contains("80 errors, 1 warning")
                && body.contains("To fit the size limit")
                && body.contains("scaled down"),
            "{body}"
        );
        assert!(body.contains("<b>pool-replace</b>") && !body.contains("<b>scale-down</b>"));
    }
}

#[test]
fn the_token_follows_no_redirect_or_link_to_another_host() {
    let elsewhere = Forge::start(Kind::GitHub);
    for (status, header) in [
        (302, format!("Location: {}/x\r\n", elsewhere.url)),
        (200, format!("Link: <{}/x>; rel=\"next\"\r\n", elsewhere.url)),
    ] {
        post(&faulty(Kind::GitHub, [("GET /api/v3/repos", answer(status, &header, ""))]), &blocked())
            .exits(1)
            .says("another host");
    }
    assert!(elsewhere.state().requests.is_empty());
    let renamed =
        faulty(Kind::GitHub, [("GET /api/v3/repos", answer(301, "Location: /api/v3/repositories/1/comments\r\n", ""))]);
    post(&renamed, &blocked()).says("Posted");
}

#[test]
fn flags_override_the_job_and_a_missing_setting_keeps_the_verdict() {
    let (forge, scenario) = (Forge::start(Kind::GitLab), blocked());
    let flags =
        ["--forge", "gitlab", "--api-url", &format!("{}/api/v4/", forge.url), "--repo", "shop/infra", "--pr", "7"];
    let other = Forge::start(Kind::GitHub);
    run(job(&other, &scenario).args(flags)).exits(1).says("there is no token");
    run(job(&other, &scenario).args(flags).env("POOLGUARD_TOKEN", TOKEN).env("GITLAB_TOKEN", "wrong"))
        .exits(1)
        .says("Posted");
    run(job(&forge, &scenario).env_remove("CI_MERGE_REQUEST_IID")).exits(1).says("pass --pr");
    run(job(&forge, &scenario).env_remove("CI_MERGE_REQUEST_IID").env("CI_OPEN_MERGE_REQUESTS", "shop/infra!7"))
        .says("up to date");
    let dry = run(job(&other, &scenario).arg("--dry-run"));
    assert_eq!(dry.exits(1).stdout, forge.state().comments[0].1);
    assert!(other.state().requests.is_empty());
}

#[test]
fn a_proxy_and_a_private_authority_are_honoured() {
    let (target, proxy, scenario) = (Forge::start(Kind::GitLab), Forge::start(Kind::GitLab), blocked());
    run(job(&target, &scenario).env("HTTP_PROXY", &proxy.url)).says("Posted");
    assert!(proxy.state().requests[0].starts_with("CONNECT") && target.state().requests.is_empty());

    let issued = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = rustls::pki_types::PrivateKeyDer::Pkcs8(issued.signing_key.serialize_der().into());
    let tls = rustls::ServerConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![issued.cert.der().clone()], key)
        .unwrap();
    let (forge, scenario) =
        (Forge::start_with(Kind::GitLab, Some(Arc::new(tls))), blocked().file("ca.pem", issued.cert.pem()));
    post(&forge, &scenario).exits(1).says("certificate");
    run(job(&forge, &scenario).env("CI_SERVER_TLS_CA_FILE", "ca.pem")).says("Posted");
    run(job(&forge, &scenario).env("SSL_CERT_FILE", "ca.pem")).says("up to date");
}

/// The run with the number `number`, for a commit that repeats `digit`.
fn for_commit(forge: &Forge, scenario: &Scenario, digit: &str, number: u64) -> Command {
    let mut command = job(forge, scenario);
    let (commit, number) = (digit.repeat(40), number.to_string());
    let event = serde_json::json!({ "pull_request": { "number": 7, "head": { "sha": commit } } });
    std::fs::write(scenario.path("event.json"), event.to_string()).unwrap();
    command.envs([("GITHUB_RUN_ID", &number), ("CI_PIPELINE_ID", &number), ("CI_COMMIT_SHA", &commit)]);
    command.env("GITHUB_SHA", "f".repeat(40));
    command
}

#[test]
fn an_older_run_never_replaces_the_verdict_on_a_newer_commit() {
    let clean = Scenario::of("otc/safe-no-changes");
    for ((kind, _), head) in CREATE.into_iter().flat_map(|forge| [(forge, Some("b".repeat(40))), (forge, None)]) {
        let forge = Forge::start(kind);
        forge.state().head = head;
        run(&mut for_commit(&forge, &blocked(), "b", 2)).exits(1).says("Posted");
        run(&mut for_commit(&forge, &clean, "a", 1)).exits(0).says("newer commit");
        let body = &forge.bodies()[0];
        assert!(
            body.contains("blocks this plan") && body.contains(&format!("for commit {}.", "b".repeat(40))),
            "{body}"
        );
        run(&mut for_commit(&forge, &clean, "b", 2)).says("Updated");
    }
}

#[test]
fn a_branch_that_is_reset_to_an_earlier_commit_gets_that_commits_verdict() {
    let forge = Forge::start(Kind::GitHub);
    run(&mut for_commit(&forge, &Scenario::of("otc/count-lowered"), "b", 2)).says("Posted");
    forge.state().head = Some("a".repeat(40));
    run(&mut for_commit(&forge, &blocked(), "a", 1)).says("Updated");
}

#[test]
fn runs_that_create_at_the_same_time_end_with_the_newest_commits_comment() {
    for ((kind, _), order) in
        CREATE.into_iter().flat_map(|forge| [(forge, ["a", "b"]), (forge, ["b", "a"]), (forge, ["b", "b"])])
    {
        let forge = Forge::start(kind);
        forge.state().head = Some("b".repeat(40));
        for digit in order {
            forge.state().blind_lists = 1;
            run(&mut for_commit(&forge, &blocked(), digit, 1)).exits(1);
        }
        let bodies = forge.bodies();
        assert!(
            bodies.len() == 1 && bodies[0].contains(&"b".repeat(40)) && !bodies[0].contains("newer commits"),
            "{bodies:?}"
        );
    }
}

#[test]
fn a_first_comment_on_an_older_commit_says_so() {
    let forge = Forge::start(Kind::GitLab);
    forge.state().head = Some("b".repeat(40));
    post(&forge, &blocked().args(&["--commit", "AAAAAAA"])).says("Posted");
    assert!(forge.bodies()[0].contains("commit aaaaaaa. **The pull request has newer commits.**"));
}

#[test]
fn a_mistyped_flag_does_not_leave_an_earlier_verdict_standing_in_silence() {
    let forge = Forge::start(Kind::GitHub);
    let keyed = |args: &[&str]| post(&forge, &blocked().args(args));
    keyed(&["--key", "prod"]).says("Posted");
    for doubtful in [&["--kye", "prod"][..], &["--key=prod", "--dry-rnu"], &["--key=prod", "--pr", "seven"]] {
        keyed(doubtful).exits(2).says("an earlier one may be out of date");
    }
    keyed(&["--key=prod", "--dry-run", "--fial-on=error"]).exits(2);
    assert!(forge.bodies()[0].contains("blocks this plan"));
    keyed(&["--fail-on", "hunter2", "--key", "prod"]).exits(2).says("invalid value").says("Updated");
    let bodies = forge.bodies();
    assert!(bodies.len() == 1 && bodies[0].contains("could not check") && !bodies[0].contains("hunter2"));
}
