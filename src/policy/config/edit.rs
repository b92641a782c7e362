//! Adds waivers to the text of a settings file and takes expired ones out. Every other byte stays.

use std::ops::Range;

use jiff::civil::Date;
use toml::de::{DeTable, DeValue};

use super::file::ConfigFile;

#[derive(Debug, thiserror::Error)]
pub enum EditError {
    #[error("changed while it was being read, and now has a mistake")]
    Changed,
    #[error("has its waivers in an inline list. Write each as a [[waiver]] table, and try again")]
    InlineList,
}

/// Each waiver is its lines. Also returns how many were taken out, which are those that expired before `today`.
pub fn with_waivers(old: &str, waivers: &[Vec<String>], today: Option<Date>) -> Result<(String, usize), EditError> {
    let expired = today.map(|today| expired(old, today)).transpose()?.unwrap_or_default();
    let mut text = old.to_owned();
    expired.iter().rev().for_each(|lines| text.replace_range(lines.clone(), ""));
    let newline = if old.contains("\r\n") { "\r\n" } else { "\n" };
    for waiver in waivers {
        let is_blank = text.trim_start_matches('\u{feff}').is_empty();
        while !is_blank && !text.ends_with(&newline.repeat(2)) {
            text += newline;
        }
        text.extend(waiver.iter().flat_map(|line| [line.as_str(), newline]));
    }
    toml::from_str::<ConfigFile>(&text).map_err(|_| EditError::InlineList)?;
    Ok((text, expired.len()))
}

/// The lines of each expired waiver, from its header to its last value. A comment above it may be about more, and stays.
fn expired(text: &str, today: Date) -> Result<Vec<Range<usize>>, EditError> {
    let file: ConfigFile = toml::from_str(text).map_err(|_| EditError::Changed)?;
    let document = DeTable::parse(text).map_err(|_| EditError::Changed)?;
    let Some(DeValue::Array(tables)) = document.get_ref().get("waiver").map(|waivers| waivers.get_ref()) else {
        return Ok(Vec::new());
    };
    let all = file.waiver.iter().zip(tables.iter());
    let expired = all.filter(|(waiver, _)| waiver.get_ref().expires.is_some_and(|last_day| last_day < today));
    let lines = |table: &toml::Spanned<DeValue<'_>>| {
        let values =
            table.get_ref().as_table().filter(|_| text[table.span()].starts_with("[[")).ok_or(EditError::InlineList)?;
        let last = values.values().map(|value| value.span().end).max().unwrap_or(table.span().end);
        let start = text[..table.span().start].trim_end_matches([' ', '\t']).len();
        Ok(start..text[last..].find('\n').map_or(text.len(), |end| last + end + 1))
    };
    expired.map(|(_, table)| lines(table)).collect()
}
