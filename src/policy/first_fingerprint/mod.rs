//! Fingerprints of the first kind, which users stored with an earlier release. Their waivers have to go on
//! matching, so nothing in this folder may change what is hashed. No other code knows how they are made.

mod secrecy;
mod volumes;

use std::collections::HashSet;

use super::fingerprint::{claims, digits, identity, lasting_changes};
use super::spelling;
use crate::impact::{Cause, Extent, Loss};
use crate::inventory::{Inventory, NodeClues, Pool, Resources};
use crate::kubernetes::Index;
use crate::profiles::{Catalog, Versions, provider_of};
use crate::rules::PoolChange;
use crate::rules::{Subject, Violation};
use crate::terraform::plan::{Change, Plan, PlanError};

/// The pools of every other provider were known only by the name of their type.
const PROFILED_PROVIDERS: [&str; 8] =
    ["aws", "azurerm", "flexibleengine", "g42cloud", "google", "hcs", "huaweicloud", "opentelekomcloud"];

/// A plan with its values hidden as they were then, since that is how they were hashed. It is never shown.
pub struct FirstReading(Resources);

/// Makes the fingerprints of one plan.
pub struct FirstFingerprints<'a> {
    inventory: Inventory<'a>,
    lost_volumes: HashSet<&'a str>,
}

/// It leaves out the action, a hidden id and linked resources.
pub(super) struct FirstFingerprint {
    pub digits: String,
    pub is_over_hidden_id: bool,
}

impl FirstReading {
    pub fn of(plan: &Plan<'_>, catalog: &Catalog) -> Result<FirstReading, PlanError> {
        Resources::select_pools(plan, catalog, secrecy::SECRECY).map(FirstReading)
    }

    pub fn fingerprints<'a>(
        &'a self,
        versions: &Versions,
        pools: &[PoolChange<'_>],
        index: Option<&Index<'a>>,
    ) -> Option<FirstFingerprints<'a>> {
        let takes_all = |loss: &Loss<'_>| {
            loss.takes_disks() && loss.extent == Extent::All && !matches!(loss.cause, Cause::MinimumChanged { .. })
        };
        let emptied = pools.iter().filter(|pool| pool.impact.losses.iter().any(takes_all));
        let doomed = emptied.flat_map(|pool| pool.live_nodes.nodes()).map(|(node, _)| *node).collect();
        Some(FirstFingerprints {
            inventory: self.0.inventory(versions, NodeClues::NONE).ok()?,
            lost_volumes: index.map(|index| volumes::lost(index, &doomed)).unwrap_or_default(),
        })
    }
}

impl FirstFingerprints<'_> {
    /// None for a subject that had no findings then.
    pub(super) fn of(&self, subject: &Subject<'_>, violation: &Violation<'_>) -> Option<FirstFingerprint> {
        let (identity, changes, counts_volumes): (_, Vec<&Change>, _) = match subject {
            Subject::Deletion(_) | Subject::Other { .. } => return None,
            Subject::Pool(pool_change) if pool_change.pool.machine.is_some() => return None,
            Subject::Pool(pool_change) if had_no_profile(pool_change.pool) => {
                let pool = &self.inventory.pools[pool_change.position];
                (identity(pool), pool.changes.iter().collect(), false)
            }
            Subject::Pool(pool_change) => {
                let pool = &self.inventory.pools[pool_change.position];
                let goes_whole =
                    pool_change.impact.losses.iter().any(Loss::is_of_whole_pool) || pool_change.impact.scales_to_zero();
                (identity(pool), lasting_changes(pool).collect(), goes_whole)
            }
            Subject::Cluster { position, .. } => {
                let cluster = &self.inventory.clusters[*position];
                (vec![cluster.id()], cluster.changes.iter().collect(), true)
            }
        };
        let spelt: Vec<String> = identity.iter().map(|part| spelling::value(part)).collect();
        let head = [violation.rule.id().to_owned(), subject.resource().address.clone(), spelt.join(" ")];
        let lost = claims(subject, violation, |volume| counts_volumes && self.lost_volumes.contains(volume.name));
        Some(FirstFingerprint {
            digits: digits(head.into_iter().chain(changes.into_iter().flat_map(spelling::change)).chain(lost)),
            is_over_hidden_id: identity[0].is_sensitive(),
        })
    }
}

fn had_no_profile(pool: &Pool<'_>) -> bool {
    let is_built_in = !pool.profile.is_custom && !pool.profile.is_guess;
    is_built_in && !PROFILED_PROVIDERS.contains(&provider_of(&pool.resource.kind))
}
