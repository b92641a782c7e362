//! The parsed `.tf` files of one module folder.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use hcl_edit::structure::{Attribute, Block, Structure};

use super::file::{self, File};
use crate::terraform::plan::Maker;

/// A top-level block, by its place in its file.
#[derive(Clone)]
pub struct FoundBlock {
    pub file: Rc<File>,
    position: usize,
}

/// An attribute of a top-level block.
#[derive(Clone)]
pub struct FoundAttribute {
    block: FoundBlock,
    position: usize,
}

impl FoundBlock {
    pub fn item(&self) -> &Block {
        self.file.body.get(self.position).and_then(Structure::as_block).expect("a parsed file never changes")
    }

    fn attributes(&self) -> impl Iterator<Item = FoundAttribute> {
        let positions = self.item().body.iter().enumerate().filter(|(_, part)| part.is_attribute());
        positions.map(|(position, _)| FoundAttribute { block: self.clone(), position })
    }
}

impl FoundAttribute {
    pub fn file(&self) -> &Rc<File> {
        &self.block.file
    }

    pub fn item(&self) -> &Attribute {
        self.block
            .item()
            .body
            .get(self.position)
            .and_then(Structure::as_attribute)
            .expect("a parsed file never changes")
    }
}

#[derive(Default)]
pub struct ParsedModule {
    pub files: Vec<Rc<File>>,
    /// Each top-level block, by its type and labels.
    blocks: HashMap<Vec<String>, Vec<FoundBlock>>,
    locals: HashMap<String, FoundAttribute>,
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
    pub fn of(mut files: Vec<Rc<File>>, has_unread_override: bool) -> ParsedModule {
        files.sort_by_key(|file| file::is_override(file.path()));
        let mut module = ParsedModule { has_unread_override, ..ParsedModule::default() };
        for file in &files {
            for (position, block) in file.body.iter().enumerate().filter_map(|(at, part)| Some((at, part.as_block()?)))
            {
                let found = FoundBlock { file: file.clone(), position };
                if block.has_ident("locals") {
                    module.locals.extend(found.attributes().map(|local| (local.item().key.to_string(), local)));
                }
                let key = [block.ident.as_str()].into_iter().chain(block.labels.iter().map(|label| label.as_str()));
                module.blocks.entry(key.map(str::to_owned).collect()).or_default().push(found);
            }
        }
        ParsedModule { files, ..module }
    }

    /// The blocks of this type and these labels, the overrides last.
    pub fn all(&self, key: &[&str]) -> &[FoundBlock] {
        let key: Vec<String> = key.iter().map(|part| (*part).to_owned()).collect();
        self.blocks.get(&key).map_or(&[], Vec::as_slice)
    }

    /// The labels of each block of one type.
    pub fn labels_of(&self, kind: &str) -> impl Iterator<Item = &[String]> {
        self.blocks.keys().filter(move |key| key[0] == kind).map(|key| &key[1..])
    }

    /// The original block and its overrides. Empty if the object is declared twice, when either
    /// could be the wrong one.
    pub fn declaration(&self, key: &[&str]) -> &[FoundBlock] {
        let all = self.all(key);
        let originals = all.iter().filter(|block| !file::is_override(block.file.path())).count();
        if originals == 1 && !self.has_unread_override { all } else { &[] }
    }

    /// The block that decides `name` in the object that `key` declares.
    pub fn block(&self, key: &[&str], name: &str) -> Option<FoundBlock> {
        let sets_it = |block: &&FoundBlock| {
            block.item().body.has_attribute(name) || block.item().body.blocks().any(|nested| name_of(nested) == name)
        };
        let (original, overrides) = self.declaration(key).split_first()?;
        Some(overrides.iter().rfind(sets_it).unwrap_or(original).clone())
    }

    pub fn attribute(&self, key: &[&str], name: &str) -> Option<FoundAttribute> {
        self.block(key, name)?.attributes().find(|attribute| attribute.item().has_key(name))
    }

    pub fn local_names(&self) -> impl Iterator<Item = &str> {
        self.locals.keys().map(String::as_str)
    }

    pub fn local(&self, name: &str) -> Option<FoundAttribute> {
        self.locals.get(name).cloned()
    }
}

/// The kind of block that a nested block writes, which a `dynamic` one has as its label.
pub fn name_of(block: &Block) -> &str {
    block.labels.first().filter(|_| block.has_ident("dynamic")).map_or(block.ident.as_str(), |label| label.as_str())
}
