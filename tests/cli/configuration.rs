//! `.poolguard.toml`, waivers and a user's own profiles.

use serde_json::{Value, json};

use crate::support::*;

fn grown() -> Scenario {
    Scenario::of("otc/data-disk-grown")
}

/// As a user would copy it from the terminal, indentation and all, and then give a reason.
pub fn pasted_waivers(scenario: &Scenario) -> String {
    let report = scenario.human().stdout;
    let up_to_its_reason = |rest: &str| format!("[[waiver]]{}safe\"\n", rest.split("safe\"\n").next().unwrap());
    report
        .split("[[waiver]]")
        .skip(1)
        .map(up_to_its_reason)
        .collect::<String>()
        .replace("Say here why this change is safe", "Meant")
}

#[test]
fn a_pasted_waiver_covers_that_change_and_no_other() {
    let waiver = pasted_waivers(&grown());
    grown().config(&waiver).finds(&["note pool-replace 3"]).exits(0).says("Meant").says("1 waived finding");
    let mut replanned = grown()
        .config(&waiver)
        .add("otc/safe-no-changes", "opentelekomcloud_cce_node_pool_v3.a")
        .entry(0)
        .before("status", json!("Synchronizing"));
    replanned.plan["timestamp"] = json!("2030-01-01T00:00:00Z");
    replanned.human().exits(0);
    let blocked = ["error pool-replace 3", "note stale-waiver"];
    grown()
        .config(&waiver)
        .after("data_volumes.0.size", json!(400))
        .finds(&blocked)
        .says("is unused")
        .says("which is not this one");
    grown().config(&waiver).before("id", json!("staging")).finds(&blocked);
    grown().config(&format!("{waiver}expires = 2020-01-15")).finds(&blocked).says("expired on 2020-01-15");
    grown().config(&format!("{waiver}expires = \"2999-01-15\"")).human().exits(0);
    let today = jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now() + jiff::SignedDuration::from_mins(1)).date();
    grown().config(&format!("{waiver}expires = {today}")).human().exits(0);
    grown()
        .config(&waiver)
        .evidence_of("cluster/longhorn-on-unlabelled-pool")
        .finds(&["error stateful-destroy 3", "note stale-waiver"]);
}

#[test]
fn the_waiver_is_valid_for_any_address() {
    for key in [r#"a.b[0]"#, r#"it's \"x\" \\ *"#, "##[error]", "\u{202e}ö"] {
        let odd = || grown().field("address", json!(format!("{POOL}[\"{key}\"]")));
        odd().config(&pasted_waivers(&odd())).human().exits(0);
    }
    let three = || Scenario::of("otc/user-tag-added-in-module");
    three().config(&pasted_waivers(&three())).human().exits(0).says("3 waived findings");
}

/// Users have these in their files. A change of any value here breaks their waivers.
#[test]
fn stored_configuration_and_fingerprints_keep_their_meaning() {
    for case in [
        "otc/data-disk-grown",
        "otc/password-rotated",
        "otc/user-tag-with-markup",
        "otc/key-pair-unknown",
        "otc/minimum-above-maximum",
        "cluster/longhorn-on-unlabelled-pool",
        "gke/inline-pool-to-zero",
        "eks/cluster-access-config-replace",
        "eks/instance-types-replace",
    ] {
        Scenario::of(case)
            .args(&["--config", fixture("stored/poolguard.toml").to_str().unwrap()])
            .human()
            .exits(0)
            .says("1 waived finding");
    }
}

#[test]
fn the_fingerprint_follows_the_change_and_its_losses_only() {
    let print = |scenario: Scenario| scenario.first()["fingerprint"].clone();
    let password = || Scenario::of("otc/password-rotated");
    assert_eq!(print(password()), print(password().after("password", json!("Another-Pw-3"))));
    assert_ne!(
        print(Scenario::of("cluster/longhorn-on-unlabelled-pool")),
        print(Scenario::of("cluster/longhorn-one-volume-has-a-copy-elsewhere"))
    );
    let replaced = || Scenario::of("eks/instance-types-replace");
    assert_eq!(print(replaced()), print(replaced().before("scaling_config.0.desired_size", json!(5))));
    assert_ne!(print(replaced()), print(replaced().after("scaling_config.0.max_size", json!(5))));
    assert_ne!(print(replaced()), print(replaced().before("arn", json!("arn:staging"))));
    assert_ne!(print(grown()), print(grown().after("initial_node_count", json!(1))));
    let lowered = || Scenario::of("aks/node-count-lowered");
    assert_ne!(print(lowered()), print(lowered().after("node_count", json!(3))));
    let inline = || Scenario::of("gke/inline-pool-to-zero");
    assert_ne!(print(inline()), print(inline().before("id", json!("staging"))));
}

#[test]
fn an_emergency_waiver_shows_in_every_format() {
    let waive = format!("{}=Incident4711", grown().first()["fingerprint"].as_str().unwrap());
    for format in FORMATS {
        grown().args(&["--waive", &waive]).format(format).exits(0).says("Incident4711");
    }
    grown().args(&["--waive", "00000000=typo"]).finds(&["error pool-replace 3", "note stale-waiver"]);
    grown().args(&["--waive", "00000000= "]).human().exits(2).says("reason is required");
}

#[test]
fn levels_apply_before_the_cause_is_chosen_and_never_raise_a_note() {
    let rules = |case, rules: &str| Scenario::of(case).config(&format!("[rules]\n{rules}"));
    rules("otc/count-lowered", "scale-down = 'error'").finds(&["error scale-down 2"]);
    rules("otc/data-disk-grown", "pool-replace = 'warning'").finds(&["warning pool-replace 3"]).exits(0);
    rules("otc/data-disk-grown", "pool-replace = 'note'").finds(&["note pool-replace 3"]);
    rules("otc/first-user-tag-added", "tag-replace = 'off'").finds(&[]);
    rules("otc/resource-renamed", "pool-rename = 'off'").finds(&[]);
    rules("otc/minimum-lowered", "min-count-roll = 'warning'").finds(&["error hidden-rescale 10"]);
    rules("otc/longhorn-pool-removed", "stateful-destroy = 'off'")
        .finds(&["error pool-delete 3"])
        .never_says("no sign of data");
    for level in ["error", "warning"] {
        rules("otc/safe-label-added-to-fixed-pool", &format!("hidden-rescale = '{level}'"))
            .finds(&["note hidden-rescale"]);
    }
}

#[test]
fn fail_on_comes_from_the_flag_then_the_file() {
    let warned = || Scenario::of("otc/count-lowered");
    warned().human().exits(0).never_says("[[waiver]]");
    warned().config("fail-on = 'warning'").human().exits(1).says("[[waiver]]");
    warned().config("fail-on = 'warning'").args(&["--fail-on", "error"]).human().exits(0);
    grown().args(&["--fail-on", "never"]).human().exits(0).says("1 error");
}

#[test]
fn the_last_matching_pool_entry_overrules_the_signs() {
    let entries =
        "[[pool]]\naddress = '*'\nstateful = false\n[[pool]]\naddress = 'module.cce.*[\"*-02\"]'\nstateful = true\n";
    Scenario::of("otc/data-disk-grown-on-longhorn-pool")
        .config(entries)
        .finds(&["error pool-replace 3", "note stale-waiver"])
        .says("holds no data, in spite of these signs")
        .never_says("no sign of data");
    let findings = Scenario::of("otc/user-tag-added-in-module").config(entries).format("json").findings();
    let stateful: Vec<&Value> = findings
        .iter()
        .filter(|finding| finding["rule"] == "stateful-destroy")
        .map(|finding| &finding["pool"])
        .collect();
    assert_eq!(stateful, ["shop-eu-de-02"]);
}

#[test]
fn a_mistake_has_a_place_and_a_suggestion() {
    let waiver = "[[waiver]]\nrule = 'pool-replace'\naddress = '*'\n";
    for (text, line, help) in [
        ("fail_on = 'error'".to_owned(), 1, "did you mean `fail-on`?"),
        ("[rules]\nscale-dwon = 'off'".to_owned(), 2, "did you mean `scale-down`?"),
        ("[rules]\nscale-down = 'warn'".to_owned(), 2, "did you mean `warning`?"),
        (waiver.to_owned(), 1, "missing field `reason`"),
        (format!("{waiver}reason = ' '"), 4, "must not be empty"),
        (format!("{waiver}reason = 'x'\nexpires = '15.01.2027'"), 5, "as 2027-01-15"),
        (format!("{waiver}reason = 'x'\nchange = 'abc'"), 5, "eight hexadecimal"),
        ("profiles = ['missing.toml']".to_owned(), 1, "the profile cannot be read"),
    ] {
        grown().config(&text).human().exits(2).says(&format!(".poolguard.toml:{line}:")).says(help);
    }
    grown().args(&["--config", "none.toml"]).human().exits(2).says("none.toml cannot be read");
    Scenario::of("otc/password-rotated").args(&["--config", "plan.json"]).human().exits(2).never_says("Example-Pw");
}

#[test]
fn the_file_is_found_upward_and_read_as_windows_saves_it() {
    let text = "\u{feff}fail-on = 'never'\r\n";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        grown().file(".poolguard.toml", bytes).file("a/b/main.tf", "").args(&["--root", "a/b"]).human().exits(0);
    }
}

#[test]
fn a_profile_covers_another_provider_or_extends_a_built_in_one() {
    let profiled = |scenario: Scenario, profile: &str| {
        scenario.config("profiles = ['ci/p.toml']").file("ci/p.toml", format!("format = 1\n{profile}"))
    };
    let renamed = Scenario::of("huawei/label-added-with-old-provider").field("type", json!("sbercloud_cce_node_pool"));
    profiled(renamed, "[pool.sbercloud_cce_node_pool]\nlike = 'huaweicloud_cce_node_pool'")
        .finds(&["error hidden-rescale 6"]);
    let own = "[pool.aws_eks_node_group]\nlike = 'aws_eks_node_group'\nlocal-disks = [{ attribute = 'instance_types.*', starts-with = ['m6i'] }]";
    profiled(Scenario::of("eks/instance-types-replace"), own).finds(&["error stateful-destroy 3"]);
    for (profile, help) in [
        ("[pool.x]\natributes = {}", "did you mean `attributes`?"),
        ("[pool.x.attributes]\nid = 'ID'", "lower-case"),
        ("[pool.x]\nlike = 'x'", "no pool profile `x`"),
        ("[pool.x]\nlocal-disks = [{ is = 1 }]", "a condition has either"),
        ("[pool.x.attributes]\ncount = 'a[0].b'", "scaling_config.0.min_size"),
    ] {
        profiled(grown(), profile).human().exits(2).says("ci/p.toml:3:").says(help);
    }
}

#[test]
fn a_file_past_a_limit_names_it() {
    grown().config(&format!("profiles = {}", "[".repeat(100_000))).human().exits(2).says("nesting limit of 80");
    grown().config(&"#".repeat((16 << 20) + 1)).human().exits(2).says("size limit of 16 MiB");
}
