//! Keeps the manual's table of resource types in step with the profiles and the fixtures.

use std::collections::BTreeSet;

use super::EFFECTS;
use crate::inventory::Resources;
use crate::profiles::{Catalog, TypeProfile};
use crate::terraform::plan::{self, Plan};

const PAGE: &str = "docs/providers.md";
fn is_recorded(profile: &TypeProfile) -> bool {
    profile.clusters.iter().any(|cluster| cluster.recorded) || profile.pools.iter().any(|pool| pool.recorded)
}

/// Also the kinds of the objects that those resources hold.
fn types_in_recorded_plans(catalog: &Catalog) -> BTreeSet<String> {
    let files = walkdir::WalkDir::new("fixtures").into_iter().map(|entry| entry.unwrap().into_path());
    let is_edited = |plan: &std::path::Path| {
        std::fs::read_to_string(plan.with_file_name("case.json")).is_ok_and(|case| {
            ["Not recorded: otc/", "No provider ran", "a stand-in provider"].iter().any(|mark| case.contains(mark))
        })
    };
    let plans =
        files.filter(|file| file.ends_with("plan.json") && !file.starts_with("fixtures/written") && !is_edited(file));
    let types = |plans: &[Plan<'_>]| {
        let resources = Resources::select(&plans[0], catalog).unwrap();
        resources.iter().map(|resource| resource.kind.clone()).collect::<Vec<_>>()
    };
    plans.flat_map(|file| plan::read(&std::fs::read(file).unwrap(), types).unwrap()).collect()
}

#[test]
fn a_type_is_called_recorded_only_if_a_recorded_plan_has_it() {
    let catalog = Catalog::default();
    let recorded = types_in_recorded_plans(&catalog);
    for kind in catalog.covered_types() {
        let profile = catalog.profile(&kind);
        let can_say = !profile.clusters.is_empty() || !profile.pools.is_empty();
        assert!(!can_say || is_recorded(&profile) == recorded.contains(&kind), "{kind}");
    }
}

#[test]
fn the_manual_has_the_current_table() {
    let catalog = Catalog::default();
    let recorded = types_in_recorded_plans(&catalog);
    let mut table = "| Type | What it is | Facts | Updates in place that it knows | Evidence finds its nodes |\n|---|---|---|---|---|\n".to_owned();
    for kind in catalog.covered_types() {
        let profile = catalog.profile(&kind);
        let effects: Vec<&str> =
            EFFECTS.iter().filter(|effect| effect.is_known_for(&profile)).map(|effect| effect.name).collect();
        let finds_nodes = match profile.pools.iter().any(|pool| pool.can_find_nodes()) {
            _ if profile.pools.is_empty() => "",
            true => "yes",
            false => "no",
        };
        let facts = if recorded.contains(&kind) || profile.manifest.is_some() { "recorded" } else { "read" };
        table += &format!("| `{kind}` | {} | {facts} | {} | {finds_nodes} |\n", profile.role(), effects.join(", "));
    }
    crate::util::generated::assert_section_current(PAGE, "rules/providers/", &table);
}
