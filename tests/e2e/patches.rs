//! Each kind of patch under real Terraform: plan, `fix --write`, and plan again.

use serde_json::{Value, json};

use crate::programs::{program, providers, succeed, with_path};
use crate::support::*;

/// No request is meant to be made, and any would go to a closed port on loopback.
const AWS: &str = r#"provider "aws" {
  region                      = "eu-west-1"
  access_key                  = "made-up"
  secret_key                  = "made-up-too"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true

  endpoints {
    ec2 = "http://127.0.0.1:9"
    eks = "http://127.0.0.1:9"
    iam = "http://127.0.0.1:9"
    sts = "http://127.0.0.1:9"
  }
}
"#;

const GROUP: &str = r#"resource "aws_eks_node_group" "storage" {
  cluster_name    = "shop"
  node_group_name = "storage"
  node_role_arn   = "arn:aws:iam::111122223333:role/nodes"
  subnet_ids      = ["subnet-0a1b2c3d4e5f60001"]
  disk_size       = 100
  labels          = { "node.longhorn.io/create-default-disk" = "true" }

  scaling_config {
    min_size     = 2
    desired_size = 3
    max_size     = 8
  }
}
"#;

const GROUPS_MODULE: &str = r#"variable "groups" {
  type = map(object({
    disks  = map(number)
    labels = optional(map(string), {})
  }))
}

resource "aws_launch_template" "this" {
  for_each = var.groups
  name     = "shop-${each.key}"

  dynamic "block_device_mappings" {
    for_each = each.value.disks
    content {
      device_name = "/dev/${block_device_mappings.key}"
      ebs {
        volume_size = block_device_mappings.value
      }
    }
  }
}

resource "aws_eks_node_group" "this" {
  for_each        = var.groups
  cluster_name    = "shop"
  node_group_name = each.key
  node_role_arn   = "arn:aws:iam::111122223333:role/nodes"
  subnet_ids      = ["subnet-0a1b2c3d4e5f60001"]
  labels          = each.value.labels

  dynamic "launch_template" {
    for_each = [aws_launch_template.this[each.key]]
    content {
      id      = launch_template.value.id
      version = launch_template.value.latest_version
    }
  }

  scaling_config {
    min_size     = 2
    desired_size = 3
    max_size     = 8
  }
}
"#;

const GROUPS: &str = r#"variable "storage_disk" {}

module "groups" {
  source = "./groups"
  groups = {
    storage = {
      disks  = { xvda = 50, xvdb = var.storage_disk }
      labels = { "node.longhorn.io/create-default-disk" = "true" }
    }
    web = {
      disks = { xvda = 50 }
    }
  }
}
"#;

const PROFILE: &str = r#"format = 2

[pool.terraform_data]
when = [{ attribute = "input.cluster" }]
attributes = { id = "id", name = "input.name", cluster = "input.cluster" }
replace.tags = "triggers_replace"
"#;

const POOL_MODULE: &str = r#"variable "tags" {}

resource "terraform_data" "role" {}

resource "terraform_data" "pool" {
  input            = { cluster = "shop", name = "workers" }
  triggers_replace = merge(var.tags, { role = terraform_data.role.id })

  lifecycle {
    create_before_destroy = true
  }
}
"#;

const POOLS: &str = r#"module "pool" {
  source   = "./pool"
  for_each = toset(["old"])
  tags     = { team = "shop" }
}
"#;

const MACHINE_PROFILE: &str = r#"format = 2
[pool.terraform_data]
single-node = true
attributes = { id = "id", name = "input.name" }
machine = { tags = "input.labels" }
"#;

const MACHINES: &str = r#"resource "terraform_data" "server" {
  for_each         = toset(["alder", "birch", "cedar"])
  input            = { name = each.key, labels = { role = "control-plane" } }
  triggers_replace = "image-1"
}
"#;

const KEY_ARN: &str = "arn:aws:kms:eu-west-1:111122223333:key/5d1f0c2e-7a41-4b6e-9c30-000000000001";

const KEY: &str = r#"resource "aws_kms_key" "disks" {
  description = "disks"
}
"#;

/// The template has the key as a literal, as it would if another root made the key.
const ENCRYPTED: &str = r#"resource "aws_launch_template" "nodes" {
  name = "shop-only"

  block_device_mappings {
    device_name = "/dev/xvda"
    ebs {
      kms_key_id = "KEY"
    }
  }
}

resource "aws_eks_node_group" "nodes" {
  cluster_name    = "shop"
  node_group_name = "nodes"
  node_role_arn   = "arn:aws:iam::111122223333:role/nodes"
  subnet_ids      = ["subnet-0a1b2c3d4e5f60001"]

  launch_template {
    id      = "lt-0123456789only"
    version = "1"
  }

  scaling_config {
    min_size     = 2
    desired_size = 3
    max_size     = 8
  }
}
"#;

struct Project(Scenario);

impl Project {
    fn of(files: &[(&str, &str)]) -> Project {
        let project = Project(files.iter().fold(Scenario::of("otc/tainted"), |all, (name, text)| all.file(name, text)));
        succeed(program("terraform", project.0.folder.path()).args(["init", "-plugin-dir"]).arg(providers("aws")));
        project
    }

    fn applied() -> Project {
        let settings = (".poolguard.toml", "profiles = ['profile.toml']\n");
        let project =
            Project::of(&[("main.tf", POOLS), ("pool/main.tf", POOL_MODULE), ("profile.toml", PROFILE), settings]);
        project.terraform("apply -auto-approve");
        project
    }

    /// With a state in which all that the files plan exists, and `edit` has been made to each resource.
    fn made_up(files: &[(&str, &str)], edit: impl Fn(&mut Value)) -> Project {
        let project = Project::of(&[files, &[("provider.tf", AWS)]].concat());
        let mut resources: Vec<Value> = Vec::new();
        for entry in project.plan() {
            let (mut values, key) = (entry["change"]["after"].clone(), entry["index"].as_str().unwrap_or("only"));
            values["id"] = json!(format!("lt-0123456789{key}"));
            values["tags_all"] = json!({});
            let computed = match entry["type"].as_str().unwrap() {
                "aws_launch_template" => json!({ "latest_version": 1, "default_version": 1, "name_prefix": "" }),
                _ => json!({
                    "instance_types": ["t3.medium"], "ami_type": "AL2023_x86_64_STANDARD", "capacity_type": "ON_DEMAND",
                    "disk_size": 0, "node_group_name_prefix": "", "release_version": "1.33.0-1", "version": "1.33",
                    "resources": [], "update_config": [], "node_repair_config": [],
                }),
            };
            for (name, value) in computed.as_object().unwrap() {
                values.as_object_mut().unwrap().entry(name).or_insert(value.clone());
            }
            if values["launch_template"][0].is_object() {
                values["launch_template"][0] =
                    json!({ "id": values["id"], "version": "1", "name": format!("shop-{key}") });
            }
            edit(&mut values);
            resources.push(json!({
                "module": entry["module_address"], "mode": "managed", "type": entry["type"], "name": entry["name"],
                "provider": format!("provider[{}]", entry["provider_name"]),
                "instances": [{ "index_key": entry["index"], "schema_version": 0, "attributes": values }],
            }));
        }
        let state = json!({ "version": 4, "serial": 1, "lineage": "made-up", "resources": resources });
        Project(project.0.file("terraform.tfstate", state.to_string()))
    }

    fn terraform(&self, line: &str) -> String {
        succeed(
            program("terraform", self.0.folder.path()).env("AWS_EC2_METADATA_DISABLED", "true").args(line.split(' ')),
        )
    }

    fn edit(self, file: &str, from: &str, to: &str) -> Project {
        Project(self.0.rewrite(file, from, to))
    }

    /// The entries that change something.
    fn plan(&self) -> Vec<Value> {
        self.plan_with("")
    }

    fn plan_with(&self, flags: &str) -> Vec<Value> {
        self.terraform(format!("plan -refresh=false -out tfplan {flags}").trim_end());
        std::fs::write(self.0.path("plan.json"), self.terraform("show -json tfplan")).unwrap();
        self.planned()
    }

    fn planned(&self) -> Vec<Value> {
        let entries = read_json(&self.0.path("plan.json"))["resource_changes"].as_array().unwrap().clone();
        entries.into_iter().filter(|entry| entry["change"]["actions"] != json!(["no-op"])).collect()
    }

    fn poolguard(&self, line: &str) -> Run {
        run(with_path(poolguard(self.0.folder.path()).args(line.split_whitespace())))
    }

    /// Goes from a plan whose blocking report has `rule` to one that passes, and returns what that one does.
    fn fixed(&self, rule: &str, flags: &str) -> Vec<String> {
        self.plan();
        self.poolguard(&format!("check plan.json {flags}")).exits(1).says(rule);
        let diff = self.poolguard(&format!("fix plan.json {flags}")).exits(0).stdout.clone();
        std::fs::write(self.0.path("fix.diff"), &diff).unwrap();
        succeed(program("git", self.0.folder.path()).args(["apply", "--check", "fix.diff"]));
        assert_eq!(self.poolguard(&format!("fix plan.json --write {flags}")).exits(0).stdout, diff);
        self.terraform("fmt -check -recursive");
        let brief = |entry: Value| format!("{} {}", entry["change"]["actions"], entry["address"].as_str().unwrap());
        let actions = self.plan().into_iter().map(brief).collect();
        self.poolguard(&format!("check plan.json --fail-on warning {flags}")).exits(0);
        actions
    }
}

#[test]
fn a_renamed_module_instance_is_moved_with_all_that_it_holds() {
    let project = Project::applied().edit("main.tf", "\"old\"", "\"new\"");
    assert_eq!(project.fixed("pool-rename", ""), [""; 0]);
    assert!(project.0.read("main.tf").contains("from = module.pool[\"old\"]\n"));
}

#[test]
fn a_tag_that_replaces_is_ignored_in_the_blocks_own_lifecycle() {
    let project = Project::applied().edit("main.tf", "\"shop\"", "\"search\"");
    assert_eq!(project.fixed("tag-replace", ""), [""; 0]);
}

#[test]
fn a_count_that_the_autoscaler_raised_is_left_to_it() {
    let project =
        Project::made_up(&[("main.tf", GROUP)], |group| group["scaling_config"][0]["desired_size"] = json!(7));
    assert_eq!(project.fixed("scale-down", "--live-count aws_eks_node_group.storage=7"), [""; 0]);
}

#[test]
fn a_count_that_an_update_sends_unseen_becomes_the_live_one() {
    let ignoring =
        GROUP.replace("  }\n}", "  }\n\n  lifecycle {\n    ignore_changes = [scaling_config[0].desired_size]\n  }\n}");
    let project = Project::made_up(&[("main.tf", &ignoring)], |_| ()).edit("main.tf", "= 8", "= 9");
    let actions = project.fixed("hidden-rescale", "--live-count aws_eks_node_group.storage=6");
    assert_eq!(actions, [r#"["update"] aws_eks_node_group.storage"#]);
    assert_eq!(project.planned()[0]["change"]["after"]["scaling_config"][0]["desired_size"], 6);
}

#[test]
fn a_disk_that_grows_under_longhorn_gets_a_second_pool() {
    let project = Project::made_up(&[("main.tf", GROUP)], |_| ()).edit("main.tf", "= 100", "= 300");
    assert_eq!(project.fixed("stateful-destroy", ""), [r#"["create"] aws_eks_node_group.storage_v2"#]);
    assert_eq!(project.planned()[0]["change"]["after"]["disk_size"], 300);
}

#[test]
fn a_disk_that_grows_in_a_modules_template_gets_a_second_entry() {
    let files = [("main.tf", GROUPS), ("groups/main.tf", GROUPS_MODULE), ("terraform.tfvars", "storage_disk = 100\n")];
    let project = Project::made_up(&files, |_| ()).edit("terraform.tfvars", "100", "300");
    assert_eq!(
        project.fixed("[stateful-destroy]: changing storage_disk rebuilds", ""),
        [
            r#"["create"] module.groups.aws_eks_node_group.this["storage-v2"]"#,
            r#"["create"] module.groups.aws_launch_template.this["storage-v2"]"#
        ]
    );
}

#[test]
fn an_installed_modules_pool_gets_a_spare_in_its_own_stage_alone() {
    let module = tempfile::tempdir().unwrap();
    let pool = GROUP.replace("= 100", "= var.disk");
    std::fs::write(module.path().join("main.tf"), format!("variable \"disk\" {{}}\n\n{pool}")).unwrap();
    for line in
        ["init --quiet", "add --all", "-c user.name=CI -c user.email=ci@example.com commit --quiet --message=Add"]
    {
        succeed(program("git", module.path()).args(line.split(' ')));
    }
    let call = format!(
        "variable \"stage\" {{}}\nvariable \"disk\" {{}}\n\nmodule \"pool\" {{\n  source = \"git::file://{}\"\n  disk   = var.disk\n}}\n",
        module.path().display()
    );
    let stage = |name: &str| format!("stage = \"{name}\"\ndisk  = 100\n");
    let files = [
        ("main.tf", &*call),
        ("terraform.tfvars", &stage("dev")),
        ("dev.tfvars", &stage("dev")),
        ("prod.tfvars", &stage("prod")),
    ];
    let project = Project::made_up(&files, |_| ()).edit("prod.tfvars", "100", "300");

    project.plan_with("-var-file=prod.tfvars");
    project.poolguard("fix plan.json --write").exits(0).says("-target=aws_eks_node_group.spare_pool_storage");
    project.terraform("fmt -check");
    let spare = project.plan_with("-var-file=prod.tfvars -target=aws_eks_node_group.spare_pool_storage");
    let (running, new) = (json!({ "node.longhorn.io/create-default-disk": "true" }), &spare[0]["change"]["after"]);
    assert!(
        spare.len() == 1
            && new["labels"] == running
            && new["disk_size"] == 300
            && new["node_group_name"] == "storage-spare"
    );
    project.poolguard("check plan.json --fail-on warning").exits(0);
    project.plan_with("-var-file=prod.tfvars");
    project.poolguard("check plan.json").exits(1).says("stateful-destroy");
    assert_eq!(project.plan_with("-var-file=dev.tfvars"), [Value::Null; 0]);
}

#[test]
fn machines_are_spared_and_then_replaced_one_at_a_time() {
    let settings = (".poolguard.toml", "profiles = ['profile.toml']\n");
    let project = Project::of(&[("main.tf", MACHINES), ("profile.toml", MACHINE_PROFILE), settings]);
    project.terraform("apply -auto-approve");
    let machines = |project: &Project| {
        let state: Value = serde_json::from_str(&project.terraform("show -json")).unwrap();
        let all = state["values"]["root_module"]["resources"].as_array().unwrap().iter();
        all.map(|machine| (machine["values"]["id"].clone(), machine["values"]["triggers_replace"].clone()))
            .collect::<Vec<_>>()
    };
    let project = project.edit("main.tf", "image-1", "image-2");
    assert_eq!(project.plan().len(), 3);
    let findings = project.poolguard("check plan.json --format json").findings();
    let steps = findings.iter().flat_map(|finding| finding["fix"].as_array().unwrap());
    let mut commands: Vec<&str> =
        steps.flat_map(|step| strings(&step["code"])).filter(|line| line.starts_with("terraform")).collect();
    commands.dedup();
    assert_eq!(project.fixed("quorum-lost", ""), [""; 0]);
    assert_eq!(commands.len(), 3);
    for command in commands {
        let before = machines(&project);
        succeed(program("sh", project.0.folder.path()).env("TF_CLI_ARGS_apply", "-auto-approve").args(["-c", command]));
        assert_eq!(machines(&project).iter().filter(|machine| !before.contains(machine)).count(), 1, "{command}");
    }
    assert!(machines(&project).iter().all(|(_, image)| image == "image-2"));
    assert_eq!(project.plan().len(), 0);
}

fn with_key() -> Project {
    Project::made_up(&[("main.tf", &ENCRYPTED.replace("KEY", KEY_ARN)), ("key.tf", KEY)], |values| {
        if values["description"] == "disks" {
            (values["id"], values["arn"], values["multi_region"]) =
                (json!(KEY_ARN.rsplit('/').next()), json!(KEY_ARN), json!(false));
        } else if values["name"] == "shop-only" {
            values["id"] = json!("lt-0123456789abc");
        } else {
            values["launch_template"][0]["id"] = json!("lt-0123456789abc");
        }
    })
    .edit("main.tf", "lt-0123456789only", "lt-0123456789abc")
}

#[test]
fn a_renamed_key_is_moved() {
    let project = with_key().edit("key.tf", "\"disks\" {", "\"volumes\" {");
    assert_eq!(project.fixed("dependency-destroy", ""), [""; 0]);
    assert!(project.0.read("key.tf").contains("from = aws_kms_key.disks\n"));
}

#[test]
fn a_key_whose_block_left_for_another_root_is_forgotten() {
    let project = with_key().edit("key.tf", KEY, "");
    assert_eq!(project.fixed("dependency-destroy", ""), [r#"["forget"] aws_kms_key.disks"#]);
}
