//! What a table takes from the one that it is `like`.

use toml::{Table, Value};

/// `aws`, for `aws_eks_cluster`; `karpenter`, for `karpenter.sh/NodePool`.
pub fn provider_of(kind: &str) -> &str {
    kind.split(['_', '.']).next().unwrap_or(kind)
}

/// Each table comes with its name. Sub-tables add up, and a list replaces unless `extend` names it.
pub(super) fn merge((parent_name, mut parent): (&str, Table), (name, mut own): (&str, Table)) -> Table {
    ["recorded", "type"].into_iter().for_each(|key| _ = parent.remove(key));
    if provider_of(parent_name) != provider_of(name) {
        forget_versions(&mut parent);
    }
    let extended: Vec<String> = own.remove("extend").and_then(|names| names.try_into().ok()).unwrap_or_default();
    merge_below(&mut parent, own, "", &extended);
    parent
}

fn merge_below(inherited: &mut Table, own: Table, path: &str, extended: &[String]) {
    for (key, value) in own {
        let name = format!("{path}{key}");
        match (inherited.get_mut(&key), value) {
            (Some(Value::Table(table)), Value::Table(own)) if path.is_empty() => {
                merge_below(table, own, &format!("{name}."), extended)
            }
            (Some(Value::Array(list)), Value::Array(own)) if extended.contains(&name) => list.extend(own),
            (Some(one), Value::Array(own)) if extended.contains(&name) => {
                *one = Value::Array([vec![one.clone()], own].concat())
            }
            (_, value) => _ = inherited.insert(key, value),
        }
    }
}

/// Another provider's version numbers say nothing of this one's.
fn forget_versions(table: &mut Table) {
    table.remove("fixed-in");
    table.remove("in-place");
    if table.remove("version").is_some() {
        table.insert("unknown".to_owned(), true.into());
    }
    if let Some(Value::Table(advice)) = table.get_mut("advice") {
        advice.retain(|_, text| !text.as_str().is_some_and(names_a_version));
    }
    table.iter_mut().for_each(|(_, value)| forget_inside(value));
}

fn forget_inside(value: &mut Value) {
    match value {
        Value::Table(table) => forget_versions(table),
        Value::Array(list) => list.iter_mut().for_each(forget_inside),
        _ => {}
    }
}

fn names_a_version(text: &str) -> bool {
    text.split_whitespace().any(|word| semver::Version::parse(word.trim_end_matches([',', '.'])).is_ok())
}
