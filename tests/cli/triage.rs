//! How levels, waivers and precedence combine.

use serde_json::json;

use crate::configuration::pasted_waivers;
use crate::support::*;

fn open(rule: &str) -> String {
    format!("[[waiver]]\nrule = '{rule}'\naddress = '*'\nreason = 'routine'\n")
}

fn rolled_to_zero() -> Scenario {
    Scenario::of("eks/forced-version-roll")
        .after("scaling_config.0.min_size", json!(0))
        .after("scaling_config.0.desired_size", json!(0))
}

#[test]
fn an_open_waiver_hides_no_second_cause() {
    rolled_to_zero()
        .finds(&["error node-roll 3"])
        .says("In the same update, pool \"workers\" is scaled down to 0 nodes");
    rolled_to_zero().config(&open("node-roll")).finds(&["error scale-down 3", "note node-roll 3"]);
    rolled_to_zero().config(&open("scale-down")).finds(&["error node-roll 3"]);
    let stateful = || rolled_to_zero().both("labels", json!({ "role": "ceph" }));
    stateful().config(&open("stateful-destroy")).finds(&["error scale-down 3", "note stateful-destroy 3"]);
    stateful()
        .config("[rules]\nstateful-destroy = 'warning'")
        .finds(&["error scale-down 3", "warning stateful-destroy 3"]);
    let emptied =
        || Scenario::of("otc/minimum-lowered").after("initial_node_count", json!(0)).after("min_node_count", json!(0));
    let both = open("min-count-roll") + &open("hidden-rescale");
    emptied().config(&both).finds(&["error scale-down 12", "note min-count-roll 12", "note hidden-rescale 12"]);
}

#[test]
fn a_waiver_names_what_else_it_covers_in_every_format() {
    let pinned = rolled_to_zero().config(&pasted_waivers(&rolled_to_zero()));
    let standing_in = Scenario::of("otc/data-disk-grown-on-longhorn-pool").config(&open("stateful-destroy"));
    for format in FORMATS {
        pinned.format(format).exits(0).says("scale-down");
        standing_in.format(format).exits(0).says("pool-replace");
    }
    assert_eq!(pinned.first()["covers"], json!(["scale-down"]));
}

#[test]
fn a_level_leaves_a_trace_in_every_format() {
    for level in ["off", "note", "warning"] {
        let lowered = Scenario::of("otc/flavor-changed").config(&format!("[rules]\npool-replace = '{level}'"));
        FORMATS.iter().for_each(|format| _ = lowered.format(format).exits(0).says(".poolguard.toml"));
        lowered.human().says(&format!(".poolguard.toml sets pool-replace to {level}")).never_says("No findings");
        let expected =
            json!([{ "rule": "pool-replace", "level": level, "file": ".poolguard.toml", "count": 1, "covers": [] }]);
        assert_eq!(lowered.format("json").json()["let_through"], expected);
        run(lowered.command("comment").arg("--dry-run")).says("Let through").never_says("resolved");
    }
    let idle = Scenario::of("otc/safe-no-changes").config("[rules]\npool-replace = 'off'");
    assert_eq!(idle.format("json").json()["let_through"], json!([]));
}

#[test]
fn a_setting_that_matches_nothing_is_reported_and_can_block() {
    let safe = || Scenario::of("otc/safe-no-changes");
    safe().config("[[pool]]\naddress = '*.wrokers'\nstateful = true").finds(&["note stale-waiver"]).says("wrokers");
    safe().config("[[pool]]\naddress = '*.workers'\nstateful = true").finds(&[]);
    safe().args(&["--provider-version", "opentelekom=1.37.1"]).finds(&["note stale-waiver"]).says("names no provider");
    let strict = format!("[rules]\nstale-waiver = 'error'\n{}", open("node-roll"));
    safe().config(&strict).finds(&["error stale-waiver"]).exits(1);
}

#[test]
fn an_empty_pool_is_empty_for_every_rule() {
    for (case, rule) in
        [("otc/first-user-tag-added", "tag-replace"), ("otc/refresh-emptied-flavor-and-zone", "import-empty")]
    {
        Scenario::of(case).live(0).finds(&[&format!("note {rule} 0")]);
    }
    Scenario::of("otc/resource-renamed").entry(1).live(0).finds(&["note pool-rename 0"]);
    Scenario::of("otc/destroy-everything").entry(1).live(0).finds(&["error cluster-destroy 0"]);
    Scenario::of("aks/vm-size-without-rotation-name").live(0).finds(&["error apply-rejected"]);
}

#[test]
fn a_fingerprint_covers_the_action_a_hidden_id_and_linked_resources() {
    let print = |scenario: Scenario| scenario.first()["fingerprint"].clone();
    let stateful = || Scenario::of("otc/tainted").both("name", json!("postgres"));
    assert_ne!(print(stateful()), print(stateful().deleted()));
    assert_ne!(print(stateful()), print(stateful().field("change.actions", json!(["create", "delete"]))));
    let hidden = |id| stateful().before("id", json!(id)).field("change.before_sensitive.id", json!(true));
    assert_ne!(print(hidden("staging")), print(hidden("production")));
    let templated = |kind| {
        let rolled = Scenario::of("eks/safe-template-edit-version-pinned").field("change.actions", json!(["update"]));
        rolled.unknown("launch_template", json!([{ "version": true }])).entry(1).after("instance_type", json!(kind))
    };
    assert_ne!(print(templated("m6i.large")), print(templated("t3.nano")));
    let counted =
        |count| Scenario::of("eks/instance-types-replace").after("scaling_config.0.desired_size", json!(count));
    assert_ne!(print(counted(2)), print(counted(1)));
}

#[test]
fn a_fingerprint_tells_a_hidden_count_of_0_from_any_other() {
    let lowered_to = |count: u64| {
        let hidden = Scenario::of("otc/count-lowered").field("change.after_sensitive.initial_node_count", json!(true));
        hidden.after("initial_node_count", json!(count)).first()["fingerprint"].take()
    };
    assert_eq!(lowered_to(1), lowered_to(2));
    assert_ne!(lowered_to(1), lowered_to(0));
}

#[test]
fn a_waiver_for_what_is_only_a_note_is_stale() {
    let emptied = Scenario::of("otc/flavor-changed").live(0).config(&open("pool-replace"));
    emptied.finds(&["note pool-replace 0", "note stale-waiver"]);
}

#[test]
fn a_waiver_covers_no_cause_that_is_only_a_note() {
    let noted = || rolled_to_zero().config("[rules]\nscale-down = 'note'");
    let waiver = format!("{}=planned", noted().first()["fingerprint"].as_str().unwrap());
    let finding = noted().args(&["--waive", &waiver]).first();
    assert_eq!((&finding["blocking"], &finding["covers"]), (&json!(false), &json!([])));
}

#[test]
fn a_pool_with_no_id_of_its_own_shares_no_fingerprint_with_its_namesake() {
    // 0e3955e printed the fingerprints.
    for (case, second_kind, own, other) in [
        ("nodes/auto-mode-node-pool-removed", "b1390729", "123456789012", "444455556666"),
        (
            "clouds/rosa-machine-pool-deleted",
            "a6e46e5e",
            "2abcdefghijklmnopqrstuvwxyz01234",
            "2zzzzzzzzzzzzzzzzzzzzzzzzzz01234",
        ),
    ] {
        let waivers = pasted_waivers(&Scenario::of(case));
        Scenario::of(case).config(&waivers).human().exits(0).never_says("earlier kind");
        let mut namesake = Scenario::of(case).config(&waivers);
        namesake.plan = serde_json::from_str(&namesake.plan.to_string().replace(own, other)).unwrap();
        namesake.human().exits(1).says("which is not this one");

        let successor = format!("Put {} in its place", Scenario::of(case).first()["fingerprint"].as_str().unwrap());
        Scenario::of(case).args(&["--waive", &format!("{second_kind}=stored")]).human().exits(0).says(&successor);
    }
}

#[test]
fn a_waiver_covers_no_more_nodes_than_its_author_saw() {
    let rescale = |live| Scenario::of("otc/label-added-to-autoscaled-pool").live(live);
    let planned = rescale(20).first()["nodes_removed_max"].as_u64().map(|removed| 20 - removed).unwrap();
    let waivers = pasted_waivers(&rescale(planned + 2));
    assert!(waivers.contains("max-nodes = 2\n") && waivers.contains("volumes = []\n"), "{waivers}");
    rescale(planned + 1).config(&waivers).finds(&["note hidden-rescale 1"]).never_says("no bound");
    rescale(planned + 2).config(&waivers).finds(&["note hidden-rescale 2"]);
    rescale(planned + 3)
        .config(&waivers)
        .finds(&["error hidden-rescale 3"])
        .says("max-nodes = 2, and this takes up to 3 nodes");
    rescale(planned + 3).config(&(open("hidden-rescale") + "max-nodes = 2")).finds(&["error hidden-rescale 3"]);
    rescale(planned + 3)
        .config(&open("hidden-rescale"))
        .finds(&["note hidden-rescale 3"])
        .says("lets through up to 3 nodes");
}

#[test]
fn a_waiver_covers_only_the_volumes_that_it_names() {
    let with =
        |bounds: &str| Scenario::of("cluster/scale-down-may-hit-local-volume").config(&(open("scale-down") + bounds));
    let finding = with("volumes = []").first();
    let claim = finding["volumes"][0]["claim"].as_str().unwrap();
    assert!(finding["waiver"].as_str().unwrap().contains(&format!("volumes = [\"{claim}\"]")));
    with("volumes = ['shop/other']").human().exits(1).says(&format!("its volumes leave out {claim}"));
    with(&format!("volumes = ['{claim}']")).human().exits(0).never_says("loss or outage");
    for format in ["human", "json", "markdown"] {
        with("").format(format).exits(0).says("the loss or outage of");
    }
}

#[test]
fn a_number_of_nodes_that_is_not_known_is_beyond_every_bound() {
    let deleted = || Scenario::of("nodes/auto-mode-node-pool-removed");
    assert!(!pasted_waivers(&deleted()).contains("max-nodes"));
    deleted().config(&(open("pool-delete") + "max-nodes = 100")).human().exits(1).says("an unknown number of nodes");
}
