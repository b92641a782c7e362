//! The parsed `.tf` files of one module folder.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use hcl_edit::structure::{Attribute, Block};

use super::file::{self, File};
use crate::terraform::plan::Maker;

/// Something in a file, with that file.
pub struct Found<T: 'static> {
    pub file: &'static File,
    pub item: &'static T,
}

impl<T> Clone for Found<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Found<T> {}

#[derive(Default)]
pub struct ParsedModule {
    pub files: Vec<&'static File>,
    /// Each top-level block, by its type and labels.
    blocks: HashMap<Vec<&'static str>, Vec<Found<Block>>>,
    locals: HashMap<&'static str, Found<Attribute>>,
    /// An override file that cannot be parsed may redefine anything.
    pub has_unread_override: bool,
}

/// The files of `folder` whose names pass `is_wanted`, sorted.
pub fn files_in(folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> = entries
        .filter(|entry| is_wanted(&entry.file_name().to_string_lossy()))
        .map(|entry| entry.path())
        .filter(|path| path.is_file())
        .collect();
    files.sort();
    files
}

/// Of `a.tf` and `a.tofu`, each program reads only its own.
pub fn source_files(folder: &Path, maker: Maker) -> Vec<PathBuf> {
    let mut files = files_in(folder, |name| {
        !name.starts_with('.') && [".tf", ".tofu", ".tf.json", ".tofu.json"].iter().any(|ending| name.ends_with(ending))
    });
    let (own, foreign) = if maker == Maker::Terraform { ("tf", "tofu") } else { ("tofu", "tf") };
    let with_own = files.iter().filter(|path| path.extension().is_some_and(|ending| ending == own));
    let shadowed: HashSet<PathBuf> = with_own.map(|path| path.with_extension(foreign)).collect();
    files.retain(|path| !shadowed.contains(path));
    files
}

impl ParsedModule {
    pub fn of(mut files: Vec<&'static File>, has_unread_override: bool) -> ParsedModule {
        files.sort_by_key(|file| file::is_override(file.path()));
        let mut module = ParsedModule { has_unread_override, ..ParsedModule::default() };
        for &file in &files {
            for block in file.body.blocks() {
                let key = [block.ident.as_str()].into_iter().chain(block.labels.iter().map(|label| label.as_str()));
                module.blocks.entry(key.collect()).or_default().push(Found { file, item: block });
                let locals = block.body.attributes().filter(|_| block.has_ident("locals"));
                module.locals.extend(locals.map(|item| (item.key.as_str(), Found { file, item })));
            }
        }
        ParsedModule { files, ..module }
    }

    /// The blocks of this type and these labels, the overrides last.
    pub fn all<'m>(&'m self, key: &[&'m str]) -> &'m [Found<Block>] {
        let blocks: &HashMap<Vec<&'m str>, _> = &self.blocks;
        blocks.get(key).map_or(&[], Vec::as_slice)
    }

    /// The labels of each block of one type.
    pub fn labels_of(&self, kind: &str) -> impl Iterator<Item = &[&'static str]> {
        self.blocks.keys().filter(move |key| key[0] == kind).map(|key| &key[1..])
    }

    /// The original block and its overrides. Empty if the object is declared twice, when either
    /// could be the wrong one.
    pub fn declaration<'m>(&'m self, key: &[&'m str]) -> &'m [Found<Block>] {
        let all = self.all(key);
        let originals = all.iter().filter(|block| !file::is_override(block.file.path())).count();
        if originals == 1 && !self.has_unread_override { all } else { &[] }
    }

    /// The block that decides `name` in the object that `key` declares.
    pub fn block(&self, key: &[&str], name: &str) -> Option<Found<Block>> {
        let sets_it = |block: &&Found<Block>| {
            block.item.body.has_attribute(name) || block.item.body.blocks().any(|nested| name_of(nested) == name)
        };
        let (original, overrides) = self.declaration(key).split_first()?;
        Some(*overrides.iter().rfind(sets_it).unwrap_or(original))
    }

    pub fn attribute(&self, key: &[&str], name: &str) -> Option<Found<Attribute>> {
        let block = self.block(key, name)?;
        Some(Found { file: block.file, item: block.item.body.get_attribute(name)? })
    }

    pub fn local(&self, name: &str) -> Option<Found<Attribute>> {
        self.locals.get(name).copied()
    }
}

/// The kind of block that a nested block writes, which a `dynamic` one has as its label.
pub fn name_of(block: &Block) -> &str {
    block.labels.first().filter(|_| block.has_ident("dynamic")).map_or(block.ident.as_str(), |label| label.as_str())
}
