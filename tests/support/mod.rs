//! Runs the binary on a fixture that a test has edited.

// Each test program uses its own part of this.
#![allow(dead_code)]

pub mod mock_forge;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

pub const POOL: &str = "opentelekomcloud_cce_node_pool_v3.workers";
pub const FORMATS: [&str; 8] = ["human", "json", "markdown", "sarif", "github-sarif", "github", "gitlab", "junit"];

pub fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(path)
}

pub fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// Every folder under `fixtures/` that has a `case.json`.
pub fn cases() -> Vec<PathBuf> {
    let files = walkdir::WalkDir::new(fixture("")).sort_by_file_name().into_iter().map(Result::unwrap);
    files
        .filter(|entry| entry.file_name() == "case.json")
        .map(|entry| entry.path().parent().unwrap().to_owned())
        .collect()
}

/// With no environment, so that no CI variable, token, proxy or kubeconfig reaches it. Its report is the whole one.
pub fn poolguard(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_poolguard"));
    command
        .env_clear()
        .env("POOLGUARD_VERBOSE", "1")
        .env("PATH", folder.join("bin"))
        .current_dir(folder)
        .stdin(Stdio::null());
    command
}

pub fn strings(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().map(|text| text.as_str().unwrap()).collect()
}

/// Checks a case with the arguments that its `case.json` gives.
pub fn check(folder: &Path, more: &[&str]) -> Run {
    run(poolguard(folder)
        .args(["check", "plan.json"])
        .args(strings(&read_json(&folder.join("case.json"))["args"]))
        .args(more))
}

/// The same with the report as it is by default.
pub fn check_briefly(folder: &Path) -> Run {
    let case = read_json(&folder.join("case.json"));
    run(poolguard(folder).env_remove("POOLGUARD_VERBOSE").args(["check", "plan.json"]).args(strings(&case["args"])))
}

pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(command: &mut Command) -> Run {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    let run = Run { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) };
    assert!(!run.stderr.contains("poolguard has a bug"), "{}", run.stderr);
    run
}

fn unwrapped(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

impl Run {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON: {}{}", self.stdout, self.stderr))
    }

    pub fn findings(&self) -> Vec<Value> {
        self.json()["findings"].as_array().unwrap().clone()
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Run {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(&self, text: &str) -> &Run {
        assert!(unwrapped(&self.all()).contains(&unwrapped(text)), "no {text:?} in:\n{}", self.all());
        self
    }

    #[track_caller]
    pub fn never_says(&self, text: &str) -> &Run {
        assert!(!unwrapped(&self.all()).contains(text), "{text:?} in:\n{}", self.all());
        self
    }

    pub fn all(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }
}

/// A plan in a scratch folder, with a dump if its fixture has one.
pub struct Scenario {
    pub folder: TempDir,
    pub plan: Value,
    pub dump: Option<Value>,
    args: Vec<String>,
    /// The entry of `resource_changes` that edits apply to.
    entry: usize,
}

/// Sets the value at a dotted path, making the objects on the way.
pub fn set(target: &mut Value, path: &str, value: Value) {
    let place =
        path.split('.').filter(|step| !step.is_empty()).fold(target, |place, step| match step.parse::<usize>() {
            Ok(index) => &mut place[index],
            Err(_) => &mut place[step],
        });
    *place = value;
}

impl Scenario {
    pub fn of(case: &str) -> Scenario {
        let dump = Some(fixture(case).join("cluster.json")).filter(|dump| dump.exists());
        Scenario {
            folder: tempfile::tempdir().unwrap(),
            plan: read_json(&fixture(case).join("plan.json")),
            dump: dump.map(|dump| read_json(&dump)),
            args: Vec::new(),
            entry: 0,
        }
    }

    /// With the fixture's `.tf` files too.
    pub fn with_sources(case: &str) -> Scenario {
        let is_source = |name: &str| name.ends_with(".tf") || name.ends_with(".tfvars") || name == "modules.json";
        let files = walkdir::WalkDir::new(fixture(case)).into_iter().map(Result::unwrap);
        files.filter(|entry| is_source(&entry.file_name().to_string_lossy())).fold(
            Scenario::of(case),
            |scenario, entry| {
                scenario.file(
                    entry.path().strip_prefix(fixture(case)).unwrap().to_str().unwrap(),
                    fs::read(entry.path()).unwrap(),
                )
            },
        )
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn file(self, name: &str, content: impl AsRef<[u8]>) -> Scenario {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn rewrite(self, name: &str, from: &str, to: &str) -> Scenario {
        let text = self.read(name);
        assert!(text.contains(from), "no {from:?} in {name}");
        self.file(name, text.replacen(from, to, 1))
    }

    /// A shell script on the `PATH` that poolguard gets.
    #[cfg(unix)]
    pub fn program(self, name: &str, script: &str) -> Scenario {
        let scenario = self.file(&format!("bin/{name}.sh"), format!("#!/bin/sh\nPATH=/usr/bin:/bin\n{script}\n"));
        // Another thread's fork may hold a file that this process wrote open, and then it cannot be run.
        let installed = Command::new("install")
            .arg(scenario.path(&format!("bin/{name}.sh")))
            .arg(scenario.path(&format!("bin/{name}")))
            .status();
        assert!(installed.unwrap().success());
        scenario
    }

    pub fn config(self, text: &str) -> Scenario {
        self.file(".poolguard.toml", text)
    }

    pub fn args(mut self, args: &[&str]) -> Scenario {
        self.args.extend(args.iter().map(|arg| arg.to_string()));
        self
    }

    pub fn live(self, count: u64) -> Scenario {
        let address = self.plan["resource_changes"][self.entry]["address"].as_str().unwrap().to_owned();
        self.args(&["--live-count", &format!("{address}={count}")])
    }

    pub fn entry(self, entry: usize) -> Scenario {
        Scenario { entry, ..self }
    }

    /// Adds the first entry of another fixture under `address`, and edits that from here on.
    pub fn add(mut self, case: &str, address: &str) -> Scenario {
        let entries = self.plan["resource_changes"].as_array_mut().unwrap();
        entries.push(read_json(&fixture(case).join("plan.json"))["resource_changes"][0].take());
        let last = entries.len() - 1;
        self.entry(last).field("address", json!(address))
    }

    pub fn field(mut self, path: &str, value: Value) -> Scenario {
        set(&mut self.plan["resource_changes"][self.entry], path, value);
        self
    }

    pub fn before(self, path: &str, value: Value) -> Scenario {
        self.field(&format!("change.before.{path}"), value)
    }

    pub fn after(self, path: &str, value: Value) -> Scenario {
        self.field(&format!("change.after.{path}"), value)
    }

    pub fn both(self, path: &str, value: Value) -> Scenario {
        self.before(path, value.clone()).after(path, value)
    }

    pub fn unknown(self, attribute: &str, mask: Value) -> Scenario {
        self.field(&format!("change.after_unknown.{attribute}"), mask)
    }

    pub fn deleted(self) -> Scenario {
        self.field("change.actions", json!(["delete"]))
            .field("change.after", Value::Null)
            .field("change.after_unknown", json!({}))
            .field("action_reason", Value::Null)
    }

    pub fn evidence_of(self, case: &str) -> Scenario {
        Scenario { dump: Some(read_json(&fixture(case).join("cluster.json"))), ..self }
    }

    pub fn objects(mut self, edit: impl FnOnce(&mut Vec<Value>)) -> Scenario {
        edit(self.dump.get_or_insert(json!({ "kind": "List", "items": [] }))["items"].as_array_mut().unwrap());
        self
    }

    pub fn object(self, object: Value) -> Scenario {
        self.objects(|items| items.push(object))
    }

    pub fn command(&self, name: &str) -> Command {
        fs::write(self.path("plan.json"), self.plan.to_string()).unwrap();
        let mut command = poolguard(self.folder.path());
        command.args([name, "plan.json"]).args(&self.args);
        if let Some(dump) = &self.dump {
            fs::write(self.path("cluster.json"), dump.to_string()).unwrap();
            command.args(["--cluster", "cluster.json"]);
        }
        command
    }

    pub fn format(&self, format: &str) -> Run {
        run(self.command("check").args(["--format", format]))
    }

    pub fn human(&self) -> Run {
        self.format("human")
    }

    /// The report as it is by default.
    pub fn short(&self) -> Run {
        run(self.command("check").env_remove("POOLGUARD_VERBOSE"))
    }

    pub fn first(&self) -> Value {
        self.format("json").findings().remove(0)
    }

    /// Each finding is `severity rule`, then `nodes_removed_max` if it has one. Returns the human report.
    #[track_caller]
    pub fn finds(&self, expected: &[&str]) -> Run {
        let brief = |finding: &Value| {
            let nodes = finding["nodes_removed_max"].as_u64().map(|count| format!(" {count}")).unwrap_or_default();
            format!("{} {}{nodes}", finding["severity"].as_str().unwrap(), finding["rule"].as_str().unwrap())
        };
        let human = self.human();
        assert_eq!(self.format("json").findings().iter().map(brief).collect::<Vec<_>>(), expected, "{}", human.all());
        human
    }
}
