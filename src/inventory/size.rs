//! A pool's count, limits and zones on one side of the change.

use super::reader::{Field, Number, Reader};
use crate::kubernetes::facts::is_zone;
use crate::profiles::Truth;
use crate::profiles::profile::PoolProfile;

#[derive(Clone, Debug)]
pub struct Size {
    /// In each zone, where the provider counts that way.
    pub count: Number,
    pub start_count: Number,
    pub min: Number,
    pub max: Number,
    pub autoscaled: Truth,
    pub zones: Field<Vec<String>>,
    pub is_sensitive: bool,
    pub zones_are_sensitive: bool,
    sends_null_as_zero: bool,
    count_per_zone: bool,
    limits_per_zone: bool,
}

impl Size {
    pub(super) fn read(reader: &Reader<'_, '_>, profile: &PoolProfile, is_old: bool) -> Size {
        let names = &profile.attributes;
        let totals = [&names.total_min, &names.total_max].map(|names| reader.number(names));
        let uses_totals = totals.iter().any(|limit| !matches!(limit.value, Field::Null | Field::Known(0)));
        let [min, max] = if uses_totals { totals } else { [&names.min, &names.max].map(|names| reader.number(names)) };
        // Refresh fills the switch, so old limits without one are taken to be in force.
        let has_old_limits = is_old && max.value.known().is_some_and(|max| *max > 0);
        let zones = match reader.strings(&names.zones) {
            Field::Known(zones) if zones.iter().any(|zone| profile.size.any_zone.contains(zone)) => Field::Null,
            zones => zones,
        };
        let (count, start_count) = (reader.number(&names.count), reader.number(&names.start_count));
        Size {
            is_sensitive: [&count, &start_count, &min, &max, &reader.number(&names.live_count)]
                .iter()
                .any(|number| number.is_sensitive),
            zones_are_sensitive: names.zones.first(reader.object).holds_sensitive(),
            autoscaled: reader
                .switch(&names.autoscaling)
                .unwrap_or((has_old_limits || profile.size.always_autoscaled).into()),
            sends_null_as_zero: !profile.size.null_count_is_unset,
            count_per_zone: profile.size.per_zone,
            limits_per_zone: profile.size.per_zone && !uses_totals,
            count,
            start_count,
            min,
            max,
            zones,
        }
    }

    /// Takes the counts of an update from another attribute, if that is the one by which the update resizes the pool.
    pub(super) fn follow_other_count(sizes: [&mut Size; 2], readers: [&Reader<'_, '_>; 2], profile: &PoolProfile) {
        let [old, new] = sizes;
        if old.count.value != new.count.value && new.count.value != Field::Unknown {
            return;
        }
        let mut others =
            profile.attributes.other_counts.iter().map(|other| readers.map(|reader| reader.other_count(other)));
        let is_edited =
            |[old, new]: &[Number; 2]| old.value.known().zip(new.value.known()).is_some_and(|(old, new)| old != new);
        for (size, count) in [old, new].into_iter().zip(others.find(is_edited).into_iter().flatten()) {
            size.is_sensitive |= count.is_sensitive;
            size.count = count;
            // A pool that a provisioner would size has a fixed size once it is given one.
            size.autoscaled = if profile.size.always_autoscaled { Truth::No } else { size.autoscaled };
        }
    }

    /// The zones in each of which the count applies. Empty for any other pool, and where they are not known.
    pub fn counted_zones(&self) -> &[String] {
        self.zones.known().filter(|_| self.count_per_zone).map_or(&[], Vec::as_slice)
    }

    /// How many times the count is applied; 1 where the zones are not known.
    pub fn zone_factor(&self) -> u64 {
        self.counted_zones().len().max(1) as u64
    }

    /// The count for the whole pool.
    pub fn total(&self) -> Option<u64> {
        self.count.value.known().map(|count| count.saturating_mul(self.zone_factor()))
    }

    /// Whether an update leaves the count out.
    pub fn has_no_count(&self) -> bool {
        self.count.value == Field::Null && !self.sends_null_as_zero
    }

    /// The total that an update sends: a null count goes as 0. None if it is unknown until apply.
    pub fn sent_total(&self) -> Option<u64> {
        if self.count.value == Field::Null { Some(0) } else { self.total() }
    }

    /// The count that a new pool, or a new zone of one, is known to start with.
    pub fn initial_count(&self) -> Option<u64> {
        self.count.value.known().or(self.start_count.value.known()).copied()
    }

    pub fn total_min(&self) -> Option<u64> {
        self.total_limit(&self.min)
    }

    /// None also for 0, which is how providers store a maximum that was not set.
    pub fn total_max(&self) -> Option<u64> {
        self.total_limit(&self.max).filter(|max| *max > 0)
    }

    fn total_limit(&self, limit: &Number) -> Option<u64> {
        let factor = if self.limits_per_zone { self.zone_factor() } else { 1 };
        limit.value.known().map(|limit| limit.saturating_mul(factor))
    }

    /// False for a per-zone count against total limits, while the zones are unknown.
    pub fn count_compares_with_limits(&self) -> bool {
        self.count_per_zone == self.limits_per_zone || self.zones.known().is_some()
    }

    /// Whether the pool is in the zone that a node's label names. None if its zones are not known.
    pub fn covers(&self, label: &str) -> Option<bool> {
        self.zones.known().map(|zones| zones.iter().any(|zone| is_zone(zone, label)))
    }
}
