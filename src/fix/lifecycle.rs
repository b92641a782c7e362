//! Edits a block's own `ignore_changes`. A block may have only one `lifecycle`.

use std::rc::Rc;

use hcl_edit::Span as _;
use hcl_edit::expr::{Array, Expression, TraversalOperator};
use hcl_edit::structure::{Block, Structure};

use super::edit::{self, Edit};
use super::layout;
use super::verifier::PatchVerifier;
use super::{Patch, PatchError, address_of};
use crate::terraform::hcl::{Evaluation, File, FoundBlock};
use crate::terraform::plan::{Address, Change, Path, Resource, Step};

const ARGUMENT: &str = "ignore_changes";

pub fn patch(verifier: &PatchVerifier<'_>, resource: &Resource, changes: &[Change]) -> Result<Rc<Patch>, PatchError> {
    let (address, settings) = (address_of(resource)?, verifier.settings(resource, changes)?);
    let lifecycle = Lifecycle::of(verifier.evaluation, &address)?;
    verifier.writable(&lifecycle.block.file)?;
    // Terraform would not have planned what is ignored.
    if changes.iter().any(|change| lifecycle.ignores(&change.path)) {
        return Err(PatchError::Stale(lifecycle.block.file.path().to_owned()));
    }
    let edit = lifecycle.add(verifier.ignored.get(&address.block()).map_or(&[], Vec::as_slice))?;
    let also_reaches = || verifier.sharing_block(&address, |other| verifier.ignoring.contains(other));
    verifier.finish_with(vec![edit].into(), resource, &settings, also_reaches)
}

/// Whether the resource's block has `path` in `ignore_changes`. None where the block is not at hand.
pub fn is_ignored(evaluation: &Evaluation, resource: &Resource, path: &Path) -> Option<bool> {
    Some(Lifecycle::of(evaluation, &address_of(resource).ok()?).ok()?.ignores(path))
}

pub struct Lifecycle {
    pub block: FoundBlock,
}

impl Lifecycle {
    pub fn of(evaluation: &Evaluation, address: &Address) -> Result<Lifecycle, PatchError> {
        let module_instance = evaluation.module_instance(&address.modules).ok_or(PatchError::NoSource)?;
        let block = match module_instance.module.declaration(&address.labels()) {
            [] => return Err(PatchError::NoSource),
            [only] => only.clone(),
            [.., last] => return Err(PatchError::Unwritable(last.file.path().to_owned())),
        };
        Ok(Lifecycle { block })
    }

    fn ignored(&self) -> Option<&Expression> {
        let mut lifecycles = self.block.item().body.get_blocks("lifecycle");
        Some(&lifecycles.find_map(|own| own.body.get_attribute(ARGUMENT))?.value)
    }

    fn list(&self) -> Result<Option<&Array>, PatchError> {
        self.ignored().map(|ignored| ignored.as_array().ok_or(PatchError::IgnoresAll)).transpose()
    }

    pub fn ignores(&self, path: &Path) -> bool {
        self.list().map_or(true, |list| list.into_iter().flatten().any(|entry| covers(entry, path)))
    }

    /// Each edit replaces a bracket, so that two different ones are seen to conflict.
    pub fn add(&self, paths: &[Path]) -> Result<Edit, PatchError> {
        let (file, block) = (&self.block.file, self.block.item());
        let names: Vec<String> = paths.iter().filter(|path| !self.ignores(path)).map(Path::hcl).collect();
        let step = indent_step(file, block);
        let value = format!("= [{}]", names.join(", "));
        match (self.list()?, block.body.get_blocks("lifecycle").next()) {
            (Some(list), _) => extend(file, list, &names),
            (None, Some(lifecycle)) => append(file, lifecycle, step, &aligned(file, lifecycle, &value)),
            (None, None) => {
                let lines =
                    [String::new(), "lifecycle {".to_owned(), format!("{step}{ARGUMENT} {value}"), "}".to_owned()];
                append(file, block, step, &lines)
            }
        }
        .ok_or(PatchError::NoSource)
    }

    /// None if it is not ignored. An entry for more than `path` stays, since the rest may be why it is there.
    pub fn remove(&self, path: &Path) -> Result<Option<Edit>, PatchError> {
        let mut entries = self.list()?.into_iter().flatten().filter(|entry| covers(entry, path));
        match (entries.next(), entries.next()) {
            (None, _) => Ok(None),
            (Some(entry), None) if path_of(entry).as_ref() == Some(path) => {
                Ok(entry.span().map(|range| Edit::remove(&self.block.file, range)))
            }
            _ => Err(PatchError::IgnoresAll),
        }
    }
}

fn covers(entry: &Expression, path: &Path) -> bool {
    path_of(entry).is_some_and(|own| path.starts_with(&own))
}

fn path_of(entry: &Expression) -> Option<Path> {
    let step = |operator: &TraversalOperator| match operator {
        TraversalOperator::GetAttr(name) => Some(Step::Key(name.to_string())),
        TraversalOperator::Index(Expression::String(key)) => Some(Step::Key(key.to_string())),
        TraversalOperator::Index(Expression::Number(index)) => Some(Step::Index(index.as_u64()?.try_into().ok()?)),
        TraversalOperator::LegacyIndex(index) => Some(Step::Index((*index.value()).try_into().ok()?)),
        _ => None,
    };
    match entry {
        Expression::Variable(name) => Some(Path::key(name)),
        // Terraform still reads the quoted form of its early versions.
        Expression::String(quoted) => path_of(&hcl_edit::parser::parse_expr(quoted).ok()?),
        Expression::Traversal(traversal) => {
            let steps: Option<Vec<Step>> = traversal.operators.iter().map(|operator| step(operator)).collect();
            Some(Path::key(traversal.expr.as_variable()?).join(&Path(steps?)))
        }
        _ => None,
    }
}

fn extend(file: &File, list: &Array, names: &[String]) -> Option<Edit> {
    let range = list.span()?;
    let (first, last) =
        (list.iter().next().and_then(|item| item.span()), list.iter().last().and_then(|item| item.span()));
    let inner = match first.zip(last) {
        // At the top, where no comma is missing and no comment is parted from its entry.
        Some((first, _)) if layout::starts_line(file, first.start) => {
            let lines: Vec<String> =
                names.iter().map(|name| format!("{}{name},", layout::indent(file, first.start))).collect();
            let (opening, own) =
                (file.lines_around(&(range.start..range.start)), file.lines_around(&(first.start..first.start)));
            let may_open_comment = file.text()[range.start..opening.end].contains("/*");
            Edit::insert_lines(file, if may_open_comment { own.start } else { opening.end }, &lines)
        }
        Some((_, last)) => Edit::insert(file, last.end, format!(", {}", names.join(", "))),
        None => Edit::insert(file, range.start + 1, names.join(", ")),
    };
    let text = edit::edited(&file.text()[range.clone()], range.start, [&inner]);
    Some(Edit::replace(file, range, text))
}

/// One level of the file's indentation.
pub(super) fn indent_step<'f>(file: &'f File, block: &Block) -> &'f str {
    let first =
        block.body.iter().next().and_then(Structure::span).filter(|first| layout::starts_line(file, first.start));
    first.map(|first| layout::indent(file, first.start)).filter(|step| !step.is_empty()).unwrap_or("  ")
}

/// The argument's lines, as `terraform fmt` would leave them at the end of `block`.
fn aligned(file: &File, block: &Block, value: &str) -> Vec<String> {
    let column = |last: &Structure| {
        let text = &file.text()[last.as_attribute()?.span()?];
        text.find('=').filter(|column| *column > ARGUMENT.len() && !text.contains('\n'))
    };
    match block.body.iter().last().map(column) {
        Some(Some(column)) => vec![format!("{ARGUMENT:column$}{value}")],
        Some(None) => vec![String::new(), format!("{ARGUMENT} {value}")],
        None => vec![format!("{ARGUMENT} {value}")],
    }
}

/// Puts `lines` at the end of `block`. One that is on a single line is opened up for that.
pub(super) fn append(file: &File, block: &Block, step: &str, lines: &[String]) -> Option<Edit> {
    let (whole, text, newline) = (block.span()?, file.text(), layout::newline(file));
    let (brace, indent) = (whole.end - 1, layout::indent(file, whole.start));
    let indented =
        |line: &str| if line.is_empty() { newline.to_owned() } else { format!("{indent}{step}{line}{newline}") };
    let added: String = lines.iter().map(|line| indented(line)).collect();
    if layout::starts_line(file, brace) {
        let start = file.lines_around(&(brace..brace)).start;
        return Some(Edit::replace(file, start..whole.end, added + &text[start..whole.end]));
    }
    let header_end = block.labels.last().map_or(block.ident.span(), |label| label.span())?.end;
    let opening = header_end + text[header_end..].find('{')? + 1;
    let present =
        Some(text[opening..brace].trim()).filter(|present| !present.is_empty()).map(indented).unwrap_or_default();
    Some(Edit::replace(file, opening..whole.end, format!("{newline}{present}{added}{indent}}}")))
}
