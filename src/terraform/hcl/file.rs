//! One parsed HCL file.

use std::borrow::Cow;
use std::ops::{Deref, Range};
use std::path::Path;
use std::rc::Rc;

use hcl_edit::expr::Expression;
use hcl_edit::structure::Body;

use crate::util::input::{self, InputError};
use crate::util::span::Lines;

/// The limit that hcl-edit enforces.
const NESTING: usize = 64;
const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Debug, thiserror::Error)]
pub enum PastLimit {
    #[error(transparent)]
    Size(InputError),
    #[error("is over the nesting limit of {NESTING} levels")]
    Nesting,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FileOwner {
    User,
    /// It was installed, and the next `init` may overwrite it.
    Installer,
}

/// How the text becomes the file's bytes again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileEncoding {
    /// UTF-8 after this prefix.
    Utf8(&'static str),
    OtherEncoding,
    /// It has no bytes yet, since a patch makes it.
    NewFile,
}

pub struct File {
    pub source: Rc<FileText>,
    pub body: Body,
    /// A JSON file's value, which HCL reads as an expression.
    pub json: Option<Expression>,
    pub owner: FileOwner,
    /// Where the keys start that a map has for the second time. `body` has other names for them.
    repeated_keys: Vec<usize>,
}

/// A file without its syntax tree, which is many times as large. A patch keeps only this.
pub struct FileText {
    pub lines: Lines,
    pub encoding: FileEncoding,
}

impl Deref for File {
    type Target = FileText;

    fn deref(&self) -> &FileText {
        &self.source
    }
}

impl File {
    /// None if it cannot be read or parsed.
    pub fn read(path: &Path, owner: FileOwner) -> Result<Option<Rc<File>>, PastLimit> {
        let bytes = match input::read_file(path, input::SOURCE) {
            Ok(bytes) => bytes,
            Err(error @ InputError::TooLarge(_)) => return Err(PastLimit::Size(error)),
            Err(_) => return Ok(None),
        };
        let Ok(text) = input::decode(&bytes) else { return Ok(None) };
        let encoding = match bytes.strip_suffix(text.as_bytes()) {
            Some([]) => FileEncoding::Utf8(""),
            Some(prefix) if prefix == BYTE_ORDER_MARK.as_bytes() => FileEncoding::Utf8(BYTE_ORDER_MARK),
            _ => FileEncoding::OtherEncoding,
        };
        File::parse(path, text.into_owned(), owner, encoding)
    }

    pub fn new_at(path: &Path) -> Rc<File> {
        let source = Rc::new(FileText { lines: Lines::new(path, String::new()), encoding: FileEncoding::NewFile });
        Rc::new(File { source, body: Body::new(), json: None, owner: FileOwner::User, repeated_keys: Vec::new() })
    }

    /// The same file with another text. None if that does not parse.
    pub fn rewritten(&self, text: String) -> Option<Rc<File>> {
        File::parse(self.path(), text, self.owner, self.encoding).ok()?
    }

    pub(super) fn is_repeated_key(&self, start: usize) -> bool {
        self.repeated_keys.contains(&start)
    }

    fn parse(
        path: &Path,
        text: String,
        owner: FileOwner,
        encoding: FileEncoding,
    ) -> Result<Option<Rc<File>>, PastLimit> {
        let mut repeated_keys = Vec::new();
        let parsed = match path.extension().is_some_and(|ending| ending == "json") {
            true => hcl_edit::parser::parse_expr(text.trim_end()).map(|json| (Body::new(), Some(json))),
            false => parse_body(&text, &mut repeated_keys).map(|body| (body, None)),
        };
        match parsed {
            Ok((body, json)) => {
                let source = Rc::new(FileText { lines: Lines::new(path, text), encoding });
                Ok(Some(Rc::new(File { source, body, json, owner, repeated_keys })))
            }
            // hcl-edit tells this from a syntax error only in words. A test holds it to them.
            Err(error) if error.message().contains("nesting depth") => Err(PastLimit::Nesting),
            Err(_) => Ok(None),
        }
    }
}

/// Terraform lets a map have a key twice, and hcl-edit does not. Such a key gets another first letter, which
/// keeps every offset.
fn parse_body(text: &str, repeated_keys: &mut Vec<usize>) -> Result<Body, hcl_edit::parser::Error> {
    let (mut text, mut letters) = (Cow::Borrowed(text), 'A'..='Z');
    loop {
        let error = match hcl_edit::parser::parse_body(&text) {
            Err(error) if error.message().contains("redefined object key") => error,
            parsed => return parsed,
        };
        let start = error.location().offset();
        let first = start + usize::from(text[start..].starts_with('"'));
        let Some(letter) = letters.next().filter(|_| text[first..].starts_with(|c: char| c.is_ascii_alphanumeric()))
        else {
            return Err(error);
        };
        text.to_mut().replace_range(first..=first, &letter.to_string());
        repeated_keys.push(start);
    }
}

impl FileText {
    pub fn path(&self) -> &Path {
        self.lines.file()
    }

    pub fn text(&self) -> &str {
        self.lines.text()
    }

    /// The whole lines that `range` touches, with the last one's end.
    pub fn lines_around(&self, range: &Range<usize>) -> Range<usize> {
        let text = self.text();
        let start = text[..range.start].rfind('\n').map_or(0, |end| end + 1);
        start..text[range.end..].find('\n').map_or(text.len(), |end| range.end + end + 1)
    }
}

pub fn is_override(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let stem = name.split(".t").next().unwrap_or_default();
    stem == "override" || stem.ends_with("_override")
}
