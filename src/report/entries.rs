//! One edit is one entry, whatever the number of pools and rules that it reaches.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::Path;

use super::groups::PlanFinding;
use super::{Places, places};
use crate::findings::{Finding, NodeRow, Rule, Severity, Topic, VolumeRow};
use crate::terraform::highlight::ShownValue;
use crate::util::grouping::{distinct, distinct_by};
use crate::util::text::{counted, listed};

/// Of two findings that are as severe, the one whose rule comes first here leads.
const WORST_CONSEQUENCES: [Rule; 5] =
    [Rule::ClusterDestroy, Rule::QuorumLost, Rule::StatefulDestroy, Rule::StorageDestroy, Rule::DependencyDestroy];

pub struct Entry<'r> {
    /// The one that leads comes first.
    pub findings: Vec<PlanFinding<'r>>,
    /// The first of them in the report's own order.
    first: &'r Finding,
}

/// Findings that share one of these are of one entry.
#[derive(PartialEq, Eq, Hash)]
enum GroupingKey<'r> {
    Topic(&'r str, &'r Topic),
    Origin(&'r Path, usize, (usize, usize)),
    /// Without a source line, the same change of the same type stands for one edit.
    Change(&'r str, Rule, String, &'r ShownValue, &'r str),
    /// One attribute of one resource in one plan, such as a cluster's, which reaches several pools.
    Attribute(&'r str, &'r str, String),
}

/// Each entry stands where its first finding did.
pub fn of(findings: Vec<PlanFinding<'_>>) -> Vec<Entry<'_>> {
    let mut first_with = HashMap::new();
    let mut parents: Vec<usize> = (0..findings.len()).collect();
    for (position, found @ (_, finding)) in findings.iter().enumerate() {
        for key in grouping_keys(found) {
            // What was waived stands apart from what still blocks, and from what another reason excuses.
            let other =
                *first_with.entry((key, finding.waived.as_ref().map(|waived| &waived.reason))).or_insert(position);
            let [one, other] = [position, other].map(|position| root(&mut parents, position));
            parents[one.max(other)] = one.min(other);
        }
    }
    let mut entries: Vec<Vec<PlanFinding<'_>>> = vec![Vec::new(); findings.len()];
    findings.iter().enumerate().for_each(|(position, found)| entries[root(&mut parents, position)].push(*found));
    entries.into_iter().filter(|findings| !findings.is_empty()).map(Entry::new).collect()
}

fn root(parents: &mut [usize], mut position: usize) -> usize {
    while parents[position] != position {
        parents[position] = parents[parents[position]];
        position = parents[position];
    }
    position
}

fn grouping_keys<'r>((plan, finding): &PlanFinding<'r>) -> impl Iterator<Item = GroupingKey<'r>> {
    let edited = finding.message.highlights.first().filter(|mark| mark.is_change() && !finding.is_aside());
    let attribute = edited.map(|mark| {
        GroupingKey::Attribute(&plan.path, mark.elsewhere.as_ref().unwrap_or(&finding.address), mark.path.to_string())
    });
    let (topic, edit) = match &finding.brief.about {
        Topic::Setting => (None, None),
        unused @ Topic::UnusedWaivers => (Some(GroupingKey::Topic("", unused)), None),
        topic @ Topic::Resource { kind, .. } => {
            let origin = finding
                .origins
                .first()
                .map(|origin| GroupingKey::Origin(&origin.span.file, origin.span.line, origin.span.columns));
            let change =
                finding.message.highlights.first().map(|mark| {
                    GroupingKey::Change(kind, finding.rule, mark.path.to_string(), &mark.shown, &mark.label)
                });
            (Some(GroupingKey::Topic(&plan.path, topic)), origin.or(change).filter(|_| !finding.is_aside()))
        }
    };
    topic.into_iter().chain(edit).chain(attribute)
}

impl Finding {
    /// A note on the evidence or the profile says nothing of any edit.
    fn is_aside(&self) -> bool {
        matches!(self.rule, Rule::WeakEvidence | Rule::NoProfile)
    }
}

impl<'r> Entry<'r> {
    fn new(mut findings: Vec<PlanFinding<'r>>) -> Entry<'r> {
        let first = findings[0].1;
        findings.sort_by_key(|(_, finding)| {
            let rank =
                WORST_CONSEQUENCES.iter().position(|rule| *rule == finding.rule).unwrap_or(WORST_CONSEQUENCES.len());
            (Reverse(finding.severity), rank, finding.at_risk.data_lost.is_empty())
        });
        Entry { findings, first }
    }

    pub fn lead(&self) -> &'r Finding {
        self.findings[0].1
    }

    pub fn all(&self) -> impl Iterator<Item = &'r Finding> + Clone {
        self.findings.iter().map(|(_, finding)| *finding)
    }

    /// Those that are more than notes.
    fn grave(&self) -> impl Iterator<Item = &'r Finding> + Clone {
        self.all().filter(|finding| finding.severity > Severity::Note)
    }

    /// The lead's summary, with how many more are like it.
    pub fn title(&self, places: &Places) -> String {
        let lead = self.lead();
        if lead.brief.about == Topic::UnusedWaivers && self.findings.len() > 1 {
            let files =
                distinct(self.all().map(|waiver| {
                    waiver.spans.first().map_or("--waive".to_owned(), |span| places.for_reader(&span.file))
                }));
            return format!(
                "{} in {} cover no finding of this run",
                counted(self.findings.len(), "waiver"),
                listed(files)
            );
        }
        self.summary_of(lead)
    }

    fn summary_of(&self, finding: &Finding) -> String {
        match self.all().filter(|other| other.rule == finding.rule).count() - 1 {
            0 => finding.message.summary.clone(),
            others => format!("{} (and likewise {})", finding.message.summary, counted(others, "other resource")),
        }
    }

    /// One line for each other rule, and for each other edit, with its place if that is not the lead's.
    pub fn others(&self, places: &Places) -> Vec<(&'r Finding, String)> {
        let place = |finding: &Finding| {
            let span = finding.origins.first().map(|origin| &origin.span).or(places::own_span(finding));
            span.map(|span| format!("{}:{}", places.for_reader(&span.file), span.line))
        };
        let has_own_edit = |finding: &Finding| !finding.origins.is_empty() && place(finding) != place(self.lead());
        let kinds = distinct_by(self.all(), |finding| (finding.rule, has_own_edit(finding).then(|| place(finding))));
        let line = |finding: &'r Finding| match place(finding).filter(|_| has_own_edit(finding)) {
            Some(place) => (finding, format!("{} ({place})", finding.message.summary)),
            None => (finding, self.summary_of(finding)),
        };
        kinds.into_iter().skip(1).map(line).collect()
    }

    pub fn nodes(&self) -> Vec<&'r NodeRow> {
        let rows = self.findings.iter().filter(|(_, finding)| finding.severity > Severity::Note);
        let rows = rows.flat_map(|(plan, finding)| finding.brief.nodes.iter().map(move |row| (&plan.path, row)));
        distinct_by(rows, |(plan, row)| (*plan, &row.handle)).into_iter().map(|(_, row)| row).collect()
    }

    /// Those that come to harm, the worst off first.
    pub fn volumes(&self) -> Vec<&'r VolumeRow> {
        let mut rows =
            Vec::from_iter(self.grave().flat_map(|finding| &finding.at_risk.volumes).filter(|row| row.is_harmed()));
        let first_lost = self.first.at_risk.data_lost.first();
        rows.sort_by_key(|row| (Some(&row.claim) != first_lost, row.kind != "volume", !row.is_grave, row.copies_after));
        distinct_by(rows, |row| &row.claim)
    }

    /// What to say of the data where no volume has a row.
    pub fn data(&self) -> Option<String> {
        let lost = Some(listed(&self.first.at_risk.data_lost))
            .filter(|lost| !lost.is_empty())
            .map(|lost| format!("{lost}: lost"));
        lost.or_else(|| self.grave().find_map(|finding| finding.brief.data.clone()))
    }

    /// The finding whose step comes next: the first that has a patch, or else the lead.
    /// A pool that is to be drained and deleted first needs room for its pods.
    pub fn acting(&self) -> &'r Finding {
        let as_grave = self.all().filter(|finding| finding.severity == self.lead().severity);
        let lacks_room =
            |finding: &&Finding| finding.rule == Rule::PodsUnschedulable && self.lead().rule == Rule::PoolDelete;
        let patched = as_grave.clone().find(|finding| finding.offer().is_some());
        patched.or(as_grave.clone().find(lacks_room)).unwrap_or(self.lead())
    }
}
