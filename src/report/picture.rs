//! Draws nodes and copies. The numbers stand beside each drawing in words, so that nothing rests on a glyph.

use std::collections::BTreeMap;

use crate::findings::{NodeMark, NodeRow, VolumeRow};
use crate::util::text::printable;

/// A longer run of one glyph is cut.
const LONGEST_RUN: u64 = 8;

/// One line of a picture.
pub struct Row {
    /// Padded, so that the rows line up.
    pub start: String,
    pub words: String,
    pub is_grave: bool,
}

/// Pools that fare alike share a row if there are more than `most`.
pub fn nodes(rows: &[&NodeRow], most: usize) -> Vec<Row> {
    let mut alike: Vec<Vec<&NodeRow>> = Vec::new();
    for row in rows {
        let fitting = alike.iter().take(most).position(|others| rows.len() > most && others[0].words == row.words);
        match fitting {
            Some(position) => alike[position].push(row),
            None => alike.push(vec![row]),
        }
    }
    let line = |rows: &Vec<&NodeRow>| {
        let mut marks: BTreeMap<NodeMark, u64> = BTreeMap::new();
        rows.iter()
            .flat_map(|row| &row.marks)
            .for_each(|(mark, count)| *marks.entry(*mark).or_default() += count.min(&(LONGEST_RUN + 1)));
        let (name, zones, words) = match (rows[0], rows.len() - 1) {
            (only, 0) => (only.name.clone(), only.zones.clone(), only.words.clone()),
            (first, more) => {
                (format!("{} and {more} more", first.name), String::new(), format!("each: {}", first.words))
            }
        };
        ([name, zones, glyphs(marks)], words, false)
    };
    aligned(alike.iter().take(most).map(line).collect(), alike.iter().skip(most).map(Vec::len).sum())
}

pub fn volumes(rows: &[&VolumeRow], most: usize) -> Vec<Row> {
    let line = |row: &&VolumeRow| {
        let after = row.copies_after.min(row.copies_now);
        let copies = glyphs([(NodeMark::Destroyed, row.copies_now - after), (NodeMark::Kept, after)]);
        let words = match row.outcome {
            "loses-redundancy" if after < row.copies_now => format!("{after} of {} copies left", row.copies_now),
            _ => row.outcome_in_words.clone(),
        };
        ([row.claim.clone(), row.size.clone().unwrap_or_default(), copies], words, row.is_grave)
    };
    aligned(rows.iter().take(most).map(line).collect(), rows.len().saturating_sub(most))
}

fn glyphs(marks: impl IntoIterator<Item = (NodeMark, u64)>) -> String {
    let run = |(mark, count): (NodeMark, u64)| {
        let (gap, glyph) = match mark {
            NodeMark::Destroyed => ("", "✕"),
            NodeMark::Disturbed => ("", "○"),
            NodeMark::Kept => ("", "●"),
            NodeMark::New => (" ", "+"),
        };
        format!("{gap}{}{}", glyph.repeat(count.min(LONGEST_RUN) as usize), if count > LONGEST_RUN { "…" } else { "" })
    };
    marks.into_iter().map(run).collect::<String>().trim().to_owned()
}

fn aligned(rows: Vec<([String; 3], String, bool)>, left_out: usize) -> Vec<Row> {
    let rows = Vec::from_iter(
        rows.into_iter()
            .map(|(cells, words, is_grave)| (cells.map(|cell| printable(&cell).into_owned()), words, is_grave)),
    );
    let widths =
        [0, 1, 2].map(|column| rows.iter().map(|(cells, ..)| cells[column].chars().count()).max().unwrap_or(0));
    let row = |(cells, words, is_grave): ([String; 3], String, bool)| {
        let filled = cells.iter().zip(widths).filter(|(_, width)| *width > 0);
        Row { start: filled.map(|(cell, width)| format!("{cell:<width$}  ")).collect(), words, is_grave }
    };
    let rest =
        (left_out > 0).then(|| Row { start: String::new(), words: format!("and {left_out} more"), is_grave: false });
    rows.into_iter().map(row).chain(rest).collect()
}
