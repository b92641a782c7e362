//! `stale-waiver`: a waiver has expired or gives no reason, or a setting matches nothing in this run.
//!
//! Its subject is a setting and no resource. Only the whole run shows which settings were used, so it has no check
//! of one plan: `policy` reports each [`StaleSetting`] once all plans are judged.

use jiff::civil::Date;

use super::{Definition, Message, Remedy, Role, Rule, Supersedes};
use crate::profiles::TableFlaw;

pub(super) const RULE: Definition = Definition { role: Role::Notice, supersedes: Supersedes::Nothing, checks: &[] };

const REMOVE: &str = "Remove it once its change is applied.";
const COMMAND_LINE: &str = "(command line)";

/// The reason in a waiver that a report offers.
pub const PLACEHOLDER_REASON: &str = "Say here why this change is safe";

#[derive(Clone, Copy, PartialEq)]
pub enum WaiverState {
    ExpiredOn(Date),
    Unused,
    /// It is in use, and its reason is still the placeholder.
    Unexplained,
}

/// Also the dots in the command that a report offers.
pub fn is_placeholder(reason: &str) -> bool {
    reason.trim().eq_ignore_ascii_case(PLACEHOLDER_REASON) || reason.trim_matches(['.', '…', ' ']).is_empty()
}

#[derive(Clone, Copy)]
pub enum StaleSetting<'a> {
    Waiver {
        /// Its rule and address. None for `--waive`.
        scope: Option<(Rule, &'a str)>,
        change: &'a str,
        reason: &'a str,
        state: WaiverState,
    },
    Pool {
        address: &'a str,
    },
    ProviderVersion {
        name: &'a str,
    },
    ProfileTable {
        name: &'a str,
        flaw: &'a TableFlaw,
    },
}

impl<'a> StaleSetting<'a> {
    pub fn address(self) -> &'a str {
        match self {
            StaleSetting::Waiver { scope, .. } => scope.map_or(COMMAND_LINE, |(_, address)| address),
            StaleSetting::Pool { address } => address,
            StaleSetting::ProviderVersion { .. } => COMMAND_LINE,
            StaleSetting::ProfileTable { name, .. } => name,
        }
    }

    /// What its fingerprint is made from, which may never change.
    pub fn identity(self) -> [&'a str; 3] {
        match self {
            StaleSetting::Waiver { scope: Some((rule, address)), change, .. } => [rule.id(), address, change],
            StaleSetting::Waiver { scope: None, change, .. } => ["", "", change],
            StaleSetting::Pool { address } => ["pool", address, ""],
            StaleSetting::ProviderVersion { name } => ["provider", name, ""],
            StaleSetting::ProfileTable { name, .. } => ["profile", name, ""],
        }
    }

    pub fn message(self) -> Message {
        let unmatched = |summary: String, effect: &str| Message {
            summary,
            effect: effect.to_owned(),
            fix: vec![Remedy::say("Correct its spelling, or remove it.")],
            ..Message::default()
        };
        match self {
            StaleSetting::Waiver { scope, change, reason, state } => {
                let subject = scope.map_or(format!("--waive {change}"), |(rule, _)| format!("the waiver for {rule}"));
                let (state, fix) = match state {
                    WaiverState::ExpiredOn(last_day) => (format!("expired on {last_day}"), REMOVE),
                    WaiverState::Unused => ("is unused: it covers no finding of this run".to_owned(), REMOVE),
                    WaiverState::Unexplained => {
                        ("still has the placeholder as its reason".to_owned(), "Write why the change is safe.")
                    }
                };
                Message {
                    summary: format!("{subject} {state}"),
                    evidence: vec![format!("Its reason: {reason}")],
                    fix: vec![Remedy::say(fix)],
                    ..Message::default()
                }
            }
            StaleSetting::Pool { .. } => unmatched(
                "this [[pool]] entry matches no pool of this run".to_owned(),
                "What it says applies to nothing.",
            ),
            StaleSetting::ProfileTable { flaw, .. } => unmatched(
                format!("this table of a profile can match nothing: {flaw}"),
                "What it describes is not checked.",
            ),
            StaleSetting::ProviderVersion { name } => unmatched(
                format!("--provider-version {name} names no provider of this run"),
                "That version applies to nothing.",
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_waiver_keeps_its_identity_when_it_expires() {
        let waiver = |scope, state| StaleSetting::Waiver { scope, change: "0a1b2c3d", reason: "meant", state };
        let in_file = Some((Rule::PoolDelete, "a.b"));
        assert_eq!(waiver(in_file, WaiverState::Unused).identity(), ["pool-delete", "a.b", "0a1b2c3d"]);
        assert_eq!(
            waiver(in_file, WaiverState::ExpiredOn(Date::ZERO)).identity(),
            waiver(in_file, WaiverState::Unused).identity()
        );
        assert_eq!(
            [waiver(in_file, WaiverState::Unused).address(), waiver(None, WaiverState::Unused).address()],
            ["a.b", COMMAND_LINE]
        );
    }
}
