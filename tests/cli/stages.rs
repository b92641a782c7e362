//! Data flows one way: a module imports only those that ARCHITECTURE.md lists before it.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

/// The modules that each file under `src/` names after `crate::`, with the module that it is in.
fn imports() -> BTreeSet<(String, String)> {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut found = BTreeSet::new();
    for file in walkdir::WalkDir::new(&source)
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file() && entry.file_name() != "tests.rs")
    {
        let first = file.path().strip_prefix(&source).unwrap().iter().next().unwrap();
        let own = Path::new(first).file_stem().unwrap().to_str().unwrap().to_owned();
        for rest in fs::read_to_string(file.path()).unwrap().split("crate::").skip(1) {
            let names = match rest.strip_prefix('{') {
                Some(group) => group.split('}').next().unwrap(),
                None => rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap(),
            };
            found.extend(names.split(',').map(|name| (own.clone(), name.trim().to_owned())));
        }
    }
    found.retain(|(own, other)| own != other && own != "fuzz" && own != "testing" && other != "testing");
    found
}

#[test]
fn no_module_imports_a_later_one() {
    let page = include_str!("../../ARCHITECTURE.md");
    let rows = page.lines().filter(|line| line.starts_with("| `")).map(|line| line.split('|').nth(1).unwrap());
    let order: Vec<&str> = rows.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();
    let position = |module: &str| {
        order.iter().position(|listed| *listed == module).unwrap_or_else(|| panic!("{module} is not listed"))
    };
    for (own, other) in imports() {
        assert!(position(&other) < position(&own), "{own} imports {other}");
    }
}

#[test]
fn reports_read_only_findings() {
    let imports = imports();
    for other in ["inventory", "impact", "simulate", "rules", "policy"] {
        assert!(!imports.contains(&("report".to_owned(), other.to_owned())), "report imports {other}");
    }
}

#[test]
fn the_cluster_and_the_simulation_know_no_plan_and_no_provider() {
    let of_providers =
        |path: &&str| !["storage::", "scheduling::", "machines::"].iter().any(|facts| path.starts_with(facts));
    for module in ["kubernetes", "disruption", "simulate"] {
        for file in walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(module)) {
            let file = file.unwrap().into_path();
            let text = fs::read_to_string(&file).unwrap_or_default();
            assert!(!text.contains("crate::terraform"), "{} imports terraform", file.display());
            assert_eq!(text.split("crate::profiles::").skip(1).find(of_providers), None, "{}", file.display());
        }
    }
}
