//! Keeps the manual's table of resource types in step with the profiles and the fixtures.

use std::collections::BTreeSet;

use super::EFFECTS;
use crate::provider::{Catalog, TypeProfile};

const PAGE: &str = "docs/providers.md";
const START: &str = "<!-- generated from rules/providers/ -->\n";
const END: &str = "<!-- end -->";

/// The resource types in the fixtures that were recorded, or in those that were written.
fn types_in_fixtures(recorded: bool) -> BTreeSet<String> {
    let files = walkdir::WalkDir::new("fixtures").into_iter().map(|entry| entry.unwrap().into_path());
    let plans = files.filter(|file| file.ends_with("plan.json") && file.starts_with("fixtures/written") != recorded);
    let types = |file| {
        let bytes = std::fs::read(file).unwrap();
        crate::tfplan::read(&bytes, |plans| plans[0].types().into_iter().map(str::to_owned).collect::<Vec<_>>())
            .unwrap()
    };
    plans.flat_map(types).collect()
}

fn is_recorded(profile: &TypeProfile) -> bool {
    profile.cluster.as_ref().map_or_else(|| profile.pools[0].recorded, |cluster| cluster.recorded)
}

#[test]
fn each_type_has_a_fixture_and_is_called_recorded_only_if_it_is() {
    let catalog = Catalog::default();
    let (recorded, written) = (types_in_fixtures(true), types_in_fixtures(false));
    for kind in catalog.covered_types() {
        assert_eq!(is_recorded(&catalog.profile(&kind)), recorded.contains(&kind), "{kind}");
        assert!(recorded.contains(&kind) || written.contains(&kind), "{kind} has no fixture");
    }
}

#[test]
fn the_manual_has_the_current_table() {
    let catalog = Catalog::default();
    let names: Vec<&str> = EFFECTS.iter().map(|effect| effect.name).collect();
    let mut table = format!(
        "| Resource type | Plans | cluster | pool | {} |\n|{}\n",
        names.join(" | "),
        "---|".repeat(names.len() + 4)
    );
    for kind in catalog.covered_types() {
        let profile = catalog.profile(&kind);
        let by_pools = EFFECTS.iter().map(|effect| profile.pools.iter().any(effect.is_described_by));
        let cells: Vec<&str> = [profile.cluster.is_some(), !profile.pools.is_empty()]
            .into_iter()
            .chain(by_pools)
            .map(|applies| if applies { "✓" } else { "" })
            .collect();
        table += &format!(
            "| `{kind}` | {} | {} |\n",
            if is_recorded(&profile) { "recorded" } else { "written" },
            cells.join(" | ")
        );
    }
    let page = std::fs::read_to_string(PAGE).unwrap();
    let (head, tail) = (&page[..page.find(START).unwrap()], &page[page.find(END).unwrap()..]);
    crate::generated::assert_current(PAGE, &format!("{head}{START}{table}{tail}"));
}
