//! Profiles that users write, in both formats.

use serde_json::json;

use crate::small_cluster::{Edit, local_on, node};
use crate::support::*;
use crate::types::resource;

pub fn with_profile(scenario: Scenario, profile: &str) -> Scenario {
    scenario.config("profiles = [\"ours.toml\"]").file("ours.toml", profile)
}

fn roll(format: u32, keys: &str) -> String {
    format!(
        "format = {format}\n[[pool.example_pool.roll]]\ndrained = true\neffect = \"It rolls.\"\nsource = \"ours\"\n{keys}\n"
    )
}

#[test]
fn any_and_always_hold_as_they_say() {
    let edited = |tier: &str, when: &str| {
        let scenario = resource("example_pool", json!({ "tier": tier })).after("image", json!("new"));
        with_profile(scenario, &roll(2, &format!("when = [{when}]")))
    };
    let either = r#"{ any = [{ attribute = "tier", is = "a" }, { attribute = "tier", is = "b" }] }"#;
    edited("b", either).finds(&["warning node-roll"]);
    edited("c", either).finds(&[]);
    edited("c", "{ always = true }").finds(&["warning node-roll"]);
    edited("c", "{ always = true, not = true }").finds(&[]);
}

#[test]
fn a_list_replaces_the_inherited_one_unless_it_extends_it() {
    let upgraded = |extend: &str| {
        let profile = format!(
            "format = 2\n[pool.google_container_node_pool]\nlike = \"google_container_node_pool\"\n{extend}\n\
             roll = [{{ attributes = \"ours\", drained = true, effect = \"It rolls.\", source = \"ours\" }}]"
        );
        with_profile(Scenario::of("gke/version-roll"), &profile)
    };
    upgraded("").finds(&[]);
    upgraded("extend = [\"roll\"]").finds(&["warning node-roll 6"]);
}

#[test]
fn a_table_that_can_match_nothing_is_an_error_in_format_2_and_a_note_in_format_1() {
    let dead = |format| {
        let profile = roll(format, r#"when = [{ of = "template", attribute = "image" }]"#);
        with_profile(resource("example_pool", json!({})).after("image", json!("new")), &profile)
    };
    dead(2).human().exits(2).says("ours.toml:2").says("not among its links");
    dead(1).finds(&["note stale-waiver"]).says("not among its links");
}

#[test]
fn like_keeps_no_version_number_of_another_provider() {
    let copied = Scenario::of("huawei/label-added-with-old-provider").field("type", json!("example_cce_node_pool"));
    let profile = "format = 1\n[pool.example_cce_node_pool]\nlike = \"huaweicloud_cce_node_pool\"";
    with_profile(copied, profile).live(4).human().exits(1).says("hidden-rescale").never_says("1.78.5");
}

#[test]
fn a_users_profile_of_format_1_still_takes_the_place_of_a_newer_built_in_one() {
    let profile = roll(1, "attributes = \"labels\"").replace("example_pool", "digitalocean_kubernetes_node_pool");
    Scenario::of("written/no-profile-label").finds(&[]);
    with_profile(Scenario::of("written/no-profile-label"), &profile).finds(&["warning node-roll"]);
}

#[test]
fn any_annotation_that_a_profile_names_finds_nodes_in_a_dump_and_in_its_snapshot() {
    let profile = "format = 2\n[pool.example_pool]\nattributes = { id = 'id', count = 'size' }\n\
                   nodes.id-annotation = 'example.test/owner'";
    let annotations = json!({ "example.test/owner": "id-1", "example.test/join": "a-join-token" });
    let shrunk = with_profile(resource("example_pool", json!({ "size": 2 })).after("size", json!(1)), profile);
    let mut shrunk = shrunk.object(local_on("w1", "data"));
    for name in ["w1", "w2"] {
        shrunk = shrunk.object(node(name).with("metadata.annotations", annotations.clone()));
    }
    shrunk.human().exits(1).says("shop/data");
    let snapshot = run(poolguard(shrunk.folder.path()).args(["snapshot", "--cluster", "cluster.json"]));
    shrunk.dump = Some(snapshot.never_says("a-join-token").json());
    shrunk.human().exits(1).says("shop/data");
}
