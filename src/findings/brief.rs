//! The few lines that a short report has for a finding.

use super::{Brief, Patching, Topic, node_rows};
use crate::impact::Cause;
use crate::policy::Decision;
use crate::rules::messages::{contents, progress};
use crate::rules::{Aim, Data, Message, PoolChange, Remedy, Subject};
use crate::util::text;

/// Of a longer reason, only the first sentence is kept.
const LONGEST_REASON: usize = 110;

pub(super) fn of(decision: &Decision<'_>, message: &Message, patching: &Patching) -> Brief {
    let pool_changes = decision.subject.pool_changes();
    let own = pool_changes.iter().filter(|_| !matches!(decision.subject, Subject::Other { .. }));
    let losing_disks = own.clone().filter(|_| decision.violation.takes_disks());
    let reason = message.reason.as_ref().unwrap_or(&message.effect);
    let going_ahead = message.fix.iter().find(|step| step.aim == Aim::GoAhead);
    Brief {
        about: topic(decision.subject),
        nodes: own.filter_map(|pool_change| node_rows::of(pool_change)).collect(),
        data: losing_disks.clone().find_map(|pool_change| data(pool_change)),
        left: losing_disks.flat_map(|pool_change| progress::lines(pool_change)).collect(),
        reason: Some(shortened(reason)).filter(|reason| !reason.is_empty()),
        unwaived: None,
        next: match patching {
            Patching::Offered(offer) => Some(Remedy::say(offer.purpose)),
            _ => message.next.as_ref().or(going_ahead).or(message.fix.first()).cloned(),
        },
    }
}

/// A pool that goes with its cluster, and the quorum that goes with a machine, are no topics of their own.
fn topic(subject: &Subject<'_>) -> Topic {
    let resource = subject.resource();
    let pool_change = subject.pool_changes().first().filter(|own| std::ptr::eq(own.pool.resource, resource));
    let cluster =
        pool_change.filter(|own| own.impact.losses.iter().any(|loss| matches!(loss.cause, Cause::WithCluster)));
    match (cluster.and_then(|own| own.pool.cluster), pool_change) {
        (Some(cluster), _) => {
            Topic::Resource { handle: cluster.resource.address.clone(), kind: cluster.resource.kind.clone() }
        }
        (None, own) => Topic::Resource {
            handle: own.map_or(resource.address.clone(), |own| own.pool.handle())
                + resource.deposed.as_deref().unwrap_or_default(),
            kind: resource.kind.clone(),
        },
    }
}

fn data(pool_change: &PoolChange<'_>) -> Option<String> {
    let has_no_evidence = pool_change.live_nodes.nodes().is_empty();
    Some(match pool_change.data() {
        Some(Data::Found) if pool_change.contents?.volumes.is_empty() => {
            contents::grounds(pool_change).into_iter().next()?
        }
        Some(Data::Found) => return None,
        Some(Data::Declared) => "the settings say that it is stateful".to_owned(),
        Some(Data::Signs) => format!("likely, by {}", contents::sign(pool_change.pool.signs.first()?)),
        None if pool_change.declared_stateful.is_some() => return None,
        None if pool_change.live_nodes.observed.is_none() => "not known without --kube-context or --cluster".to_owned(),
        None if has_no_evidence => "not known, since the evidence has none of these nodes".to_owned(),
        None => return None,
    })
}

fn shortened(reason: &str) -> String {
    if reason.len() > LONGEST_REASON { text::first_sentence(reason) } else { reason }.trim_end().to_owned()
}
