//! Data flows one way: a module imports only those that ARCHITECTURE.md lists before it.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

/// The modules that each file under `src/` names after `crate::`, with the module that it is in.
fn imports() -> BTreeSet<(String, String)> {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut found = BTreeSet::new();
    for file in
        walkdir::WalkDir::new(&source).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file())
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
    found.retain(|(own, other)| own != other && own != "fuzz");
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
fn the_cluster_knows_no_plan_and_reports_know_no_rule() {
    let imports = imports();
    for (own, others) in
        [("kubernetes", "terraform inventory"), ("report", "inventory impact simulate rules policy explain")]
    {
        others
            .split(' ')
            .for_each(|other| assert!(!imports.contains(&(own.to_owned(), other.to_owned())), "{own} imports {other}"));
    }
}
