//! How a file lays its lines out, so that new ones can follow it.

use crate::terraform::hcl::File;

pub fn newline(file: &File) -> &'static str {
    if file.text().split_inclusive('\n').next().is_some_and(|line| line.ends_with("\r\n")) { "\r\n" } else { "\n" }
}

/// The blanks that the line of `offset` starts with.
pub fn indent(file: &File, offset: usize) -> &str {
    let line = &file.text()[file.lines_around(&(offset..offset))];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

pub fn starts_line(file: &File, offset: usize) -> bool {
    file.lines_around(&(offset..offset)).start + indent(file, offset).len() == offset
}
