//! A rewritten file as a unified diff.

use std::ops::Range;
use std::path::PathBuf;

use similar::udiff::UnifiedHunkHeader;
use similar::{Algorithm, DiffOp, capture_diff, group_diff_ops};

use super::edit::Rewrite;
use super::redactor::{Showable, bare};

pub const CONTEXT: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FileDiff {
    pub file: PathBuf,
    pub is_new: bool,
    /// With the file's own line ends.
    pub hunks: String,
}

/// It has as much context as can be shown. `patch` misplaces a hunk whose two sides differ in that.
pub fn of(rewrite: &Rewrite, showable: &Showable) -> FileDiff {
    let (old, new) = (rewrite.old(), rewrite.new_text());
    let [old, new] = [&old, &new].map(|text| text.split_inclusive('\n').collect::<Vec<&str>>());
    let steps = steps(rewrite, &old, &new);
    let lines = |hunk: &[DiffOp]| hunk.iter().flat_map(|step| step.iter_changes(&old, &new)).collect::<Vec<_>>();
    let is_showable = |hunks: &Vec<Vec<DiffOp>>| {
        hunks.iter().flat_map(|hunk| lines(hunk)).all(|line| showable.contains(bare(line.value())))
    };
    let mut widest_first = (1..=CONTEXT).rev().map(|context| group_diff_ops(steps.clone(), context));
    let mut hunks = String::new();
    for hunk in widest_first.find(is_showable).unwrap_or_else(|| group_diff_ops(steps.clone(), 0)) {
        hunks += &format!("{}\n", UnifiedHunkHeader::new(&hunk));
        for line in lines(&hunk) {
            let end = if line.value().ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
            hunks += &format!("{}{}{end}", line.tag(), line.value());
        }
    }
    FileDiff { file: rewrite.path().to_owned(), is_new: rewrite.is_new(), hunks }
}

/// Only the edited lines are compared. The shortest diff of a whole file would take a block's copy
/// for the original, and read as if that were renamed.
fn steps(rewrite: &Rewrite, old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let (mut steps, mut done) = (Vec::<DiffOp>::new(), (0, 0));
    let end: [(Range<usize>, Range<usize>); 1] = [(old.len()..old.len(), new.len()..new.len())];
    for (from, to) in rewrite.lines.iter().chain(&end) {
        let between = DiffOp::Equal { old_index: done.0, new_index: done.1, len: from.start - done.0 };
        for step in [between].into_iter().chain(capture_diff(Algorithm::Myers, old, from.clone(), new, to.clone())) {
            match (steps.last_mut(), step) {
                _ if step.old_range().is_empty() && step.new_range().is_empty() => {}
                (Some(DiffOp::Equal { len, .. }), DiffOp::Equal { len: more, .. }) => *len += more,
                _ => steps.push(step),
            }
        }
        done = (from.end, to.end);
    }
    steps
}
