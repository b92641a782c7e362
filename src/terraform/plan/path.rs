//! The place of a value inside a resource.

use std::collections::HashMap;
use std::fmt;

use crate::util::text::{self, HIDDEN};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step {
    Key(String),
    /// A key of a sensitive map: it takes part in comparisons and is never shown.
    HiddenKey(String),
    Index(usize),
}

impl Step {
    pub fn key(&self) -> Option<&str> {
        match self {
            Step::Key(key) | Step::HiddenKey(key) => Some(key),
            Step::Index(_) => None,
        }
    }

    fn leads_where(&self, other: &Step) -> bool {
        self == other || self.key().is_some_and(|key| other.key() == Some(key))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Path(pub Vec<Step>);

impl Path {
    pub fn key(key: &str) -> Path {
        Path(vec![Step::Key(key.to_owned())])
    }

    pub fn child(&self, step: Step) -> Path {
        let mut steps = self.0.clone();
        steps.push(step);
        Path(steps)
    }

    pub fn join(&self, rest: &Path) -> Path {
        Path([self.0.as_slice(), rest.0.as_slice()].concat())
    }

    /// Whether one of the two lies inside the other.
    pub fn overlaps(&self, other: &Path) -> bool {
        self.0.iter().zip(&other.0).all(|(a, b)| a.leads_where(b))
    }

    pub fn starts_with(&self, prefix: &Path) -> bool {
        self.0.len() >= prefix.0.len() && self.overlaps(prefix)
    }

    /// The top-level attribute that holds this path.
    pub fn attribute(&self) -> Path {
        self.prefix(1)
    }

    /// For `ignore_changes`. It ends before a hidden key, so it names the whole map.
    pub fn hcl(&self) -> String {
        let open = self.0.iter().take_while(|step| !matches!(step, Step::HiddenKey(_)));
        text::without_templates(&Path(open.cloned().collect()).to_string())
    }

    /// The argument that holds this path, without the keys into its value.
    pub fn argument(&self) -> Path {
        let last_block = self.0.iter().rposition(|step| matches!(step, Step::Index(_)));
        self.prefix(last_block.map_or(1, |position| position + 2))
    }

    pub fn prefix(&self, steps: usize) -> Path {
        Path(self.0.iter().take(steps).cloned().collect())
    }

    pub fn is_hidden(&self) -> bool {
        self.0.iter().any(|step| matches!(step, Step::HiddenKey(_)))
    }
}

/// Paths, arranged so that a test against all of them costs no more than one.
#[derive(Default)]
pub struct PathSet<'a> {
    ends_here: bool,
    /// By key, hidden or not, or else by index.
    children: HashMap<Result<&'a str, &'a Step>, PathSet<'a>>,
}

impl<'a> FromIterator<&'a Path> for PathSet<'a> {
    fn from_iter<I: IntoIterator<Item = &'a Path>>(paths: I) -> PathSet<'a> {
        let mut root = PathSet::default();
        for path in paths {
            path.0
                .iter()
                .fold(&mut root, |node, step| node.children.entry(step.key().ok_or(step)).or_default())
                .ends_here = true;
        }
        root
    }
}

impl<'a> PathSet<'a> {
    /// Whether `path` lies inside one of them, or holds one.
    pub fn overlaps(&self, path: &'a Path) -> bool {
        let mut node = self;
        for step in &path.0 {
            match node.children.get(&step.key().ok_or(step)) {
                Some(child) if !node.ends_here => node = child,
                _ => return node.ends_here,
            }
        }
        node.ends_here || !node.children.is_empty()
    }
}

/// For prose: `data_volumes[0].size`, `tags["a.b"]`.
impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return f.write_str("(every attribute)");
        }
        for (position, step) in self.0.iter().enumerate() {
            let dot = if position == 0 { "" } else { "." };
            match step {
                Step::Key(key) if is_identifier(key) => write!(f, "{dot}{key}")?,
                Step::Key(key) => write!(f, "[{}]", text::quoted(key))?,
                Step::HiddenKey(_) => write!(f, "[{HIDDEN}]")?,
                Step::Index(index) => write!(f, "[{index}]")?,
            }
        }
        Ok(())
    }
}

fn is_identifier(key: &str) -> bool {
    key.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
