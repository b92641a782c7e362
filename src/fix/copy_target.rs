//! The part of a file that stands for one pool, or for the pools of one edit, and its copy.

use std::ops::Range;
use std::rc::Rc;

use hcl_edit::Span as _;

use super::Copied;
use super::edit::{self, Edit};
use super::layout;
use crate::terraform::hcl::{File, StepRole, TraceStep, Traced, WrittenForm};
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
    /// The units that `value` passes through on its way to `address`, the smallest first.
    pub fn around(value: &Traced, address: &Address) -> Vec<CopyTarget> {
        let keys: Vec<&Key> = address.levels().filter_map(|(_, instance)| instance.key.as_ref()).collect();
        let hops: Vec<&TraceStep> = value.hops().collect();
        let target = |hop: &&TraceStep| match hop.role {
            StepRole::Entry => CopyTarget::entry(hop, &keys),
            StepRole::Element(_) if !keys.is_empty() => CopyTarget::element(hop, &hops),
            StepRole::Setting | StepRole::Argument | StepRole::Block => CopyTarget::block_around(hop),
            _ => None,
        };
        let mut targets: Vec<CopyTarget> = hops.iter().filter_map(target).collect();
        targets.extend(value.operands.iter().flat_map(|operand| CopyTarget::around(operand, address)));
        targets.sort_by_key(|target| matches!(target.form, TargetSyntax::Block(_)));
        crate::util::grouping::distinct_by(targets, |target| (target.file.path().to_owned(), target.range.clone()))
    }

    /// Only an entry whose key is part of the pool's address can stand for it.
    fn entry(hop: &TraceStep, keys: &[&Key]) -> Option<CopyTarget> {
        let is_in_address = keys.iter().any(|key| matches!(key, Key::Name(key) if key.contains(&*hop.name)));
        let quotes = 2 * usize::from(hop.file.text()[hop.range.clone()].starts_with('"'));
        let key = hop.range.start..hop.range.start + hop.name.len() + quotes;
        let has_no_escapes = hop.file.text().get(key.clone())?.trim_matches('"') == &*hop.name;
        let target = CopyTarget { file: hop.file.clone(), range: hop.range.clone(), form: TargetSyntax::Entry(key) };
        (is_in_address && has_no_escapes && !hop.name.is_empty()).then_some(target)
    }

    /// Its copy goes last in the list, where it shifts no index.
    fn element(hop: &TraceStep, trail: &[&TraceStep]) -> Option<CopyTarget> {
        hop.value.as_ref().filter(|value| !hop.is_whole && value.form == WrittenForm::ObjectOrCall)?;
        let list_end = |outer: &&TraceStep| match outer.value.as_ref()?.form {
            WrittenForm::List { end_of_last } if outer.holds(hop) => end_of_last,
            _ => None,
        };
        let end = trail.iter().find_map(list_end).unwrap_or(hop.range.end);
        Some(CopyTarget { file: hop.file.clone(), range: hop.range.clone(), form: TargetSyntax::Element(end) })
    }

    fn block_around(hop: &TraceStep) -> Option<CopyTarget> {
        let block =
            hop.file.body.blocks().find(|block| block.span().is_some_and(|all| all.contains(&hop.range.start)))?;
        Some(CopyTarget {
            file: hop.file.clone(),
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

    pub fn holds(&self, hop: &TraceStep) -> bool {
        hop.is_within(&self.file, &self.range)
    }

    /// The edit that ends the name with `suffix`, if the unit writes the name or a part of it.
    pub fn renaming(&self, name: &Traced, suffix: &str) -> Option<Edit> {
        let Some(hop) = name.hops().find(|hop| hop.is_whole && self.holds(hop)) else {
            return name.operands.iter().find_map(|operand| self.renaming(operand, suffix));
        };
        let (value, file) = (hop.value.as_ref()?, &self.file);
        let range = value.range.clone();
        Some(match value.form {
            WrittenForm::Quoted => Edit::insert(file, range.end - 1, suffix.to_owned()),
            _ => Edit::replace(file, range.clone(), format!("\"${{{}}}{suffix}\"", &file.text()[range])),
        })
    }

    /// Puts a copy after the unit, under a label that ends in `joiner` and `version`, with `renaming` made in it.
    pub fn copy(&self, joiner: &str, version: &str, renaming: Option<Edit>) -> Edit {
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
        let copy = edit::edited(&text[self.range.clone()], self.range.start, label.iter().chain(&renaming));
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
