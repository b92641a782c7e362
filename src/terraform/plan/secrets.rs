//! Hides the plan's secrets wherever they recur.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::refusal::PlanError;
use super::secret_names::Named;
use super::secret_scan::SecretScan;
use super::value::Value;
use crate::util::text;

/// Shorter secrets occur by chance inside other text, so only whole values match them.
const SHORTEST_SUBSTRING: usize = 4;

/// Smaller numbers recur by chance, as counts.
const SMALLEST_NUMBER: u64 = 100;

/// The searcher's memory is many times its patterns, so it gets only the start of a long secret.
const LONGEST_PATTERN: usize = 256;

/// Which values are hidden.
#[derive(Clone, Copy, Default)]
pub enum Secrecy {
    /// All that may be secret. Only values that were hidden so may be shown.
    #[default]
    Full,
    /// Only what the plan marks, its copies, and the attributes whose name passes the test.
    Marked {
        is_secret_name: fn(&str) -> bool,
        /// The attribute that counts as marked in a plan that has no marks.
        always_marked: &'static str,
    },
}

#[derive(Default)]
pub struct Secrets {
    secrecy: Secrecy,
    short: BTreeSet<String>,
    /// The keys of sensitive maps, which match only other keys.
    keys: BTreeSet<String>,
    starts: Option<AhoCorasick>,
    /// The secrets that begin with each of `starts`.
    long: Vec<Vec<String>>,
    lines: OnceCell<BTreeSet<String>>,
}

impl Secrets {
    pub(super) fn new(secret_scan: SecretScan<'_>, secrecy: Secrecy) -> Result<Secrets, PlanError> {
        let (long, short): (BTreeSet<String>, _) =
            secret_scan.values.into_iter().partition(|secret| secret.len() >= SHORTEST_SUBSTRING);
        let mut by_start: BTreeMap<Vec<u8>, Vec<String>> = BTreeMap::new();
        for spelling in long.into_iter().flat_map(spellings) {
            let start = spelling.bytes().take(LONGEST_PATTERN).collect();
            by_start.entry(start).or_default().push(spelling);
        }
        let searcher = || AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(by_start.keys());
        let starts = (!by_start.is_empty()).then(searcher).transpose().map_err(|_| PlanError::TooManySecrets)?;
        let long = by_start.into_values().collect();
        Ok(Secrets { secrecy, short, keys: secret_scan.keys, starts, long, lines: OnceCell::new() })
    }

    pub fn occur_in(&self, text: &str) -> bool {
        let is_whole = |found: aho_corasick::Match| {
            self.long[found.pattern()].iter().any(|secret| text[found.start()..].starts_with(secret))
        };
        self.short.contains(text)
            || self.starts.iter().flat_map(|starts| starts.find_overlapping_iter(text)).any(is_whole)
    }

    /// Whether `text` is one whole line of a secret, which a file may spell line by line.
    pub fn have_line(&self, text: &str) -> bool {
        let all_lines = || {
            let lines =
                self.long.iter().flatten().filter(|secret| secret.contains('\n')).flat_map(|secret| secret.lines());
            lines.map(str::trim).filter(|line| line.len() >= SHORTEST_SUBSTRING).map(str::to_owned).collect()
        };
        self.lines.get_or_init(all_lines).contains(text.trim())
    }

    /// Marks copies of secrets, and attributes that are secret by their name.
    pub fn conceal_in(&self, value: &mut Value) {
        self.conceal_below(value, false);
    }

    /// `has_free_keys` tells a map, whose keys a user wrote, from a block, whose keys are the schema's.
    fn conceal_below(&self, value: &mut Value, has_free_keys: bool) {
        let is_secret_pair = matches!(self.secrecy, Secrecy::Full)
            && value.as_pair().is_some_and(|(name, text)| !text.is_empty() && Named::of(name) == Named::Credential);
        match value {
            Value::String(text) if is_secret_pair || self.occur_in(text) => value.conceal(),
            Value::Number(number)
                if number.as_u64().is_none_or(|number| number >= SMALLEST_NUMBER)
                    && self.occur_in(&number.to_string()) =>
            {
                value.conceal()
            }
            Value::Map(map) if has_free_keys && map.keys().any(|key| self.keys.contains(key) || self.occur_in(key)) => {
                value.conceal()
            }
            Value::Map(map) => {
                let is_kubernetes_object = map.contains_key("apiVersion");
                for (key, item) in map.iter_mut().filter(|(_, item)| **item != Value::Null) {
                    let is_secret = match self.secrecy {
                        Secrecy::Marked { is_secret_name, .. } => is_secret_name(key),
                        Secrecy::Full if is_secret_pair && key == "value" => true,
                        Secrecy::Full if is_instance_metadata(key, item) => !is_kubernetes_object,
                        Secrecy::Full => Named::of(key) != Named::Plain,
                    };
                    if is_secret { item.conceal() } else { self.conceal_below(item, true) }
                }
            }
            Value::List(list) => list.iter_mut().for_each(|item| self.conceal_below(item, false)),
            _ => {}
        }
    }
}

/// A map that holds startup scripts and SSH keys. A Kubernetes object's holds maps of labels.
fn is_instance_metadata(name: &str, value: &Value) -> bool {
    let is_named = name == "metadata" || name.ends_with("_metadata");
    is_named
        && !value.parts().any(|part| matches!(part.exposed(), Value::Map(_)))
        && !matches!(value.exposed(), Value::List(_))
}

/// A secret as it is, and as it stands inside a JSON or HCL string.
fn spellings(secret: String) -> BTreeSet<String> {
    let quoted = text::quoted(&secret);
    [quoted[1..quoted.len() - 1].to_owned(), secret].into()
}
