//! The part of a file that stands for one pool, or for the pools of one edit, and its copy.

use std::ops::Range;
use std::rc::Rc;

use hcl_edit::Span as _;

use super::Copied;
use super::edit::{self, Edit};
use super::layout;
use crate::terraform::hcl::{File, PlaceRole, TracePlace, Traced, WrittenForm};
use crate::terraform::plan::{Address, Key};

#[derive(Clone)]
pub struct CopyTarget {
    pub file: Rc<File>,
    pub range: Range<usize>,
    form: TargetSyntax,
}

#[derive(Clone)]
enum TargetSyntax {
    /// A resource or a module call, with the range of its name.
    Block(Range<usize>),
    /// An entry of a map, with the range of its key.
    Entry(Range<usize>),
    /// An element of a list, with the end of the list's last one.
    Element(usize),
}

impl CopyTarget {
    /// The targets that `value` passes through on its way to `address`, the smallest first.
    pub fn around(value: &Traced, address: &Address) -> Vec<CopyTarget> {
        let keys: Vec<&Key> = address.levels().filter_map(|(_, instance)| instance.key.as_ref()).collect();
        let places: Vec<&TracePlace> = value.places().collect();
        let target = |place: &&TracePlace| match place.role {
            PlaceRole::Entry => CopyTarget::entry(place, &keys),
            PlaceRole::Element(_) if !keys.is_empty() => CopyTarget::element(place, &places),
            PlaceRole::Setting | PlaceRole::Argument | PlaceRole::Block => CopyTarget::block_around(place),
            _ => None,
        };
        let mut targets: Vec<CopyTarget> = places.iter().filter_map(target).collect();
        targets.extend(value.operands.iter().flat_map(|operand| CopyTarget::around(operand, address)));
        targets.sort_by_key(|target| matches!(target.form, TargetSyntax::Block(_)));
        crate::util::grouping::distinct_by(targets, |target| (target.file.path().to_owned(), target.range.clone()))
    }

    /// Only an entry whose key is part of the pool's address can stand for it.
    fn entry(place: &TracePlace, keys: &[&Key]) -> Option<CopyTarget> {
        let is_in_address = keys.iter().any(|key| matches!(key, Key::Name(key) if key.contains(&*place.name)));
        let quotes = 2 * usize::from(place.file.text()[place.range.clone()].starts_with('"'));
        let key = place.range.start..place.range.start + place.name.len() + quotes;
        let has_no_escapes = place.file.text().get(key.clone())?.trim_matches('"') == &*place.name;
        let target =
            CopyTarget { file: place.file.clone(), range: place.range.clone(), form: TargetSyntax::Entry(key) };
        (is_in_address && has_no_escapes && !place.name.is_empty()).then_some(target)
    }

    /// Its copy goes last in the list, where it shifts no index.
    fn element(place: &TracePlace, trail: &[&TracePlace]) -> Option<CopyTarget> {
        place.value.as_ref().filter(|value| !place.is_whole && value.form == WrittenForm::ObjectOrCall)?;
        let list_end = |outer: &&TracePlace| match outer.value.as_ref()?.form {
            WrittenForm::List { end_of_last } if outer.holds(place) => end_of_last,
            _ => None,
        };
        let end = trail.iter().find_map(list_end).unwrap_or(place.range.end);
        Some(CopyTarget { file: place.file.clone(), range: place.range.clone(), form: TargetSyntax::Element(end) })
    }

    fn block_around(place: &TracePlace) -> Option<CopyTarget> {
        let block =
            place.file.body.blocks().find(|block| block.span().is_some_and(|all| all.contains(&place.range.start)))?;
        Some(CopyTarget {
            file: place.file.clone(),
            range: block.span()?,
            form: TargetSyntax::Block(block.labels.last()?.span()?),
        })
    }

    pub fn kind(&self) -> Copied {
        match self.form {
            TargetSyntax::Block(_) if self.file.text()[self.range.clone()].starts_with("module") => Copied::ModuleCall,
            TargetSyntax::Block(_) => Copied::Resource,
            TargetSyntax::Entry(_) => Copied::MapEntry,
            TargetSyntax::Element(_) => Copied::ListElement,
        }
    }

    pub fn holds(&self, place: &TracePlace) -> bool {
        place.is_within(&self.file, &self.range)
    }

    /// The edit that ends the name with `suffix`, if the target writes the name or a part of it.
    pub fn renaming(&self, name: &Traced, suffix: &str) -> Option<Edit> {
        let Some(place) = name.places().find(|place| place.is_whole && self.holds(place)) else {
            return name.operands.iter().find_map(|operand| self.renaming(operand, suffix));
        };
        let (value, file) = (place.value.as_ref()?, &self.file);
        let range = value.range.clone();
        Some(match value.form {
            WrittenForm::Quoted => Edit::insert(file, range.end - 1, suffix.to_owned()),
            _ => Edit::replace(file, range.clone(), format!("\"${{{}}}{suffix}\"", &file.text()[range])),
        })
    }

    /// Puts a copy after the target, under a label that ends in `joiner` and `version`, with `edits` made in it.
    pub fn copy(&self, joiner: &str, version: &str, edits: &[Edit]) -> Edit {
        let (file, text) = (&self.file, self.file.text());
        let extended = |label: &Range<usize>, joiner: &str| {
            let end = label.end - usize::from(text[label.clone()].ends_with('"'));
            Edit::insert(file, end, format!("{joiner}{version}"))
        };
        let label = match &self.form {
            TargetSyntax::Block(label) => Some(extended(label, "_")),
            TargetSyntax::Entry(key) => Some(extended(key, joiner)),
            TargetSyntax::Element(_) => None,
        };
        let copy = edit::edited(&text[self.range.clone()], self.range.start, label.iter().chain(edits));
        let lines = file.lines_around(&self.range);
        let (indent, rest) = (layout::indent(file, self.range.start), text[self.range.end..lines.end].trim());
        let has_own_lines = layout::starts_line(file, self.range.start);
        let gap = if has_own_lines { format!("{}{indent}", layout::newline(file)) } else { " ".to_owned() };
        match self.form {
            TargetSyntax::Block(_) => Edit::insert_lines(file, lines.end, &[String::new(), format!("{indent}{copy}")]),
            TargetSyntax::Entry(_) if has_own_lines && (rest.is_empty() || rest == "," || rest.starts_with('#')) => {
                Edit::insert_lines(file, lines.end, &[format!("{indent}{copy}{}", if rest == "," { rest } else { "" })])
            }
            TargetSyntax::Entry(_) => Edit::insert(file, self.range.end, format!(",{gap}{copy}")),
            TargetSyntax::Element(last_end) => Edit::insert(file, last_end, format!(",{gap}{copy}")),
        }
    }
}
