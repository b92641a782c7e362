//! The words that are signs of data in a plan, from `rules/signs.toml`.

use std::sync::LazyLock;

use serde::Deserialize;

pub static SIGNS: LazyLock<SignWords> =
    LazyLock::new(|| toml::from_str(include_str!("../../rules/signs.toml")).expect("every corpus test parses it"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct SignWords {
    pub storage_systems: Vec<String>,
    pub data_words: Vec<String>,
    pub denials: Vec<String>,
    pub negations: Vec<String>,
}
