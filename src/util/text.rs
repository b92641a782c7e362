//! Wording helpers, and the escaping that keeps outside text inert.

use std::borrow::Cow;
use std::fmt::{Display, Write};

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;

/// What stands in the place of a sensitive value.
pub const HIDDEN: &str = "(sensitive)";

/// Whether a terminal would act on `c`, or reorder the text around it.
pub fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// One printable line. The escapes are those that HCL, TOML and JSON share.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.chars().any(is_unprintable) {
        return Cow::Borrowed(text);
    }
    let mut line = String::new();
    for c in text.chars() {
        match c {
            '\n' => line.push_str("\\n"),
            '\r' => line.push_str("\\r"),
            '\t' => line.push_str("\\t"),
            c if is_unprintable(c) => _ = write!(line, "\\u{:04x}", u32::from(c)),
            c => line.push(c),
        }
    }
    Cow::Owned(line)
}

/// Like [`printable`], for text whose line breaks are meant.
pub fn printable_lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}

/// Breaks up the `##[command]` that CI runners obey anywhere in a line. Inside a
/// JSON, TOML or HCL string the result still means the same.
pub fn without_inline_commands(text: &str) -> String {
    text.replace("##[", "#\\u0023[").replace("##vso[", "#\\u0023vso[")
}

/// Finished output in which no line reads as a command to a CI runner.
pub fn without_commands(text: &str) -> String {
    without_inline_commands(text)
        .split_inclusive('\n')
        .map(|line| match line.trim_start().starts_with("::") {
            true => Cow::Owned(line.replacen("::", "\\::", 1)),
            false => Cow::Borrowed(line),
        })
        .collect()
}

/// Indented JSON that is as safe to print as any other output.
pub fn json(value: &impl serde::Serialize) -> String {
    let json = serde_json::to_string_pretty(value).expect("reports have only string keys");
    // serde_json escapes ASCII controls alone; the rest can only be inside strings.
    without_inline_commands(&printable_lines(&json)) + "\n"
}

/// A double-quoted string that HCL and TOML both read.
pub fn quoted(text: &str) -> String {
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{}\"", printable(&escaped))
}

/// HCL in whose strings nothing is interpolated.
pub fn without_templates(code: &str) -> String {
    code.replace("${", "$${").replace("%{", "%%{")
}

/// One word of a POSIX shell command.
pub fn shell_word(text: &str) -> String {
    let text = printable(text);
    // `shlex` would quote every selector and ADDRESS=N for its `=` alone.
    if !text.is_empty() && shlex::try_quote(&text.replace('=', "_")).is_ok_and(|word| matches!(word, Cow::Borrowed(_)))
    {
        return text.into_owned();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// `1 node`, `3 nodes`.
pub fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    let plural = if count == "1" { "" } else { "s" };
    format!("{count} {noun}{plural}")
}

/// `a`, `a and b`, `a, b and c`; a long list ends in a count of the rest.
pub fn listed<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 8;
    let mut items = items.into_iter();
    let mut words: Vec<String> = items.by_ref().take(SHOWN).map(|item| item.to_string()).collect();
    let rest = items.count();
    if rest > 0 {
        words.push(format!("{rest} more"));
    }
    match words.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, first)) => format!("{} and {last}", first.join(", ")),
        None => String::new(),
    }
}

/// At most `limit` characters, with an ellipsis where some were cut.
pub fn shortened(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => Cow::Owned(format!("{}…", &text[..end])),
        None => Cow::Borrowed(text),
    }
}

/// `before -> after`, in about `limit` characters.
pub fn shortened_change(before: &str, after: &str, limit: usize) -> String {
    shortened_sides(before, after, limit).join(" -> ")
}

/// What both sides start with is cut first, so that the part that differs stays.
pub fn shortened_sides(before: &str, after: &str, limit: usize) -> [String; 2] {
    const CONTEXT: usize = 12;
    let lengths = [before, after].map(|side| side.chars().count());
    if lengths[0] + lengths[1] <= limit {
        return [before, after].map(str::to_owned);
    }
    let shared = before.chars().zip(after.chars()).take_while(|(a, b)| a == b).count();
    let cut = shared.saturating_sub(CONTEXT);
    let side = |text: &str, other_length: usize| {
        let rest: String = text.chars().skip(cut).collect();
        let room = limit.saturating_sub(other_length - cut).max(limit / 2);
        format!("{}{}", if cut > 0 { "…" } else { "" }, shortened(&rest, room))
    };
    [side(before, lengths[1]), side(after, lengths[0])]
}

/// The lower-case runs of letters and digits in a name.
pub fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

/// The candidate that `typed` most likely is a slip for.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| (strsim::jaro(&typed, candidate), candidate))
        .filter(|(likeness, _)| *likeness > 0.75)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// What the text stands for if it is text in Base64, and otherwise the text itself.
pub fn decoded(text: String) -> String {
    STANDARD.decode(&text).ok().and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or(text)
}

pub fn first_sentence(text: &str) -> &str {
    text.split_inclusive(". ").next().unwrap_or(text).trim_end()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_what_a_terminal_would_act_on() {
        assert_eq!(printable("a\x1b[1m\n\u{9b}\u{202e}ö"), r"a\u001b[1m\n\u009b\u202eö");
    }

    #[test]
    fn a_shell_reads_each_word_back_whole() {
        for word in ["a=b", "", "a b", "it's", "$(id)", "a[\"k\"]=3", "`x`;y", "*"] {
            assert_eq!(shlex::split(&shell_word(word)).unwrap(), [word]);
        }
        assert_eq!(shell_word("a.b/c=d"), "a.b/c=d");
        assert_eq!(shell_word("$(id)"), "'$(id)'");
    }

    #[test]
    fn no_line_is_left_as_a_runner_command() {
        assert_eq!(without_commands("  ::error::x\na ##[group] b::c\n"), "  \\::error::x\na #\\u0023[group] b::c\n");
    }

    #[test]
    fn a_shortened_change_keeps_its_direction_and_what_differs() {
        let id = |end: &str| format!("{}/subnets/{end}", "/long".repeat(30));
        assert_eq!(shortened_change(&id("old"), &id("new"), 60), "…ong/subnets/old -> …ong/subnets/new");
        assert_eq!(shortened_change(&id("old"), "null", 14), "/long/long… -> null");
        assert_eq!(shortened_change("1", "2", 60), "1 -> 2");
    }

    #[test]
    fn long_lists_end_in_a_count() {
        assert_eq!(listed(1..=3), "1, 2 and 3");
        assert_eq!(listed(1..=11), "1, 2, 3, 4, 5, 6, 7, 8 and 3 more");
    }
}
