//! The parsed `.tf` files of one module folder.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use hcl_edit::structure::{Attribute, Block, Body};

use super::expressions::Expressions;
use crate::input::{self, InputError};
use crate::span::Lines;

/// The limit that hcl-edit enforces.
const NESTING: usize = 64;

#[derive(Debug, thiserror::Error)]
pub enum PastLimit {
    #[error(transparent)]
    Size(InputError),
    #[error("is over the nesting limit of {NESTING} levels")]
    Nesting,
}

/// Something in a file, with that file.
pub struct Found<'m, T> {
    pub lines: &'m Lines,
    pub item: &'m T,
}

impl<T> Clone for Found<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Found<'_, T> {}

struct File {
    lines: Lines,
    body: Body,
    is_override: bool,
}

#[derive(Default)]
pub struct Module {
    files: Vec<File>,
    /// The file and position of each top-level block, by its type and labels.
    blocks: HashMap<Vec<String>, Vec<(usize, usize)>>,
    /// An override file that cannot be parsed may redefine anything.
    has_unread_override: bool,
    pub expressions: Expressions,
}

pub fn source_files(folder: &Path) -> Vec<PathBuf> {
    let is_source = |name: &str| {
        !name.starts_with('.') && [".tf", ".tofu", ".tf.json", ".tofu.json"].iter().any(|ending| name.ends_with(ending))
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> = entries
        .filter(|entry| is_source(&entry.file_name().to_string_lossy()))
        .map(|entry| entry.path())
        .filter(|path| path.is_file())
        .collect();
    files.sort();
    files
}

impl Module {
    /// Passes over files that cannot be parsed. The error names a file that is past a limit.
    pub fn read(folder: &Path) -> Result<Module, (PathBuf, PastLimit)> {
        let mut module = Module::default();
        for path in source_files(folder) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let stem = name.split(".t").next().unwrap_or_default();
            let is_override = stem == "override" || stem.ends_with("_override");
            match parse(&path, is_override).map_err(|cause| (path.clone(), cause))? {
                Some(file) => module.add(file),
                None => module.has_unread_override |= is_override,
            }
        }
        Ok(module)
    }

    fn add(&mut self, file: File) {
        for (position, block) in
            file.body.iter().enumerate().filter_map(|(position, item)| Some((position, item.as_block()?)))
        {
            let key = [block.ident.as_str()]
                .into_iter()
                .chain(block.labels.iter().map(|label| label.as_str()))
                .map(str::to_owned);
            self.blocks.entry(key.collect()).or_default().push((self.files.len(), position));
        }
        self.files.push(file);
    }

    fn all(&self, key: &[&str]) -> impl Iterator<Item = (&File, Found<'_, Block>)> {
        let key: Vec<String> = key.iter().map(|part| (*part).to_owned()).collect();
        self.blocks.get(&key).into_iter().flatten().filter_map(|(file, position)| {
            let file = &self.files[*file];
            Some((file, Found { lines: &file.lines, item: file.body.get(*position)?.as_block()? }))
        })
    }

    pub fn declares(&self, key: &[&str]) -> bool {
        self.all(key).next().is_some()
    }

    /// The block that decides `name` in the object that `key` declares: its last override, or else
    /// the original. None if the object is declared twice, when either line could be the wrong one.
    pub fn block(&self, key: &[&str], name: &str) -> Option<Found<'_, Block>> {
        let (overrides, originals): (Vec<_>, Vec<_>) = self.all(key).partition(|(file, _)| file.is_override);
        let ([(_, original)], false) = (originals.as_slice(), self.has_unread_override) else { return None };
        let sets_it = |block: &Found<'_, Block>| {
            let body = &block.item.body;
            body.has_attribute(name)
                || body.has_blocks(name)
                || body.get_blocks("dynamic").any(|dynamic| dynamic.has_exact_labels(&[name]))
        };
        Some(overrides.into_iter().map(|(_, block)| block).rfind(sets_it).unwrap_or(*original))
    }

    pub fn attribute(&self, key: &[&str], name: &str) -> Option<Found<'_, Attribute>> {
        let block = self.block(key, name)?;
        Some(Found { lines: block.lines, item: block.item.body.get_attribute(name)? })
    }

    pub fn local(&self, name: &str) -> Option<&Attribute> {
        self.all(&["locals"]).filter_map(|(_, block)| block.item.body.get_attribute(name)).last()
    }
}

fn parse(path: &Path, is_override: bool) -> Result<Option<File>, PastLimit> {
    if path.extension().is_some_and(|ending| ending == "json") {
        return Ok(None);
    }
    let text = match input::read_text(path, input::SOURCE) {
        Ok(text) => text,
        Err(error @ InputError::TooLarge(_)) => return Err(PastLimit::Size(error)),
        Err(_) => return Ok(None),
    };
    match hcl_edit::parser::parse_body(&text) {
        Ok(body) => Ok(Some(File { lines: Lines::new(path, text), body, is_override })),
        // hcl-edit tells this from a syntax error only in words. A test holds it to them.
        Err(error) if error.message().contains("nesting depth") => Err(PastLimit::Nesting),
        Err(_) => Ok(None),
    }
}
