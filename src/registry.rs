//! Every rule, declared once: its id, its page and its place among the others.

use std::str::FromStr;

use crate::util::text;

/// How a rule's finding stands among the others on one subject.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// One way to see the change. The most severe is shown first, and among equals the first declared.
    Cause,
    /// A consequence, which is shown beside the cause.
    Beside,
    /// Always a note, unless a level raises it.
    Notice,
    /// A notice that is shown only beside another finding.
    Footnote,
}

/// The rules that say less of the same event, and are not shown beside this one.
#[derive(Clone, Copy)]
pub enum StandsIn {
    Alone,
    /// It is their special case, so turning it off does not bring them back.
    AsCaseOf(&'static [Rule]),
    /// They come back when it is turned off.
    WhileOn(&'static [Rule]),
}

macro_rules! rules {
    ($($rule:ident $id:literal $role:ident $stands_in:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Rule { $($rule),* }

        impl Rule {
            pub const ALL: &[Rule] = &[$(Rule::$rule),*];

            pub fn id(self) -> &'static str {
                match self { $(Rule::$rule => $id),* }
            }

            pub fn page(self) -> &'static str {
                match self { $(Rule::$rule => include_str!(concat!("../rules/", $id, ".md"))),* }
            }

            pub fn role(self) -> Role {
                match self { $(Rule::$rule => Role::$role),* }
            }

            pub fn stands_in(self) -> StandsIn {
                use {Rule::*, StandsIn::*};
                match self { $(Rule::$rule => $stands_in),* }
            }
        }
    };
}

rules! {
    ClusterDestroy  "cluster-destroy"  Cause    Alone;
    ImportEmpty     "import-empty"     Cause    AsCaseOf(&[PoolReplace]);
    TagReplace      "tag-replace"      Cause    AsCaseOf(&[PoolReplace]);
    PoolRename      "pool-rename"      Cause    AsCaseOf(&[PoolDelete]);
    PoolReplace     "pool-replace"     Cause    Alone;
    PoolDelete      "pool-delete"      Cause    Alone;
    ApplyRejected   "apply-rejected"   Cause    WhileOn(&[ScalingBounds]);
    NodeRoll        "node-roll"        Cause    Alone;
    MinCountRoll    "min-count-roll"   Cause    Alone;
    HiddenRescale   "hidden-rescale"   Cause    Alone;
    ScaleDown       "scale-down"       Cause    Alone;
    StatefulDestroy "stateful-destroy" Beside   WhileOn(&[PoolReplace, PoolDelete, NodeRoll]);
    StorageDestroy  "storage-destroy"  Beside   Alone;
    VolumeStranded  "volume-stranded"  Beside   Alone;
    NodeAccessLost  "node-access-lost" Beside   Alone;
    EvictingTaint   "evicting-taint"   Beside   Alone;
    PodsUnschedulable "pods-unschedulable" Beside Alone;
    DrainBlocked    "drain-blocked"    Beside   Alone;
    ScalingBounds   "scaling-bounds"   Beside   Alone;
    NoProfile       "no-profile"       Notice   Alone;
    WeakEvidence    "weak-evidence"    Footnote Alone;
    StaleWaiver     "stale-waiver"     Notice   Alone;
}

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
