//! What the settings did over a whole run: which let something through, and which did nothing.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use jiff::civil::Date;

use super::{Settings, fingerprint};
use crate::inventory::Pool;
use crate::policy::config::{Config, IdleTable, PoolSetting, Waiver, Waivers};
use crate::profiles;
use crate::registry::Rule;
use crate::severity::{Level, Severity};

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
    pub stood_for: BTreeSet<Rule>,
}

pub struct Stale<'a> {
    pub setting: StaleSetting<'a>,
    pub severity: Severity,
    pub is_blocking: bool,
    pub fingerprint: String,
}

pub enum StaleSetting<'a> {
    Expired(&'a Waiver, Date),
    Unused(&'a Waiver),
    Pool(&'a PoolSetting),
    ProviderVersion(&'a str),
    ProfileTable(&'a IdleTable),
}

impl SettingsUsage {
    pub(super) fn note_used(&mut self, waivers: &[WaiverId]) {
        self.used_waivers.extend(waivers.iter().cloned());
    }

    pub(super) fn note_lowered(&mut self, config: &Config, rule: Rule, natural: Severity, stood_for: &[Rule]) {
        let none_yet = Lowered { level: config.levels[&rule], count: 0, severity: natural, stood_for: BTreeSet::new() };
        let lowered = self.lowered.entry((config.file.clone(), rule)).or_insert(none_yet);
        lowered.count += 1;
        lowered.severity = lowered.severity.max(natural);
        lowered.stood_for.extend(stood_for);
    }

    /// Records what the plan has for a setting to match.
    pub fn note_plan(&mut self, config: &Config, pools: &[Pool<'_>], providers: &[String]) {
        let matched =
            pools.iter().filter(|_| !config.pools.is_empty()).flat_map(|pool| config.pools_matching(&pool.names()));
        self.matched_pools.extend(matched.map(|position| (config.file.clone(), position)));
        self.providers.extend(providers.iter().cloned());
    }

    /// The file's settings that did nothing. That can be said only if `is_whole_run` read every plan.
    pub fn stale_in_file<'a>(&mut self, settings: Settings<'a>, is_whole_run: bool) -> Vec<Stale<'a>> {
        let config = settings.config;
        let is_idle = |(position, _): &(usize, _)| {
            is_whole_run && !self.matched_pools.contains(&(config.file.clone(), *position))
        };
        let pools = config.pools.iter().enumerate().filter(is_idle).map(|(_, pool)| StaleSetting::Pool(pool));
        let stale = self
            .stale_waivers(&config.waivers, settings.today, is_whole_run)
            .chain(pools)
            .chain(config.idle_tables.iter().map(StaleSetting::ProfileTable))
            .collect();
        self.with_level(stale, settings)
    }

    /// The same for `--waive`, and for the `names` of `--provider-version`.
    pub fn stale_flags<'a>(&mut self, names: &[&'a str], settings: Settings<'a>, is_whole_run: bool) -> Vec<Stale<'a>> {
        let is_idle =
            |name: &&&str| is_whole_run && !self.providers.iter().any(|used| profiles::same_provider(name, used));
        let versions = names.iter().filter(is_idle).map(|name| StaleSetting::ProviderVersion(name));
        let stale = self.stale_waivers(settings.for_this_run, settings.today, is_whole_run).chain(versions).collect();
        self.with_level(stale, settings)
    }

    fn stale_waivers<'a>(
        &self,
        set: &'a Waivers,
        today: Date,
        is_whole_run: bool,
    ) -> impl Iterator<Item = StaleSetting<'a>> {
        set.all.iter().enumerate().filter_map(move |(position, waiver)| match waiver.expired(today) {
            Some(last_day) => Some(StaleSetting::Expired(waiver, last_day)),
            None if is_whole_run && !self.used_waivers.contains(&(set.file.clone(), position)) => {
                Some(StaleSetting::Unused(waiver))
            }
            None => None,
        })
    }

    fn with_level<'a>(&mut self, stale: Vec<StaleSetting<'a>>, settings: Settings<'_>) -> Vec<Stale<'a>> {
        let Some(severity) = settings.level(Rule::StaleWaiver, Severity::Note) else {
            stale.iter().for_each(|_| self.note_lowered(settings.config, Rule::StaleWaiver, Severity::Note, &[]));
            return Vec::new();
        };
        let leveled = |setting: StaleSetting<'a>| {
            let parts = match setting {
                StaleSetting::Expired(waiver, _) | StaleSetting::Unused(waiver) => {
                    let (rule, address) =
                        waiver.scope.as_ref().map_or(("", ""), |(rule, address)| (rule.id(), address));
                    [rule, address, waiver.change.as_deref().unwrap_or_default()]
                }
                StaleSetting::Pool(pool) => ["pool", &pool.address, ""],
                StaleSetting::ProviderVersion(name) => ["provider", name, ""],
                StaleSetting::ProfileTable(table) => ["profile", &table.name, ""],
            };
            let fingerprint = fingerprint::digits([Rule::StaleWaiver.id()].into_iter().chain(parts));
            Stale { setting, severity, is_blocking: settings.fail_on.blocks(severity), fingerprint }
        };
        stale.into_iter().map(leveled).collect()
    }
}
