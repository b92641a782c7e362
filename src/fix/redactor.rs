//! Which lines a diff may show. It shows them whole, so a line that may hold a secret ends the patch.

use std::collections::HashSet;
use std::ops::Range;

use super::PatchError;
use super::diff::CONTEXT;
use super::edit::{self, Edit};
use super::secret_places::{SecretLooks, SecretPlace, SecretPlaces};
use crate::terraform::hcl::{self, Evaluation, File, Traced};
use crate::terraform::plan::{Resource, Secrets, is_secret_name};
use crate::util::span;
use crate::util::text;

/// Lines, without their indentation and ends.
pub type Showable = HashSet<String>;

pub fn bare(line: &str) -> &str {
    line.trim_start_matches('\u{feff}').trim()
}

pub struct DiffRedactor<'a> {
    secrets: &'a Secrets,
    /// What the plan shows openly of the resource.
    public: HashSet<String>,
    /// Where the values that the plan hides of the resource are spelt out.
    hidden: SecretPlaces,
    /// The same for the rest of the configuration.
    elsewhere: &'a [SecretPlace],
}

impl<'a> DiffRedactor<'a> {
    pub fn new(
        resource: &Resource,
        settings: &Traced,
        secrets: &'a Secrets,
        elsewhere: &'a [SecretPlace],
    ) -> DiffRedactor<'a> {
        let mut public = hcl::public_texts(resource);
        public.extend(resource.address.split(['.', '[', ']', '"']).map(str::to_owned));
        let mut hidden = SecretPlaces::default();
        hidden.add_hidden(settings, resource);
        DiffRedactor { secrets, public, hidden, elsewhere }
    }

    /// The lines that a diff of `edits` may show. `copied` is the part of a file that they repeat.
    pub fn showable(
        &self,
        evaluation: &Evaluation,
        edits: &[Edit],
        copied: Option<Range<usize>>,
    ) -> Result<Showable, PatchError> {
        let mut showable = Showable::new();
        for edit in edits {
            let file = &*evaluation.parsed(&edit.file).ok_or(PatchError::NoSource)?;
            let text = file.text();
            let secret = self.secret_ranges(file);
            let holds_secret = |secret: &[Range<usize>], range: &Range<usize>| {
                secret.iter().any(|secret| secret.start < range.end && range.start < secret.end)
            };
            let touched = edit.touched_lines();
            let new = edit::edited(&text[touched.clone()], touched.start, [edit]);
            let lines = || text[touched.clone()].lines().chain(new.lines());
            let shown = copied.iter().chain([&touched]);
            if shown.into_iter().any(|range| holds_secret(&secret, range))
                || !lines().all(|line| self.is_harmless(line))
            {
                return Err(PatchError::Secret);
            }
            showable.extend(lines().map(|line| bare(line).to_owned()));
            for range in lines_near(file, &touched) {
                let line = &text[range.clone()];
                if !holds_secret(&secret, &range) && self.is_harmless(line) && self.spells_only_public(line) {
                    showable.insert(bare(line).to_owned());
                }
            }
        }
        Ok(showable)
    }

    fn secret_ranges(&self, file: &File) -> Vec<Range<usize>> {
        // A script may hold the pool's name, which is no secret for that.
        let is_public = |secret: &&SecretPlace| secret.text.as_ref().is_some_and(|text| self.public.contains(text));
        let places = self.hidden.0.iter().chain(self.elsewhere.iter().filter(|secret| !is_public(secret)));
        let here = places.map(|secret| &secret.place).filter(|place| place.file.path() == file.path());
        here.map(|place| place.range.clone()).chain(SecretLooks::of(file, self.secrets).ranges).collect()
    }

    fn is_harmless(&self, line: &str) -> bool {
        let line = line.trim_end_matches(['\r', '\n']);
        let remark =
            ["#", "//", "/*"].iter().filter_map(|start| line.find(start)).min().map_or("", |start| &line[start..]);
        // That also takes in the rest of a URL, where a login may stand before the host.
        let has_login = remark.split('/').nth(2).is_some_and(|host| remark.starts_with("//") && host.contains('@'));
        line.len() <= span::LONGEST_SHOWN
            && !line.chars().any(|c| text::is_unprintable(c) && c != '\t')
            && text::without_commands(line) == line
            && !self.secrets.occur_in(line)
            && !has_login
            && !names(remark).any(is_secret_name)
    }

    /// A neighbouring line has nothing to do with the finding, so it may say only what the plan does.
    fn spells_only_public(&self, line: &str) -> bool {
        let is_public = |text: &str| self.public.contains(text);
        let is_code = bare(line).is_empty() || line.contains(['=', '{', '}', '[', ']']);
        let pieces = bare(line).split('"').enumerate();
        is_code
            && !names(line).any(is_secret_name)
            && pieces.into_iter().all(|(position, piece)| match position % 2 {
                0 => piece
                    .split([' ', '\t', ',', '[', ']', '='])
                    .all(|word| is_public(word) || span::spells_no_value(word)),
                _ => is_public(piece),
            })
    }
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|name| !name.is_empty())
}

fn lines_near(file: &File, lines: &Range<usize>) -> Vec<Range<usize>> {
    let (mut start, mut end, text) = (lines.start, lines.end, file.text());
    let before = text[..start].split_inclusive('\n').rev().take(CONTEXT).map(|line| {
        start -= line.len();
        start..start + line.len()
    });
    let after = text[end..].split_inclusive('\n').take(CONTEXT).map(|line| {
        end += line.len();
        end - line.len()..end
    });
    before.chain(after).collect()
}
