//! What a rule declares of itself, and the macro that lists the rules.

use std::str::FromStr;

use crate::inventory::Cluster;
use crate::rules::{Analysis, PoolChange, Rule, Subject, Violation};
use crate::util::text;

/// How a rule's finding stands among the others on one subject.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// It says what happens to the nodes. Of several causes, the most severe is shown, and mentions the others.
    Cause,
    /// It says what follows from that, and is shown beside the cause.
    Consequence,
    /// Always a note, unless a level raises it.
    Notice,
    /// A notice that is shown only beside another finding.
    Footnote,
}

/// The rules that describe the same event less fully, and get no finding where this one has one.
#[derive(Clone, Copy)]
pub enum Supersedes {
    Nothing,
    /// It is their special case, so turning it off does not bring them back.
    AsSpecialCase(&'static [Rule]),
    /// They come back when it is turned off.
    WhileOn(&'static [Rule]),
}

pub struct Definition {
    pub role: Role,
    pub supersedes: Supersedes,
    pub checks: &'static [Check],
}

/// What a check is asked about.
pub enum Check {
    /// Each pool.
    Pool(for<'a> fn(&'a PoolChange<'a>) -> Option<Violation<'a>>),
    /// Each cluster, with the pools that are destroyed with it.
    Cluster(for<'a> fn(&'a Cluster<'a>, &[&'a PoolChange<'a>]) -> Option<Violation<'a>>),
    /// The whole plan, once, for subjects that are neither.
    Others(for<'a> fn(&'a Analysis<'a>) -> Vec<(Subject<'a>, Violation<'a>)>),
}

/// Each line gives a rule's variant of `Rule`, its module, and its id. The module defines `RULE`, and the id names
/// its page in `rules/`.
macro_rules! registry {
    ($($rule:ident, $module:ident, $id:literal;)*) => {
        $(mod $module;)*

        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Rule { $($rule),* }

        impl Rule {
            pub const ALL: &[Rule] = &[$(Rule::$rule),*];

            pub fn id(self) -> &'static str {
                match self { $(Rule::$rule => $id),* }
            }

            pub fn page(self) -> &'static str {
                match self { $(Rule::$rule => include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/rules/", $id, ".md"))),* }
            }

            pub fn definition(self) -> &'static Definition {
                match self { $(Rule::$rule => &$module::RULE),* }
            }
        }
    };
}

pub(crate) use registry;

impl Rule {
    /// The line under the page's title.
    pub fn summary(self) -> &'static str {
        self.page().lines().nth(2).unwrap_or_default()
    }
}

#[derive(Debug, thiserror::Error)]
pub enum UnknownRule {
    #[error("unknown rule `{id}`; did you mean `{meant}`?")]
    Slip { id: String, meant: &'static str },
    #[error("unknown rule `{0}`; `poolguard rules` lists them")]
    Other(String),
}

impl FromStr for Rule {
    type Err = UnknownRule;

    fn from_str(id: &str) -> Result<Rule, UnknownRule> {
        let unknown = || match text::closest(id, Rule::ALL.iter().map(|rule| rule.id())) {
            Some(meant) => UnknownRule::Slip { id: id.to_owned(), meant },
            None => UnknownRule::Other(id.to_owned()),
        };
        Rule::ALL.iter().copied().find(|rule| rule.id() == id).ok_or_else(unknown)
    }
}

impl std::fmt::Display for Rule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.id())
    }
}

impl serde::Serialize for Rule {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.id())
    }
}

impl<'de> serde::Deserialize<'de> for Rule {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Rule, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_readme_lists_every_rule() {
        let row = |rule: &Rule| format!("| [`{rule}`](rules/{rule}.md) | {} |\n", rule.summary());
        let rows: String = Rule::ALL.iter().map(row).collect();
        let table = format!("| Rule | What it finds |\n|---|---|\n{rows}");
        crate::util::generated::assert_section_current("README.md", "rules/", &table);
    }
}
