//! Byte edits, and the files that they give.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::layout::newline;
use crate::terraform::hcl::{File, FileEncoding, FileText};

#[derive(Clone)]
pub struct Edit {
    pub file: Rc<FileText>,
    pub range: Range<usize>,
    pub text: String,
}

/// A file, and the text that its edits give it.
pub struct Rewrite {
    pub file: Rc<FileText>,
    pub text: String,
    /// The numbers of the lines that each stretch of edits takes, and of those that it gives.
    pub lines: Vec<(Range<usize>, Range<usize>)>,
}

/// What tells edits apart.
pub type EditKey = (PathBuf, usize, usize, String);

impl Edit {
    pub fn insert(file: &File, at: usize, text: String) -> Edit {
        Edit::replace(file, at..at, text)
    }

    pub fn replace(file: &File, range: Range<usize>, text: String) -> Edit {
        Edit { file: file.source.clone(), range, text }
    }

    /// Whole lines at `at`, which is a line's start or the file's end.
    pub fn insert_lines(file: &File, at: usize, lines: &[String]) -> Edit {
        let newline = newline(file);
        let text: String = lines.iter().map(|line| format!("{line}{newline}")).collect();
        Edit::insert(file, at, format!("{}{text}", if is_line_start(file, at) { "" } else { newline }))
    }

    /// A file called `name` in the folder of `beside`. None if there is one.
    pub fn new_file(beside: &File, name: &str, lines: &[String]) -> Option<Edit> {
        let path = Some(beside.path().with_file_name(name)).filter(|path| path.symlink_metadata().is_err())?;
        let text = lines.iter().flat_map(|line| [line, newline(beside)]).collect();
        Some(Edit::insert(&File::new_at(&path), 0, text))
    }

    /// Takes out an item of a block or collection, with its comma, and its lines if it has them to itself.
    pub fn remove(file: &File, item: Range<usize>) -> Edit {
        let (text, lines) = (file.text(), file.lines_around(&item));
        let (before, after) = (&text[lines.start..item.start], &text[item.end..lines.end]);
        let rest = after.trim_start_matches([' ', '\t']).strip_prefix(',');
        let range = match rest {
            _ if before.trim().is_empty() && rest.unwrap_or(after).trim().is_empty() => lines,
            Some(rest) => item.start..lines.end - rest.trim_start_matches(' ').len(),
            None => lines.start + before.trim_end().strip_suffix(',').map_or(before.len(), str::len)..item.end,
        };
        Edit::replace(file, range, String::new())
    }

    /// The lines that it changes. Whole lines that are put between others change none.
    pub fn touched_lines(&self) -> Range<usize> {
        let is_of_whole_lines =
            is_line_start(&self.file, self.range.start) && is_line_start(&self.file, self.range.end);
        match is_of_whole_lines && (self.text.is_empty() || self.text.ends_with('\n')) {
            true => self.range.clone(),
            false => self.file.lines_around(&self.range),
        }
    }

    pub fn key(&self) -> EditKey {
        (self.file.path().to_owned(), self.range.start, self.range.end, self.text.clone())
    }
}

fn is_line_start(file: &FileText, offset: usize) -> bool {
    offset == 0 || file.text()[..offset].ends_with('\n')
}

impl Rewrite {
    pub fn path(&self) -> &Path {
        self.file.path()
    }

    pub fn is_new(&self) -> bool {
        self.file.encoding == FileEncoding::NewFile
    }

    /// The file as it was read.
    pub fn old(&self) -> String {
        self.as_saved(self.file.text())
    }

    pub fn new_text(&self) -> String {
        self.as_saved(&self.text)
    }

    fn as_saved(&self, text: &str) -> String {
        let prefix = if let FileEncoding::Utf8(prefix) = self.file.encoding { prefix } else { "" };
        format!("{prefix}{text}")
    }
}

/// `text`, which starts at `base` of its file, with `edits` made in it.
pub fn edited<'e>(text: &str, base: usize, edits: impl IntoIterator<Item = &'e Edit>) -> String {
    let mut edits: Vec<&Edit> = edits.into_iter().collect();
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    let (mut result, mut done) = (String::new(), 0);
    for edit in edits {
        result.extend([&text[done..edit.range.start - base], &edit.text]);
        done = edit.range.end - base;
    }
    result + &text[done..]
}

/// `edits` must not overlap.
pub fn apply(edits: &[Edit]) -> Vec<Rewrite> {
    let mut by_file: BTreeMap<&Path, Vec<&Edit>> = BTreeMap::new();
    edits.iter().for_each(|edit| by_file.entry(edit.file.path()).or_default().push(edit));
    by_file.into_values().map(rewrite).collect()
}

fn rewrite(mut edits: Vec<&Edit>) -> Rewrite {
    let first = edits[0];
    let (file, old) = (first.file.clone(), first.file.text());
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    let mut stretches: Vec<(Range<usize>, Vec<&Edit>)> = Vec::new();
    for edit in edits {
        let touched = edit.touched_lines();
        match stretches.last_mut().filter(|(range, _)| touched.start < range.end) {
            Some((range, own)) => {
                range.end = range.end.max(touched.end);
                own.push(edit);
            }
            None => stretches.push((touched, vec![edit])),
        }
    }
    let count = |text: &str| text.split_inclusive('\n').count();
    let mut rewrite = Rewrite { file, text: String::new(), lines: Vec::new() };
    let mut done = 0;
    for (range, edits) in stretches {
        let (kept, new) = (&old[done..range.start], edited(&old[range.clone()], range.start, edits));
        let (from, to) = rewrite.lines.last().map_or((0, 0), |(from, to)| (from.end, to.end));
        let (from, to) = (from + count(kept), to + count(kept));
        rewrite.lines.push((from..from + count(&old[range.clone()]), to..to + count(&new)));
        rewrite.text.extend([kept, &new]);
        done = range.end;
    }
    rewrite.text += &old[done..];
    rewrite
}
