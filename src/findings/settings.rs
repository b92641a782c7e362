//! The words for levels, and for settings that did nothing.

use super::{Brief, Finding, LetThrough, Patching, Topic};
use crate::policy::{SettingsUsage, Stale};
use crate::rules::{AtRisk, Rule};
use crate::rules::{StaleSetting, WaiverState};

pub fn of_stale_setting(stale: Stale<'_>) -> Finding {
    let address = stale.setting.address();
    let is_unused_waiver = matches!(stale.setting, StaleSetting::Waiver { state: WaiverState::Unused, .. });
    Finding {
        rule: Rule::StaleWaiver,
        severity: stale.severity,
        is_blocking: stale.is_blocking,
        address: address.to_owned(),
        pool: None,
        message: stale.setting.message(),
        headline: address.to_owned(),
        changes: Vec::new(),
        nodes_removed_max: None,
        at_risk: AtRisk::default(),
        covers: Vec::new(),
        fingerprint: stale.fingerprint,
        waived: None,
        waiver: Vec::new(),
        spans: stale.span.cloned().into_iter().collect(),
        origins: Vec::new(),
        brief: Brief {
            about: if is_unused_waiver { Topic::UnusedWaivers } else { Topic::Setting },
            ..Brief::default()
        },
        goes_in_turn: false,
        patching: Patching::Withheld("Only you can say what the setting was meant to be.".to_owned()),
    }
}

pub fn let_through(usage: SettingsUsage) -> Vec<LetThrough> {
    let entries = usage.lowered.into_iter().map(|((file, rule), lowered)| LetThrough {
        rule,
        level: lowered.level,
        file,
        count: lowered.count,
        severity: lowered.severity,
        covers: lowered.superseded.into_iter().collect(),
    });
    entries.collect()
}
