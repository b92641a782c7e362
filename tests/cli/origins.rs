//! The line of the user's that a finding leads with.

use serde_json::json;

use crate::support::*;

const SIZE: &str = "size       = 300";

/// `otc/data-disk-grown`, with the disk's size given by `expression`.
fn grown(expression: &str) -> Scenario {
    Scenario::with_sources("otc/data-disk-grown").rewrite("main.tf", SIZE, &format!("size = {expression}"))
}

fn planned_with(mut scenario: Scenario, variables: serde_json::Value) -> Scenario {
    scenario.plan["variables"] =
        variables.as_object().unwrap().iter().map(|(name, value)| (name.clone(), json!({ "value": value }))).collect();
    scenario
}

/// `file: the line from its column on`, or nothing.
fn origin_in(scenario: &Scenario, finding: &serde_json::Value) -> String {
    let origin = &finding["origin"];
    let Some(file) = origin["file"].as_str() else { return String::new() };
    let number = |field: &str| origin[field].as_u64().unwrap() as usize - 1;
    let line: String =
        scenario.read(file).lines().nth(number("line")).unwrap().chars().skip(number("column")).collect();
    format!("{file}: {}", line.split_whitespace().collect::<Vec<_>>().join(" "))
}

fn origin(scenario: &Scenario) -> String {
    origin_in(scenario, &scenario.first())
}

#[test]
fn a_value_is_followed_through_the_functions_that_pass_it_on() {
    let locals = "locals {\n  base = { size = 100 }\n  own = { size = 300 }\n  list = [{ size = 100 }, local.own]\n  stage = \"prod\"\n}\n";
    for expression in [
        "local.own.size",
        "merge(local.base, local.own).size",
        "merge(local.list...)[\"size\"]",
        "try(local.own.disk, local.own.size)",
        "lookup(local.base, \"disk\", local.own.size)",
        "coalesce(null, tonumber(\"${local.own.size}\"))",
        "local.stage == \"prod\" && 1 + 2 * 3 == 7 ? local.own.size : local.base.size",
        "[for disk in local.list : disk.size if disk.size > 100][0]",
        "{ for index, disk in local.list : format(\"d%d\", index) => disk }.d1.size",
        "element(flatten([local.list[*].size]), 3)",
        "zipmap([\"a\", \"b\"], concat([local.base], values({ x = local.own }))).b.size",
    ] {
        assert_eq!(origin(&grown(expression).file("locals.tf", locals)), "locals.tf: size = 300 }", "{expression}");
    }
}

#[test]
fn it_stops_where_it_is_no_longer_certain() {
    let locals = "locals {\n  half = 150\n  circle = local.circle\n}\n";
    for expression in ["local.half * 2", "local.circle + 1", "yamldecode(file(\"a\")).size", "var.unset"] {
        assert_eq!(origin(&grown(expression).file("locals.tf", locals)), format!("main.tf: size = {expression}"));
    }
    assert_eq!(origin(&grown("local.half").file("locals.tf", locals)), "");
}

#[test]
fn variable_files_count_in_terraforms_order_and_only_if_the_plan_agrees() {
    let declared = || {
        planned_with(grown("var.disk"), json!({ "disk": 300, "stage": "prod" })).file(
            "variables.tf",
            "variable \"disk\" {\n  default = 300\n}\nvariable \"stage\" {\n  default = \"prod\"\n}\n",
        )
    };
    assert_eq!(origin(&declared()), "variables.tf: default = 300");
    let automatic = || declared().file("terraform.tfvars", "disk = 300\n");
    assert_eq!(origin(&automatic()), "terraform.tfvars: disk = 300");
    assert_eq!(
        origin(&automatic().file("b.auto.tfvars.json", "{\n  \"disk\": 300\n}\n")),
        "b.auto.tfvars.json: \"disk\": 300"
    );
    let overruled = || declared().file("terraform.tfvars", "disk = 100\n");
    assert_eq!(origin(&overruled()), "main.tf: size = var.disk");
    let named = || {
        overruled()
            .file("stages/dev.tfvars", "stage = \"dev\"\ndisk = 300\n")
            .file("stages/prod.tfvars", "stage = \"prod\"\ndisk = 300\n")
    };
    assert_eq!(origin(&named()), "stages/prod.tfvars: disk = 300");
    assert_eq!(origin(&named().file("stages/copy.tfvars", "disk = 300\n")), "main.tf: size = var.disk");
}

#[test]
fn a_types_default_supplies_what_the_caller_leaves_out() {
    let scenario = planned_with(grown("var.pool.disk"), json!({ "pool": { "name": "a" } }))
        .file("terraform.tfvars", "pool = { name = \"a\" }\n")
        .file(
            "variables.tf",
            "variable \"pool\" {\n  type = object({\n    name = string\n    disk = optional(number, 300)\n  })\n}\n",
        );
    assert_eq!(origin(&scenario), "variables.tf: 300)");
}

#[test]
fn every_format_leads_with_it() {
    let scenario = Scenario::with_sources("causes/disk-grown-in-tfvars");
    scenario
        .human()
        .says("web_disk changes data_volumes[0].size")
        .says("╭─[terraform.tfvars:3:1]")
        .never_says(".terraform/modules");
    scenario.format("markdown").says("**Where:** `terraform.tfvars:3`");
    scenario.format("github").says("file=terraform.tfvars,line=3");
    scenario.format("junit").says("file=\"terraform.tfvars\"");
    assert_eq!(
        scenario.format("gitlab").json()[0]["location"],
        json!({ "path": "terraform.tfvars", "lines": { "begin": 3 } })
    );
    let sarif = scenario.format("sarif").json();
    assert_eq!(
        sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "terraform.tfvars"
    );
    assert_eq!(scenario.first()["location"]["file"], ".terraform/modules/cce/pools.tf");
}

#[test]
fn one_edit_is_one_finding_but_in_json() {
    let scenario = Scenario::with_sources("causes/otc-flavor-changed-in-every-zone");
    let report = scenario.human();
    report.says("(and likewise 2 more pools)").says("All 3 pools that the plan has in this cluster go");
    assert_eq!((report.stdout.matches("error[").count(), report.stdout.matches("[[waiver]]").count()), (1, 3));
    assert!(report.stdout.rfind("kubectl cordon") < report.stdout.find("kubectl drain"));
    assert_eq!(scenario.format("markdown").stdout.matches("<details>").count(), 1);
    assert_eq!(scenario.format("json").findings().len(), 3);
}

#[test]
fn a_literal_of_an_installed_module_is_nobodys_edit() {
    let scenario = Scenario::with_sources("causes/disk-grown-in-tfvars");
    assert_eq!(origin(&scenario.rewrite(".terraform/modules/cce/pools.tf", "each.value.disk", "300")), "");
    let computed = Scenario::with_sources("causes/disk-grown-in-tfvars");
    let computed = computed.rewrite(".terraform/modules/cce/pools.tf", "each.value.disk", "max(each.value.disk, 50)");
    assert_eq!(origin(&computed), "terraform.tfvars: web_disk = 300");
}

#[test]
fn modules_are_found_under_tf_data_dir() {
    let scenario = Scenario::with_sources("causes/disk-grown-in-tfvars").rewrite(
        ".terraform/modules/modules.json",
        ".terraform/modules/cce",
        "work/modules/cce",
    );
    std::fs::rename(scenario.path(".terraform"), scenario.path("work")).unwrap();
    assert_eq!(origin(&scenario), "");
    let finding =
        run(scenario.command("check").args(["--format", "json"]).env("TF_DATA_DIR", "work")).findings().remove(0);
    assert_eq!(origin_in(&scenario, &finding), "terraform.tfvars: web_disk = 300");
}

#[test]
fn each_program_reads_its_own_of_two_like_files() {
    let both = || {
        let scenario = grown("local.size").file("size.tf", "locals {\n  size = 300\n}\n");
        scenario.file("size.tofu", "locals {\n  size = 3 * 100\n}\n")
    };
    assert_eq!(origin(&both()), "size.tf: size = 300");
    let mut by_tofu = both();
    by_tofu.plan.as_object_mut().unwrap().remove("complete");
    assert_eq!(origin(&by_tofu), "size.tofu: size = 3 * 100");
}

#[test]
fn a_terragrunt_unit_gives_the_module_and_its_inputs() {
    let unit = |source: &str, module: &str| {
        let scenario = planned_with(grown("var.disk"), json!({ "disk": 300 }));
        let text = scenario.read("main.tf") + "variable \"disk\" {}\n";
        for file in std::fs::read_dir(scenario.path("")).unwrap() {
            std::fs::remove_file(file.unwrap().path()).unwrap();
        }
        let own = format!(
            "locals {{\n  disk = 300\n}}\nterraform {{\n  source = \"{source}\"\n}}\ninputs = {{\n  disk = local.disk\n}}\n"
        );
        scenario
            .file(&format!("{module}/main.tf"), text)
            .file(".terragrunt-cache/a/b/cce/terragrunt.hcl", &own)
            .file("terragrunt.hcl", own)
    };
    for (source, module) in [
        ("${get_terragrunt_dir()}/modules//cce", "modules/cce"),
        ("git::https://example.com/modules.git//cce", ".terragrunt-cache/a/b/cce"),
    ] {
        let scenario = unit(source, module);
        assert_eq!(origin(&scenario), "terragrunt.hcl: disk = 300");
        assert_eq!(scenario.first()["location"]["file"], format!("{module}/main.tf"));
    }
}

#[test]
fn a_configuration_that_describes_a_huge_value_is_not_built() {
    let doubling =
        |n: usize| format!("  l{n} = [local.l{0}, local.l{0}]\n  s{n} = \"${{local.s{0}}}${{local.s{0}}}\"\n", n - 1);
    let locals = format!("locals {{\n  l0 = 1\n  s0 = \"ab\"\n{}}}\n", (1..45).map(doubling).collect::<String>());
    for expression in
        ["flatten(local.l44)[0]", "length(local.s44)", "[for a in range(9999) : [for b in range(9999) : b]][0][0]"]
    {
        grown(expression).file("locals.tf", &locals).human().exits(1).says("100 -> 300");
    }
}
