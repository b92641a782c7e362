//! What the settings did over a whole run: which let something through, and which did nothing.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use jiff::civil::Date;

use super::{Settings, fingerprint};
use crate::inventory::{Inventory, Pool};
use crate::policy::config::{Config, Waivers};
use crate::profiles;
use crate::rules::{Level, Rule, Severity, StaleSetting, WaiverState, is_placeholder};
use crate::util::span::Span;

/// A waiver's file, and its position there.
pub(super) type WaiverId = (Option<PathBuf>, usize);

#[derive(Default)]
pub struct SettingsUsage {
    used_waivers: HashSet<WaiverId>,
    matched_pools: HashSet<(PathBuf, usize)>,
    providers: HashSet<String>,
    /// By the file that set the level, and the rule.
    pub lowered: BTreeMap<(PathBuf, Rule), Lowered>,
}

pub struct Lowered {
    pub level: Level,
    pub count: usize,
    /// The gravest, without the level.
    pub severity: Severity,
    pub superseded: BTreeSet<Rule>,
}

/// A stale setting, and where it is written.
type Located<'a> = (StaleSetting<'a>, Option<&'a Span>);

pub struct Stale<'a> {
    pub setting: StaleSetting<'a>,
    pub span: Option<&'a Span>,
    pub severity: Severity,
    pub is_blocking: bool,
    pub fingerprint: String,
}

impl SettingsUsage {
    pub(super) fn note_used(&mut self, waivers: &[WaiverId]) {
        self.used_waivers.extend(waivers.iter().cloned());
    }

    pub(super) fn note_lowered(&mut self, config: &Config, rule: Rule, natural: Severity, superseded: &[Rule]) {
        let none_yet =
            Lowered { level: config.levels[&rule], count: 0, severity: natural, superseded: BTreeSet::new() };
        let lowered = self.lowered.entry((config.file.clone(), rule)).or_insert(none_yet);
        lowered.count += 1;
        lowered.severity = lowered.severity.max(natural);
        lowered.superseded.extend(superseded);
    }

    /// Records what the plan has for a setting to match.
    pub fn note_plan(&mut self, config: &Config, inventory: &Inventory<'_>, providers: &[String]) {
        let machines = inventory.other_machines.iter().map(|machine| vec![machine.address.clone()]);
        let names = inventory.pools.iter().map(Pool::names).chain(machines).take_while(|_| !config.pools.is_empty());
        let matched = names.flat_map(|names| config.pools_matching(&names));
        self.matched_pools.extend(matched.map(|position| (config.file.clone(), position)));
        self.providers.extend(providers.iter().cloned());
    }

    /// The file's settings that did nothing. That can be said only if `is_whole_run` read every plan.
    pub fn stale_in_file<'a>(&mut self, settings: Settings<'a>, is_whole_run: bool) -> Vec<Stale<'a>> {
        let config = settings.config;
        let is_idle = |(position, _): &(usize, _)| {
            is_whole_run && !self.matched_pools.contains(&(config.file.clone(), *position))
        };
        let pools = config
            .pools
            .iter()
            .enumerate()
            .filter(is_idle)
            .map(|(_, pool)| (StaleSetting::Pool { address: &pool.address }, Some(&pool.span)));
        let stale =
            self.stale_waivers(&config.waivers, settings.today, is_whole_run)
                .chain(pools)
                .chain(config.idle_tables.iter().map(|table| {
                    (StaleSetting::ProfileTable { name: &table.name, flaw: &table.flaw }, Some(&table.span))
                }))
                .collect();
        self.with_level(stale, settings)
    }

    /// The same for `--waive`, and for the `names` of `--provider-version`.
    pub fn stale_flags<'a>(&mut self, names: &[&'a str], settings: Settings<'a>, is_whole_run: bool) -> Vec<Stale<'a>> {
        let is_idle =
            |name: &&&str| is_whole_run && !self.providers.iter().any(|used| profiles::same_provider(name, used));
        let versions = names.iter().filter(is_idle).map(|name| (StaleSetting::ProviderVersion { name }, None));
        let stale = self.stale_waivers(settings.for_this_run, settings.today, is_whole_run).chain(versions).collect();
        self.with_level(stale, settings)
    }

    fn stale_waivers<'a>(
        &self,
        set: &'a Waivers,
        today: Date,
        is_whole_run: bool,
    ) -> impl Iterator<Item = Located<'a>> {
        set.all.iter().enumerate().filter_map(move |(position, waiver)| {
            let is_used = self.used_waivers.contains(&(set.file.clone(), position));
            let state = match waiver.expired(today) {
                Some(last_day) => WaiverState::ExpiredOn(last_day),
                None if !is_used && is_whole_run => WaiverState::Unused,
                None if is_used && is_placeholder(&waiver.reason) => WaiverState::Unexplained,
                None => return None,
            };
            let setting = StaleSetting::Waiver {
                scope: waiver.scope.as_ref().map(|(rule, address)| (*rule, address.as_str())),
                change: waiver.change.as_deref().unwrap_or_default(),
                reason: &waiver.reason,
                state,
            };
            Some((setting, waiver.span.as_ref()))
        })
    }

    fn with_level<'a>(&mut self, stale: Vec<Located<'a>>, settings: Settings<'_>) -> Vec<Stale<'a>> {
        let Some(severity) = settings.level(Rule::StaleWaiver, Severity::Note) else {
            stale.iter().for_each(|_| self.note_lowered(settings.config, Rule::StaleWaiver, Severity::Note, &[]));
            return Vec::new();
        };
        let leveled = |(setting, span): Located<'a>| {
            let fingerprint = fingerprint::digits([Rule::StaleWaiver.id()].into_iter().chain(setting.identity()));
            // A level that blocks stale waivers was not set for one that works.
            let is_working = matches!(setting, StaleSetting::Waiver { state: WaiverState::Unexplained, .. });
            let severity = if is_working { Severity::Note } else { severity };
            Stale { setting, span, severity, is_blocking: settings.fail_on.blocks(severity), fingerprint }
        };
        stale.into_iter().map(leveled).collect()
    }
}
