//! How a fingerprint spells paths and values. Users store the result, so none of this may change.

use crate::terraform::plan::{Change, Path, Step, Value};

pub const HIDDEN: &str = "(sensitive)";

pub fn change(change: &Change) -> [String; 3] {
    [path(&change.path), value(&change.before), value(&change.after)]
}

fn path(path: &Path) -> String {
    if path.0.is_empty() {
        return "(every attribute)".to_owned();
    }
    let is_identifier = |key: &str| {
        key.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let step = |(position, step): (usize, &Step)| match step {
        Step::Key(key) if is_identifier(key) && position == 0 => key.clone(),
        Step::Key(key) if is_identifier(key) => format!(".{key}"),
        Step::Key(key) => format!("[{}]", string(key)),
        Step::HiddenKey(_) => format!("[{HIDDEN}]"),
        Step::Index(index) => format!("[{index}]"),
    };
    path.0.iter().enumerate().map(step).collect()
}

pub fn value(whole: &Value) -> String {
    match whole {
        Value::Null => "null".to_owned(),
        Value::Unknown => "(known after apply)".to_owned(),
        Value::Sensitive(_) => HIDDEN.to_owned(),
        Value::Bool(flag) => flag.to_string(),
        Value::Number(number) => number.to_string(),
        Value::String(text) => string(text),
        Value::List(list) => format!("[{}]", list.iter().map(value).collect::<Vec<_>>().join(", ")),
        Value::Map(map) if map.is_empty() => "{}".to_owned(),
        Value::Map(map) => {
            let pairs: Vec<String> =
                map.iter().map(|(key, item)| format!("{} = {}", string(key), value(item))).collect();
            format!("{{ {} }}", pairs.join(", "))
        }
    }
}

fn string(text: &str) -> String {
    let escape = |c: char| match c {
        '\\' | '"' => format!("\\{c}"),
        '\n' => "\\n".to_owned(),
        '\r' => "\\r".to_owned(),
        '\t' => "\\t".to_owned(),
        '\0'..='\u{1f}'
        | '\u{7f}'..='\u{9f}'
        | '\u{61c}'
        | '\u{200e}'
        | '\u{200f}'
        | '\u{2028}'..='\u{202e}'
        | '\u{2066}'..='\u{2069}'
        | '\u{fffe}'
        | '\u{ffff}' => format!("\\u{:04x}", u32::from(c)),
        c => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_quoted_unless_it_is_an_identifier() {
        let keys = |keys: &[&str]| path(&Path(keys.iter().map(|key| Step::Key((*key).to_owned())).collect()));
        assert_eq!(keys(&["_own", "k8s_tags", "_x"]), "_own.k8s_tags._x");
        assert_eq!(keys(&["a-b", "1st", "-"]), r#"["a-b"]["1st"]["-"]"#);
    }

    #[test]
    fn an_empty_map_has_no_padding() {
        assert_eq!(value(&Value::Map([].into())), "{}");
        assert_eq!(value(&Value::Map([("k".to_owned(), Value::Null)].into())), r#"{ "k" = null }"#);
    }
}
