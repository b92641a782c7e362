//! Keeps text inert in Markdown. Forges find mentions, references and links even after a
//! backslash, but never inside code, so whatever is not a plain word goes into a code span.

use crate::util::text::printable;

pub fn code(text: &str) -> String {
    let text = printable(text);
    let ticks = "`".repeat(longest_run_of_ticks(&text) + 1);
    let pad = if text.contains('`') || text.trim().is_empty() { " " } else { "" };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

/// Never the start of a line's block syntax: every caller puts words of its own first.
pub fn prose(text: &str) -> String {
    let word = |word: &str| {
        let core = word.trim_start_matches('(');
        let start = word.len() - core.len();
        let core = core.trim_end_matches(['.', ',', ';', ':', ')']);
        if is_plain(core) {
            return word.to_owned();
        }
        let unquoted =
            core.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).filter(|inner| !inner.is_empty());
        format!("{}{}{}", &word[..start], code(unquoted.unwrap_or(core)), &word[start + core.len()..])
    };
    printable(text).split_whitespace().map(word).collect::<Vec<_>>().join(" ")
}

/// Letters and digits, perhaps joined by a hyphen or an apostrophe, and no tracker's key (`GH-1`).
fn is_plain(word: &str) -> bool {
    let is_reference = word.contains('-') && word.ends_with(|c: char| c.is_ascii_digit());
    word.is_empty()
        || !is_reference
            && word
                .strip_suffix('\'')
                .unwrap_or(word)
                .split(['-', '\''])
                .all(|part| !part.is_empty() && part.chars().all(char::is_alphanumeric))
}

/// Forges differ on how a bar is escaped inside code, so a look-alike takes its place.
pub fn row(cells: impl IntoIterator<Item = String>) -> String {
    let cells: Vec<String> = cells.into_iter().map(|cell| cell.replace('|', "¦")).collect();
    format!("| {} |\n", cells.join(" | "))
}

pub fn block(language: &str, lines: impl IntoIterator<Item = String>, indent: &str) -> String {
    let body: String = lines.into_iter().map(|line| format!("{indent}{}\n", printable(&line))).collect();
    let fence = "`".repeat(longest_run_of_ticks(&body).max(2) + 1);
    format!("{indent}{fence}{language}\n{body}{indent}{fence}\n")
}

/// Code inside an HTML tag, where Markdown is not read.
pub fn html_code(text: &str) -> String {
    let escape = |c: char| {
        if c.is_alphanumeric() || " ._-".contains(c) { c.to_string() } else { format!("&#{};", u32::from(c)) }
    };
    format!("<code>{}</code>", printable(text).chars().map(escape).collect::<String>())
}

fn longest_run_of_ticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}
