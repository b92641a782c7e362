//! Where a plan or a source file may hold a secret, and that no report shows it.

use serde_json::{Value, json};

use crate::support::*;

const SECRET: &str = "Hunter2-Example-77";

fn with_copy() -> Scenario {
    Scenario::of("otc/flavor-changed").after("user_tags", json!({ "note": format!("see {SECRET}") }))
}

#[track_caller]
fn hides(scenario: &Scenario, text: &str) {
    FORMATS.iter().for_each(|format| _ = scenario.format(format).exits(1).never_says(text));
}

#[test]
fn each_part_of_a_plan_that_marks_or_names_a_secret_hides_its_copies() {
    with_copy().human().says(SECRET);
    let marked = json!({ "address": "data.a.b", "values": { "a": SECRET }, "sensitive_values": { "a": true } });
    let named = json!({ "address": "data.a.b", "values": { "set": [{ "name": "auth.password", "value": SECRET }] } });
    let constant = json!({ "constant_value": SECRET });
    let change = json!({ "actions": ["create"], "after": { "a": SECRET }, "after_sensitive": { "a": true } });
    let deferred = json!({ "address": "a.b", "mode": "managed", "type": "a", "change": change });
    let action = json!({ "config_values": { "a": SECRET }, "config_sensitive": { "a": true } });
    let call = |module: Value| json!({ "m": { "expressions": { "v": constant }, "module": module } });
    let calls = "configuration.root_module.module_calls";
    for (path, value) in [
        ("prior_state.values.root_module.child_modules", json!([{ "resources": [marked] }])),
        ("prior_state.values.root_module.resources", json!([named])),
        ("prior_state.values.outputs", json!({ "o": { "sensitive": true, "value": [SECRET] } })),
        ("planned_values.root_module.resources", json!([marked])),
        ("planned_values.outputs", json!({ "api_token": { "value": SECRET } })),
        ("deferred_changes", json!([{ "resource_change": deferred }])),
        ("action_invocations", json!([action])),
        ("deferred_action_invocations", json!([{ "action_invocation": action }])),
        ("variables", json!({ "db": { "value": { "adminPassword": SECRET } } })),
        ("configuration.provider_config", json!({ "p": { "expressions": { "auth": [{ "secret_key": constant }] } } })),
        (calls, call(json!({ "variables": { "v": { "sensitive": true } } }))),
        (calls, call(json!({ "variables": { "w": { "sensitive": true, "default": SECRET } } }))),
        (calls, call(json!({ "outputs": { "o": { "sensitive": true, "expression": constant } } }))),
    ] {
        let mut scenario = with_copy();
        set(&mut scenario.plan, path, value);
        assert!(!scenario.human().exits(1).all().contains(SECRET), "{path}");
    }
}

#[test]
fn a_secret_name_is_a_whole_word() {
    let tagged = |key: &str| Scenario::of("otc/flavor-changed").after("user_tags", json!({ key: SECRET })).human();
    tagged("hw_passthrough").says(SECRET);
    tagged("passphrase").never_says(SECRET);
    let taint = json!([{ "key": "join-token", "value": SECRET, "effect": "NoExecute" }]);
    hides(&Scenario::of("otc/no-execute-taint-added").after("taints", taint), SECRET);
    hides(&Scenario::of("aks/no-execute-taint").after("node_taints", json!(["token=abc:NoExecute"])), "abc");
    let about = Scenario::of("otc/flavor-changed").after("user_tags", json!({ "secret_name": "workers" }));
    about.human().says(r#"pool "workers""#);
}

#[test]
fn a_long_secret_is_matched_whole() {
    let long = "x".repeat(300);
    let copied = |copy: &str| {
        let scenario = Scenario::of("otc/flavor-changed").after("password", json!(format!("{long}1")));
        scenario.after("user_tags", json!({ "a": format!("{long}{copy}") })).format("json")
    };
    copied("1").never_says(&long);
    copied("2").says(&long);
}

#[test]
fn a_sensitive_limit_hides_the_count_in_the_diff() {
    let limited = Scenario::of("eks/autoscaled-size-put-back")
        .before("scaling_config.0.desired_size", json!(37))
        .field("change.after_sensitive.scaling_config", json!([{ "max_size": true }]));
    limited.format("json").never_says("\"37\"").says("scale-down");
}

#[test]
fn a_line_shows_only_the_part_that_the_finding_is_about() {
    let tags = |line: &str| {
        Scenario::with_sources("otc/user-tag-added-in-module").rewrite(
            "main.tf",
            "\"shop\",",
            &format!("\"shop\", {line},"),
        )
    };
    for line in [format!("boot = \"{SECRET}\""), format!("/* {SECRET} */ a = b"), "size = 7737".to_owned()] {
        tags(&line).human().never_says(SECRET).never_says("7737").says(r#"... "cost-centre" = "4711" }"#);
    }
    let merged = format!("merge({{ boot = \"{SECRET}\" }}, {{");
    let whole = tags("a = b").rewrite("main.tf", "{ \"env", &format!("{merged} \"env")).rewrite(
        "main.tf",
        "4711\" }",
        "4711\" })",
    );
    whole.human().never_says(SECRET).says(r#"... "cost-centre" = "4711" }"#);
}

#[test]
fn another_file_given_as_configuration_is_not_echoed() {
    for text in [format!("db_password = \"{SECRET}\""), format!("db_login = {SECRET}")] {
        Scenario::of("otc/flavor-changed").config(&text).human().exits(2).never_says(SECRET).says(".poolguard.toml:1");
    }
}
