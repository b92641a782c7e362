//! A resource's planned values as the lines of a block. A plan does not say which of them may be written, or which
//! are blocks, so the resource's own block is the pattern.

use hcl_edit::structure::{Block, Body};

use super::PatchError;
use crate::terraform::hcl::{self, Evaluation, PlaceRole, Traced};
use crate::terraform::plan::{Path, Resource, Step, Value};
use crate::util::grouping::distinct;
use crate::util::text;

/// A longer collection gets a line for each item.
const LONGEST_VALUE: usize = 80;

pub struct PlannedBlock<'a> {
    pub evaluation: &'a Evaluation,
    pub resource: &'a Resource,
    pub settings: Traced,
    /// In the place of planned values. Null leaves one out.
    pub overrides: Vec<(Path, Value)>,
    /// These keep their present value, since the next one is not known yet.
    pub following: &'a [Path],
}

impl PlannedBlock<'_> {
    pub fn lines(&self, pattern: &Block) -> Result<Vec<String>, PatchError> {
        self.body(&[&pattern.body], &Path::default())
    }

    fn body(&self, patterns: &[&Body], path: &Path) -> Result<Vec<String>, PatchError> {
        let is_for_provider = |name: &&str| !path.0.is_empty() || !hcl::META.contains(name);
        let child = |name: &str| path.child(Step::Key(name.to_owned()));
        let (mut short, mut parts) = (Vec::new(), Vec::new());
        let arguments = patterns.iter().flat_map(|body| body.attributes()).map(|argument| argument.key.as_str());
        for name in distinct(arguments.filter(is_for_provider)) {
            match self.argument(&child(name))?.as_slice() {
                [] => {}
                [only] => short.push((name.to_owned(), only.clone())),
                [first, rest @ ..] => parts.push([&[format!("{name} = {first}")], rest].concat()),
            }
        }
        let blocks = Vec::from_iter(patterns.iter().flat_map(|body| body.blocks()));
        for name in distinct(blocks.iter().map(|block| hcl::name_of(block)).filter(is_for_provider)) {
            let patterns = Vec::from_iter(
                blocks.iter().filter(|block| hcl::name_of(block) == name).filter_map(|block| content(block)),
            );
            for own in self.instances(&child(name)) {
                parts.push(block_lines(name, self.body(&patterns, &own)?));
            }
        }
        parts.splice(..0, Some(aligned(short)).filter(|lines| !lines.is_empty()));
        Ok(parts.join(&String::new()))
    }

    /// The path of each block that the configuration makes there.
    fn instances(&self, path: &Path) -> Vec<Path> {
        let is_unwritten = self.written(path).values().is_some_and(|blocks| blocks.is_empty());
        match self.resource.after.at(path).exposed() {
            Value::List(blocks) if !is_unwritten => {
                (0..blocks.len()).map(|index| path.child(Step::Index(index))).collect()
            }
            Value::Map(_) if !is_unwritten => vec![path.clone()],
            _ => Vec::new(),
        }
    }

    fn written(&self, path: &Path) -> Traced {
        self.settings.at(path, &self.resource.after)
    }

    /// No line for an argument that is left out.
    fn argument(&self, path: &Path) -> Result<Vec<String>, PatchError> {
        let (written, planned) = (self.written(path), self.resource.after.at(path));
        // An argument that cannot be evaluated may be null, and the plan then has the provider's own value.
        let may_be_unset = written.is_unknown() && path.0.len() == 1;
        let value = match self.overrides.iter().find(|(own, _)| own == path) {
            Some((_, value)) => value,
            None if written.is_unset() || may_be_unset && planned.is_empty() => &Value::Null,
            // The plan leaves out a write-only value.
            None if *planned == Value::Null && written.text().is_some_and(|text| !text.is_empty()) => {
                return Err(PatchError::Secret);
            }
            None if !planned.holds_unknown() => planned,
            None if may_be_unset && !self.following.iter().any(|own| own.overlaps(path)) => &Value::Null,
            None => self.resource.before.at(path),
        };
        match value {
            _ if *value.exposed() == Value::Null => Ok(Vec::new()),
            _ if value.holds_sensitive() => self.reference(&written).map(|name| vec![name]).ok_or(PatchError::Secret),
            _ => Ok(literal(value).iter().map(|line| text::without_templates(line)).collect()),
        }
    }

    /// A secret is handed on as the root hands it to the pool, if that is by a plain name.
    fn reference(&self, written: &Traced) -> Option<String> {
        let root = self.evaluation.module_instance(&[])?;
        let handed_on = written.places().filter(|place| {
            place.is_whole && matches!(place.role, PlaceRole::Setting | PlaceRole::Argument | PlaceRole::Entry)
        });
        let place =
            handed_on.filter(|place| root.module.files.iter().any(|file| file.path() == place.file.path())).last()?;
        let name = &place.file.text()[place.value.as_ref()?.range.clone()];
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
        (is_plain && ["var.", "local.", "data."].iter().any(|start| name.starts_with(start))).then(|| name.to_owned())
    }
}

fn content(block: &Block) -> Option<&Body> {
    if block.has_ident("dynamic") { Some(&block.body.get_blocks("content").next()?.body) } else { Some(&block.body) }
}

fn literal(value: &Value) -> Vec<String> {
    let whole = value.to_string();
    let (open, items, close) = match value {
        _ if whole.len() <= LONGEST_VALUE => return vec![whole],
        Value::List(items) => ("[", items.iter().map(|item| format!("{item},")).collect(), "]"),
        Value::Map(map) => {
            ("{", aligned(map.iter().map(|(key, item)| (text::quoted(key), item.to_string())).collect()), "}")
        }
        _ => return vec![whole],
    };
    enclosed(open, items, close)
}

/// The body between braces, indented as `terraform fmt` would.
pub(super) fn block_lines(header: &str, body: Vec<String>) -> Vec<String> {
    enclosed(&format!("{header} {{"), body, "}")
}

fn enclosed(open: &str, body: Vec<String>, close: &str) -> Vec<String> {
    let indented = body.into_iter().map(|line| if line.is_empty() { line } else { format!("  {line}") });
    [open.to_owned()].into_iter().chain(indented).chain([close.to_owned()]).collect()
}

/// As `terraform fmt` lines them up.
pub fn aligned(arguments: Vec<(String, String)>) -> Vec<String> {
    let width = arguments.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    arguments.iter().map(|(name, value)| format!("{name:width$} = {value}")).collect()
}
