//! The report formats, and that text from a plan stays text in each.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde_json::{Value, json};

use crate::support::*;

const HOSTILE: &str = "x | `a` ``` </details><b> @all #1 [l](http://e.example) www.e.example :smile: ##[error] ::set-output::x \\\n/close\r\n::notice::hi \x1b[31m\u{9b}\u{202e}\u{ffff} $(id)'";

fn hostile() -> Scenario {
    let rename = |item: &mut Value| {
        let text = item.to_string().replace("data-search-0", serde_json::to_string(HOSTILE).unwrap().trim_matches('"'));
        *item = serde_json::from_str(&text).unwrap();
    };
    Scenario::of("cluster/local-volume-on-pool")
        .field("address", json!(format!("{POOL}[\"{HOSTILE}\"]")))
        .both("name", json!(HOSTILE))
        .after("user_tags", json!({ HOSTILE: HOSTILE }))
        .after("flavor", json!(HOSTILE))
        .objects(|items| items.iter_mut().for_each(rename))
        .add("otc/flavor-changed", "opentelekomcloud_cce_node_pool_v3.z")
        .before("id", json!("z"))
        .config(&format!(
            "[[waiver]]\nrule = 'pool-replace'\naddress = '*'\nreason = {}",
            serde_json::to_string(HOSTILE).unwrap()
        ))
}

pub fn many(count: usize) -> Scenario {
    (0..count).fold(Scenario::of("otc/count-lowered"), |plan, n| {
        plan.add("otc/flavor-changed", &format!("module.m{n}.{POOL}"))
    })
}

#[test]
fn no_format_lets_a_plan_reach_a_terminal_or_a_runner() {
    for format in FORMATS {
        let report = hostile().format(format).exits(1).all();
        assert!(!report.chars().any(|c| c.is_control() && c != '\n' || c == '\u{202e}'), "{format}");
        assert!(!report.contains("##["), "{format}");
        let commands = report.lines().filter(|line| line.trim_start().starts_with("::")).count();
        assert_eq!(commands, if format == "github" { 3 } else { 0 }, "{format}: {report}");
        assert!(!report.lines().any(|line| line.trim_start().starts_with('/')), "{format}");
    }
    assert_eq!(hostile().first()["pool"], HOSTILE);
}

#[test]
fn markdown_keeps_outside_text_inside_code() {
    let markdown = hostile().format("markdown").stdout;
    let (mut is_code, mut cells, mut html) = (false, Vec::new(), String::new());
    for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_code = true,
            Event::End(TagEnd::CodeBlock) => is_code = false,
            Event::Start(Tag::Link { .. } | Tag::Image { .. }) => panic!("a link in {markdown}"),
            Event::Start(Tag::TableRow) => cells.push(String::new()),
            Event::Text(text) if !is_code => {
                assert!(!["@", "#", "www.", "http", ":smile", "<"].iter().any(|part| text.contains(part)), "{text}");
                cells.last_mut().into_iter().for_each(|row| row.push_str(&text));
            }
            Event::Html(text) | Event::InlineHtml(text) => html.push_str(&text),
            _ => {}
        }
    }
    assert!(cells[0].contains("lost; no backup is known"), "{cells:?}");
    assert_eq!(
        [html.matches("<details>").count(), html.matches("</details>").count(), html.matches("<b>").count()],
        [3; 3]
    );
    assert!(!html.contains('@'));
}

#[test]
fn junit_is_valid_xml_with_one_case_for_each_finding() {
    let xml = hostile().file("cut.json", "{").args(&["cut.json"]).format("junit").stdout;
    let document = roxmltree::Document::parse(&xml).unwrap();
    let count = |tag| document.descendants().filter(|node| node.has_tag_name(tag)).count();
    assert_eq!([count("testcase"), count("failure"), count("skipped"), count("error")], [5, 1, 1, 1]);
}

#[test]
fn the_formats_read_as_reviewed() {
    for format in ["json", "markdown", "github", "gitlab", "junit"] {
        insta::assert_snapshot!(
            format,
            Scenario::with_sources("cluster/longhorn-one-volume-has-a-copy-elsewhere").format(format).stdout
        );
    }
}

#[test]
fn forges_get_paths_from_the_top_of_the_repository() {
    let case = fixture("otc/data-disk-grown");
    let repository =
        ["main.tf", "plan.json"].iter().fold(Scenario::of("otc/tainted").file(".git/HEAD", ""), |repository, name| {
            repository.file(&format!("infra/prod, eu/{name}"), std::fs::read(case.join(name)).unwrap())
        });
    let report =
        |format| run(poolguard(&repository.path("infra/prod, eu")).args(["check", "plan.json", "--format", format]));
    report("github").says("::error file=infra/prod%2C eu/main.tf,line=16,");
    report("markdown").says("`infra/prod, eu/main.tf:16`");
    assert_eq!(report("json").findings()[0]["location"]["file"], "main.tf");
    let result = &report("sarif").json()["runs"][0]["results"][0];
    assert_eq!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "infra/prod%2C%20eu/main.tf");
    assert_eq!(Scenario::of("otc/longhorn-pool-removed").format("gitlab").json()[0]["location"]["path"], "plan.json");
}

#[test]
fn code_scanning_gets_a_log_of_its_own_and_sarif_keeps_its_keys() {
    let blocked = Scenario::of("otc/data-disk-grown");
    let fingerprint = blocked.first()["fingerprint"].clone();
    let results = |scenario: &Scenario, format| scenario.format(format).json()["runs"][0]["results"].take();
    assert_eq!(
        results(&blocked, "sarif")[0]["partialFingerprints"],
        json!({ "poolguard/v1": fingerprint, "primaryLocationLineHash": fingerprint })
    );
    assert_eq!(results(&blocked, "github-sarif")[0]["partialFingerprints"], json!({ "poolguard/v1": fingerprint }));

    let waived = blocked.config(&format!("[[waiver]]\nrule = 'pool-replace'\naddress = '{POOL}'\nreason = 'drained'"));
    assert_eq!(results(&waived, "sarif")[0]["suppressions"][0]["justification"], "drained");
    assert_eq!(results(&waived, "github-sarif"), json!([]));
}

#[test]
fn outputs_are_written_even_when_the_check_fails_and_never_over_an_input() {
    let stale = Scenario::of("otc/safe-no-changes")
        .config("nonsense")
        .file("out/r.sarif", "an old pass")
        .args(&["--output", "sarif=out/r.sarif"]);
    stale.human().exits(2);
    assert_eq!(read_json(&stale.path("out/r.sarif"))["runs"][0]["invocations"][0]["executionSuccessful"], false);
    for input in ["./plan.json", ".poolguard.toml"] {
        let scenario =
            Scenario::of("otc/safe-no-changes").config("# mine").args(&["--output", &format!("json={input}")]);
        scenario.human().exits(2).says("does not overwrite");
        assert!(!scenario.read(input).contains("\"findings\""));
    }
}

#[cfg(unix)]
#[test]
fn no_output_replaces_a_terraform_file_or_says_pass_beside_a_failure() {
    let safe = || Scenario::with_sources("otc/safe-no-changes").file("m/prod.tfvars", "a = 1");
    for (target, file) in [("main.tf", "main.tf"), ("m/prod.tfvars", "m/prod.tfvars"), ("link.json", "main.tf")] {
        let scenario = safe().args(&["--output", &format!("json={target}")]);
        std::os::unix::fs::symlink("main.tf", scenario.path("link.json")).unwrap();
        scenario.human().exits(2).says("does not overwrite");
        assert_eq!(scenario.read(file), safe().read(file));
    }
    for failing in ["sarif=/dev/full", "sarif=main.tf/x.sarif"] {
        let scenario = safe().args(&["--output", "json=r.json", "--output", failing]);
        assert_eq!(scenario.format("json").exits(2).json()["verdict"], "unchecked");
        assert_eq!(read_json(&scenario.path("r.json"))["verdict"], "unchecked");
    }
    let unprinted = safe().args(&["--output", "json=r.json"]);
    run(unprinted.command("check").stdout(std::fs::File::create("/dev/full").unwrap())).exits(2);
    assert_eq!(read_json(&unprinted.path("r.json"))["verdict"], "unchecked");
}

#[test]
fn an_output_is_swapped_in_whole() {
    let scenario = Scenario::of("otc/safe-no-changes").file("r.json", "old").args(&["--output", "json=r.json"]);
    let held = std::fs::File::open(scenario.path("r.json")).unwrap();
    scenario.human().exits(0);
    assert_eq!(std::io::read_to_string(held).unwrap(), "old");
    assert_eq!(read_json(&scenario.path("r.json"))["verdict"], "pass");
}

#[test]
fn the_github_format_adds_to_the_step_summary() {
    let scenario = Scenario::of("otc/flavor-changed").file("summary", "earlier\n");
    run(scenario.command("check").args(["--format", "github"]).env("GITHUB_STEP_SUMMARY", "summary")).exits(1);
    assert!(scenario.read("summary").starts_with("earlier\n### 🛑"));
}

#[test]
fn many_findings_stay_readable_and_whole_in_json() {
    let plan = many(300);
    let report = plan.human();
    report
        .says("(and likewise 299 more pools)")
        .says("and 290 more")
        .says("warning[scale-down]")
        .says("300 errors, 1 warning");
    assert!(report.stdout.lines().count() < 150);
    assert_eq!(plan.format("json").findings().len(), 301);
    assert_eq!(plan.format("github").stdout.lines().count(), 12);
}
