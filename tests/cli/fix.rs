//! `poolguard fix`. The end-to-end tests hold its patches against real Terraform.

use serde_json::json;

use crate::support::*;

pub fn fix(scenario: &Scenario) -> Run {
    run(&mut scenario.command("fix"))
}

pub fn write(scenario: &Scenario) -> Run {
    run(scenario.command("fix").arg("--write"))
}

/// The diff's added and removed lines, without their layout.
fn changed(run: &Run) -> String {
    let lines = run
        .stdout
        .lines()
        .filter(|line| line.starts_with(['+', '-']) && !line.starts_with("+++") && !line.starts_with("---"));
    lines.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect::<Vec<_>>().join("\n")
}

fn tagged() -> Scenario {
    Scenario::with_sources("otc/first-user-tag-added")
}

fn grown() -> Scenario {
    Scenario::with_sources("otc/data-disk-grown")
}

/// `tagged`, with `lifecycle` as the last thing in its block.
fn with_lifecycle(lifecycle: &str) -> Scenario {
    let scenario = tagged();
    let text = scenario.read("main.tf");
    let end = text.find("  lifecycle").unwrap_or(text.rfind('}').unwrap());
    scenario.file("main.tf", format!("{}{lifecycle}}}\n", &text[..end]))
}

#[test]
fn it_prints_the_diff_that_json_holds_and_writes_only_when_told() {
    let scenario = grown();
    let (source, printed) = (scenario.read("main.tf"), fix(&scenario));
    printed.exits(0).says("kubectl drain").says("Nothing was written");
    assert_eq!(scenario.first()["patch"], printed.stdout);
    assert_eq!(scenario.read("main.tf"), source);
    scenario.human().says("+resource \"opentelekomcloud_cce_node_pool_v3\" \"workers_v2\"");
    scenario.format("markdown").says("```diff --- a/main.tf");
    assert_eq!(write(&scenario).exits(0).stdout, printed.stdout);
    assert!(changed(&printed).starts_with("- size = 300\n+ size = 100\n+\n+resource"), "{}", printed.stdout);
    assert!(scenario.read("main.tf").contains("\"workers-v2\""));
    fix(&Scenario::with_sources("otc/safe-label-added-to-fixed-pool")).exits(0).says("nothing to patch");
}

#[test]
fn ignore_changes_is_merged_into_what_the_block_has() {
    for (present, expected) in [
        ("", "  lifecycle {\n    ignore_changes = [user_tags]\n  }\n"),
        ("  lifecycle {}\n", "  lifecycle {\n    ignore_changes = [user_tags]\n  }\n"),
        (
            "  lifecycle { create_before_destroy = true }\n",
            "  lifecycle {\n    create_before_destroy = true\n    ignore_changes        = [user_tags]\n  }\n",
        ),
        ("  lifecycle {\n    ignore_changes = [ /* a\n b */\n      os,\n    ]\n  }\n", "b */\n      user_tags,\n"),
        ("  lifecycle {\n    ignore_changes = []\n  }\n", "= [user_tags]\n"),
        ("  lifecycle {\n    ignore_changes = [os,] # why\n  }\n", "= [os, user_tags,] # why\n"),
        (
            "  lifecycle {\n    ignore_changes = [\n      os # why\n    ]\n  }\n",
            "= [\n      user_tags,\n      os # why\n",
        ),
    ] {
        let scenario = with_lifecycle(present);
        write(&scenario).exits(0);
        let text = scenario.read("main.tf");
        assert!(text.contains(expected) && text.matches("lifecycle").count() == 1, "{text}");
    }
}

#[test]
fn the_pools_of_one_edit_share_one_patch() {
    let scenario = Scenario::with_sources("causes/disk-grown-in-tfvars");
    let printed = write(&scenario);
    printed.exits(0).says("adds \"web-v2-eu-de-01\" and \"web-v2-eu-de-02\"");
    let expected =
        "- disk = var.web_disk\n+ disk = 100\n+ web-v2 = {\n+ flavor = \"s3.xlarge.4\"\n+ disk = var.web_disk\n";
    assert!(changed(&printed).starts_with(expected), "{}", printed.stdout);
    assert_eq!(printed.stdout.matches("+++").count(), 1);
}

#[test]
fn a_copy_gets_a_name_that_is_free_and_that_the_cloud_takes() {
    let taken = grown().file(
        "other.tf",
        grown().read("main.tf").replace("\"workers\" {", "\"other\" {").replace("\"workers\"", "\"workers-v2\""),
    );
    fix(&taken).exits(0).says("adds \"workers-v3\"");
    fix(&Scenario::with_sources("aks/vm-size-rotation")).exits(0).says("adds \"workersv2\"");
    fix(&Scenario::with_sources("aks/vm-size-rotation").both("os_type", json!("Windows")))
        .exits(1)
        .says("short enough");
    fix(&Scenario::with_sources("otc/disk-grown-in-one-module-instance"))
        .exits(0)
        .says("\"prod.eu\" = 100, \"prod.eu-v2\" = 200");
}

#[test]
fn a_count_is_released_or_held_as_the_provider_needs() {
    let hidden = || Scenario::with_sources("otc/label-added-to-autoscaled-pool");
    fix(&hidden()).exits(1).says("The live count is not known");
    assert_eq!(
        changed(fix(&hidden().live(9)).exits(0)),
        "- initial_node_count = 7\n+ initial_node_count = 9\n- ignore_changes = [initial_node_count]\n+ ignore_changes = []"
    );
    fix(&hidden().live(11)).exits(1);
    fix(&hidden().live(9).rewrite("main.tf", "[initial_node_count]", "all")).exits(1).says("covers more");
    let visible = fix(&Scenario::with_sources("huawei/label-added-with-count-not-ignored"));
    assert!(
        changed(visible.exits(0))
            .contains("+ initial_node_count = 9\n+\n+ lifecycle {\n+ ignore_changes = [initial_node_count]")
    );
}

#[test]
fn a_count_that_another_pool_shares_is_set_where_it_is_this_pools_alone() {
    let scenario = Scenario::with_sources("otc/label-added-to-autoscaled-pool").live(9).rewrite(
        "main.tf",
        "count = 7",
        "count = local.count",
    );
    let other = scenario.read("main.tf").replace("\"workers\"", "\"other\"") + "locals {\n  count = 7\n}\n";
    let mut scenario = scenario.file("other.tf", other);
    scenario.plan["configuration"] = json!({});
    assert!(
        changed(fix(&scenario).exits(0)).starts_with("- initial_node_count = local.count\n+ initial_node_count = 9")
    );
}

#[test]
fn where_no_patch_is_certain_it_says_why_and_offers_none() {
    for (case, reason) in [
        ("otc/pool-removed", "whether the deletion is meant"),
        ("otc/tainted", "No edit of the pool asks"),
        ("otc/import-with-other-flavor", "nobody's edit"),
        ("causes/tag-added-in-locals", "installed module"),
        ("causes/eks-first-group-dropped-from-list", "shifted"),
        ("causes/gke-module-upgrade-new-keepers", "comes from outside the pool"),
        ("causes/otc-node-max-pods-not-stored", "no block to copy"),
    ] {
        let scenario = Scenario::with_sources(case);
        assert_eq!(write(&scenario).exits(1).says(reason).stdout, "", "{case}");
        assert!(scenario.first()["patch"].is_null() && scenario.first()["no_patch"].is_string());
    }
    fix(&Scenario::of("otc/data-disk-grown")).exits(1).says("--root");
    let text = grown().read("main.tf");
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    fix(&grown().file("main.tf", utf16)).exits(1).says("not UTF-8");
    fix(&grown().file("main.tf", text.replace('\n', "\r"))).exits(1).says("main.tf cannot be read as HCL");
    fix(&grown().file("override.tf", text)).exits(1).says("an override");
}

#[test]
fn a_rename_that_also_replaces_gets_no_patch() {
    let renamed = || Scenario::with_sources("otc/resource-renamed");
    assert!(changed(fix(&renamed()).exits(0)).contains("+moved {"));
    let created = renamed().plan["resource_changes"]
        .as_array()
        .unwrap()
        .iter()
        .position(|entry| entry["change"]["before"].is_null());
    fix(&renamed().entry(created.unwrap()).after("flavor", json!("other")))
        .exits(1)
        .says("flavor could still replace it");
    fix(&renamed().entry(created.unwrap()).after("key_pair", json!(null)))
        .exits(1)
        .says("key_pair could still replace it");
    let mut by_new = renamed()
        .entry(created.unwrap())
        .unknown("key_pair", json!(true))
        .add("otc/key-pair-unknown", "terraform_data.key");
    by_new = by_new
        .field("type", json!("terraform_data"))
        .field("change", json!({ "actions": ["create"], "after": {}, "after_unknown": { "id": true } }));
    by_new.plan["configuration"]["root_module"]["resources"][0]["expressions"]["key_pair"] =
        json!({ "references": ["terraform_data.key.id"] });
    fix(&by_new).exits(1).says("key_pair could still replace it");
}

#[test]
fn files_that_no_longer_match_the_plan_are_exit_2_and_stay_as_they_are() {
    for (scenario, file) in [
        (grown().rewrite("main.tf", "= 300", "= 400"), "main.tf"),
        (grown().rewrite("main.tf", "s3.xlarge.4", "s3.large.2"), "main.tf"),
        (with_lifecycle("  lifecycle {\n    ignore_changes = [\"user_tags\"]\n  }\n"), "main.tf"),
        (
            Scenario::with_sources("causes/disk-grown-in-tfvars").rewrite("terraform.tfvars", "300", "100"),
            "terraform.tfvars",
        ),
    ] {
        let source = scenario.read("main.tf");
        assert_eq!(write(&scenario).exits(2).says(&format!("{file} no longer matches the plan")).stdout, "");
        assert_eq!(scenario.read("main.tf"), source);
        scenario.human().exits(1);
    }
}

#[test]
fn no_diff_shows_a_secret() {
    let with_line = |line: &str| grown().rewrite("main.tf", "  root_volume", &format!("  {line}\n  root_volume"));
    for line in [
        "password = \"hunter2\"",
        "postinstall = <<-EOT\n    login hunter2\n  EOT",
        "provisioner \"local-exec\" {\n    command = \"curl -u me:hunter2\"\n  }",
        "# the old password was hunter2",
        "x = \"https://me:hunter2@example.com/a\"",
    ] {
        let scenario = with_line(line);
        fix(&scenario).never_says("hunter2").never_says("workers_v2");
        FORMATS.iter().for_each(|format| _ = scenario.format(format).never_says("hunter2"));
    }
    let marked = with_line("agency_name = lower(\"HUNTER2\")").both("agency_name", json!("hunter2"));
    fix(&marked.field("change.after_sensitive.agency_name", json!(true))).exits(1).never_says("HUNTER2");
    fix(&with_line("postinstall = file(\"iscsi.sh\")")).exits(0);
    let beside = with_lifecycle("  x = \"hunter2\"\n  lifecycle {\n    ignore_changes = []\n  }\n");
    fix(&beside).exits(0).never_says("hunter2").says("lifecycle {");
}

#[cfg(unix)]
#[test]
fn a_files_mode_and_link_are_kept_and_a_locked_one_is_not_written() {
    use std::os::unix::fs::PermissionsExt;
    let with_mode = |mode| {
        let scenario = tagged();
        std::fs::rename(scenario.path("main.tf"), scenario.path("real")).unwrap();
        std::os::unix::fs::symlink("real", scenario.path("main.tf")).unwrap();
        std::fs::set_permissions(scenario.path("real"), PermissionsExt::from_mode(mode)).unwrap();
        scenario
    };
    let scenario = with_mode(0o640);
    write(&scenario).exits(0);
    assert!(scenario.path("main.tf").is_symlink() && scenario.read("real").contains("[user_tags]"));
    assert_eq!(scenario.path("real").metadata().unwrap().permissions().mode() & 0o777, 0o640);
    let locked = with_mode(0o444);
    write(&locked).exits(2).says("cannot be written");
    assert!(!locked.read("real").contains("[user_tags]"));
}

/// `grown`, whose plan has no copy of the configuration to hold an edited file against.
pub fn grown_by(expression: &str) -> Scenario {
    let mut scenario = grown().rewrite("main.tf", "= 300", &format!("= {expression}"));
    scenario.plan["configuration"] = json!({});
    scenario.plan["variables"] = json!({ "disk": { "value": 300 }, "stage": { "value": "prod" } });
    scenario.file(
        "more.tf",
        "variable \"disk\" {}\nvariable \"stage\" {}\nlocals {\n  disks = { dev = 50, prod = 300 }\n}\n",
    )
}

#[test]
fn a_value_that_differs_between_stages_is_not_fixed_for_all_of_them() {
    for expression in
        ["var.disk", "local.disks[var.stage]", "lookup(local.disks, var.stage)", "var.stage == \"prod\" ? 300 : 50"]
    {
        let values = "disk = 300\nstage = \"prod\"\n";
        fix(&grown_by(expression).file("terraform.tfvars", values)).exits(0);
        fix(&grown_by(expression).file("prod.tfvars", values)).exits(1).says("another workspace or variable file");
        let either_file = grown_by(expression).file("prod.tfvars", values).file("staging.tfvars", values);
        let command_line = grown_by(expression);
        for scenario in [either_file, command_line] {
            fix(&scenario).exits(1).says("another workspace or variable file");
        }
    }
    let picked = grown_by("local.disks[var.stage]").file("terraform.tfvars", "stage = \"prod\"\n");
    picked.human().says("put local.disks.prod (or stage, which chooses it) back");
}

#[test]
fn the_old_pool_is_spared_every_other_edit_or_it_is_not_copied() {
    let shrunk = |count: &str| {
        grown_by("300").after("initial_node_count", json!(1)).rewrite(
            "main.tf",
            "count = 3",
            &format!("count = {count}"),
        )
    };
    assert!(changed(fix(&shrunk("1")).exits(0)).starts_with("- initial_node_count = 1\n+ initial_node_count = 3\n"));
    fix(&shrunk("ceil(0.5)")).never_says("workers_v2").says("initial_node_count may have another value");
}

#[test]
fn a_count_inside_a_nested_block_is_a_setting() {
    let mut scenario = grown().rewrite("main.tf", "  root_volume {", "  gpu {\n    count = 1\n  }\n  root_volume {");
    scenario.plan["configuration"]["root_module"]["resources"][0]["expressions"]["gpu"] =
        json!([{ "count": { "constant_value": 1 } }]);
    fix(&scenario).exits(0);
}

#[test]
fn a_value_in_a_variable_file_is_patched_there() {
    for (file, other) in [("terraform.tfvars", ""), ("prod.tfvars", "disk = 50\npools = {}\n")] {
        let pools = "pools = {\n  workers = { disk = 300 }\n}\n";
        let mut scenario = grown_by("each.value.disk")
            .rewrite("main.tf", "\"workers\"\n", "each.key\n  for_each = var.pools\n")
            .field("address", json!(format!("{POOL}[\"workers\"]")))
            .file("pools.tf", "variable \"pools\" {}\n")
            .file("dev.tfvars", other)
            .file(file, pools);
        scenario.plan["variables"] = json!({ "pools": { "value": { "workers": { "disk": 300 } } } });
        write(&scenario).exits(0).says("apply it, so that the new pool runs");
        assert_eq!(scenario.read(file), "pools = {\n  workers = { disk = 100 }\n  workers-v2 = { disk = 300 }\n}\n");
    }
}

#[test]
fn a_pool_in_a_list_is_copied_to_its_end_and_a_shifted_list_is_left_alone() {
    let listed = |elements: &str| {
        grown_by("local.pools[count.index].disk")
            .rewrite("main.tf", "\"workers\"\n", "local.pools[count.index].name\n  count = length(local.pools)\n")
            .field("address", json!(format!("{POOL}[0]")))
            .file("pools.tf", format!("locals {{\n  pools = [{elements}]\n}}\n"))
    };
    let grown = listed(r#"{ name = "workers", disk = 300 }, { name = "db", disk = 100 }"#);
    write(&grown).exits(0).says("shifts those after it");
    assert!(
        grown
            .read("pools.tf")
            .contains(r#""workers", disk = 100 }, { name = "db", disk = 100 }, { name = "workers-v2", disk = 300 }]"#)
    );

    let shifted =
        listed(r#"{ name = "batch", disk = 300 }, { name = "db", disk = 300 }"#).after("name", json!("batch"));
    let shifted = shifted
        .add("otc/data-disk-grown", &format!("{POOL}[1]"))
        .before("name", json!("batch"))
        .after("name", json!("db"));
    assert_eq!(write(&shifted).exits(1).says("have shifted").stdout, "");
}
