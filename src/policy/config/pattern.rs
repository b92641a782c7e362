//! Address patterns, in which `*` is the only wildcard.

use std::collections::HashMap;

use globset::{Glob, GlobSet};

/// One automaton for thousands of patterns would outgrow globset's size limit.
const GLOBS_PER_SET: usize = 500;

/// Many patterns, each known by its position.
#[derive(Default)]
pub struct Patterns {
    exact: HashMap<String, Vec<usize>>,
    globs: Vec<(GlobSet, Vec<usize>)>,
}

impl Patterns {
    pub fn new<'a>(patterns: impl Iterator<Item = &'a str>) -> Result<Patterns, globset::Error> {
        let (starred, exact): (Vec<_>, Vec<_>) = patterns.enumerate().partition(|(_, pattern)| pattern.contains('*'));
        let mut all = Patterns::default();
        for (position, address) in exact {
            all.exact.entry(address.to_owned()).or_default().push(position);
        }
        for chunk in starred.chunks(GLOBS_PER_SET) {
            let globs: Vec<Glob> = chunk.iter().map(|(_, pattern)| glob(pattern)).collect::<Result<_, _>>()?;
            all.globs.push((GlobSet::new(globs)?, chunk.iter().map(|(position, _)| *position).collect()));
        }
        Ok(all)
    }

    /// The positions of the patterns that match, in ascending order.
    pub fn matching(&self, address: &str) -> Vec<usize> {
        let mut found = self.exact.get(address).cloned().unwrap_or_default();
        for (globs, positions) in &self.globs {
            found.extend(globs.matches(pathless(address)).into_iter().map(|glob| positions[glob]));
        }
        found.sort_unstable();
        found
    }
}

fn glob(pattern: &str) -> Result<Glob, globset::Error> {
    let mut glob = String::new();
    for (position, literal) in pattern.split('*').enumerate() {
        // To globset, two stars in a row would mean something else.
        if position > 0 && !glob.ends_with('*') {
            glob.push('*');
        }
        glob += &globset::escape(&pathless(literal));
    }
    Glob::new(&glob)
}

/// globset reads paths. In an address, a slash or a dot is a character like any other.
fn pathless(text: &str) -> String {
    text.replace('/', "\u{1}").replace('\\', "\u{2}").replace('.', "\u{3}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(pattern: &str, address: &str) -> bool {
        Patterns::new(["other", pattern].into_iter()).unwrap().matching(address) == [1]
    }

    #[test]
    fn only_the_star_is_special() {
        assert!(matches(r#"module.cce.*["db-*"]"#, r#"module.cce.t.n["db-1"]"#));
        assert!(!matches(r#"module.cce.*["db-*"]"#, "module.cce.t.nd"));
        assert!(matches("*[0]", "t.n[0]") && !matches("*[0]", "t.n0"));
        assert!(matches(r#"**["a/{b,c}?\"*"]"#, r#"t.n["a/{b,c}?\"/x"]"#));
        assert!(matches("*", "t.n") && matches("t**n*", "t.n"));
        assert!(!matches("t.?*", "t.n") && !matches("t.n", "t.n[0]"));
    }
}
