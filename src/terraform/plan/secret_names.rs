//! Names that say that their value is secret. Terraform before 0.15 marks nothing, providers do
//! not mark scripts, and nobody marks a tag.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use heck::ToSnakeCase;

/// A word that ends in one of these counts too, as `dbpassword` does.
const ENDINGS: &[&str] = &["password", "passwd", "passphrase", "secret", "token", "credential"];

#[rustfmt::skip]
const CREDENTIALS: &[&str] = &[
    "pass", "pwd", "dsn", "private_key", "client_key", "access_key", "api_key", "secret_key",
    "privatekey", "clientkey", "accesskey", "apikey", "secretkey",
];

/// These may follow a credential's name, which still names the credential and not, say, its id.
const FORMS: &[&str] = &["value", "data", "string", "base", "b", "hash", "plain", "plaintext", "pem", "wo"];

#[rustfmt::skip]
const DOCUMENTS: &[&str] = &[
    "script", "user_data", "userdata", "custom_data", "cloud_init", "cloudinit", "preinstall", "postinstall",
    "pre_install", "post_install", "kube_config", "kubeconfig", "kube_admin_config",
    "machine_configuration", "config_patch", "config_patche", "source_raw",
];

/// A setting of the instance metadata service.
const PLAIN: &[&str] = &["http_token"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Named {
    Plain,
    /// A script, or something about a credential. It is hidden where it stands.
    Opaque,
    /// Its copies are hidden too.
    Credential,
}

impl Named {
    pub fn of(name: &str) -> Named {
        if !CREDENTIAL_STEMS.is_match(name) && !DOCUMENT_STEMS.is_match(name) {
            return Named::Plain;
        }
        let snake = name.to_snake_case();
        let words: Vec<&str> = snake.split('_').map(singular).collect();
        let has = |phrases: &[&str]| (1..=words.len()).any(|end| ends_in(&words[..end], phrases));
        let ends_in_credential = |end: usize| {
            ends_in(&words[..end], CREDENTIALS) || ENDINGS.iter().any(|ending| words[end - 1].ends_with(ending))
        };
        match (1..=words.len()).rfind(|end| ends_in_credential(*end)) {
            _ if has(PLAIN) => Named::Plain,
            Some(end) if words[end..].iter().all(|word| word.is_empty() || FORMS.contains(word)) => Named::Credential,
            Some(_) => Named::Opaque,
            None if has(DOCUMENTS) => Named::Opaque,
            None => Named::Plain,
        }
    }
}

pub fn is_secret_name(name: &str) -> bool {
    Named::of(name) != Named::Plain
}

/// `token`, for `tokens` and `token2`.
fn singular(word: &str) -> &str {
    let word = word.trim_end_matches(|c: char| c.is_ascii_digit());
    word.strip_suffix('s').filter(|stem| !stem.ends_with('s')).unwrap_or(word)
}

fn ends_in(words: &[&str], phrases: &[&str]) -> bool {
    let name = words.join("_");
    let is_ending =
        |phrase: &&str| name.strip_suffix(phrase).is_some_and(|rest| rest.is_empty() || rest.ends_with('_'));
    phrases.iter().any(is_ending)
}

static CREDENTIAL_STEMS: LazyLock<AhoCorasick> =
    LazyLock::new(|| stems(&["pass", "pwd", "dsn", "secret", "token", "credential", "key"]));
static DOCUMENT_STEMS: LazyLock<AhoCorasick> =
    LazyLock::new(|| stems(&["script", "data", "init", "install", "config", "raw"]));

/// Each case is a pattern of its own, since a search that ignores case is ten times as slow.
fn stems(stems: &[&str]) -> AhoCorasick {
    let cases = |stem: &&str| [stem.to_string(), stem.to_uppercase(), stem[..1].to_uppercase() + &stem[1..]];
    // A DFA takes longer to build than a small plan takes to check.
    let kind = Some(AhoCorasickKind::ContiguousNFA);
    let searcher =
        AhoCorasick::builder().kind(kind).match_kind(MatchKind::LeftmostFirst).build(stems.iter().flat_map(cases));
    searcher.expect("a few short patterns")
}

/// Whether `json` may hold a value under a credential's name. This spares most of a plan the parsing.
pub(super) fn may_name_credential(json: &str) -> bool {
    const UNSET: [&str; 4] = ["\":null", "\":\"\"", "\":[]", "\":{}"];
    const OTHER_KEYS: [&str; 3] = ["_pair", "_name", "_id"];
    CREDENTIAL_STEMS.find_iter(json).any(|stem| {
        let rest = &json[stem.end()..];
        let rest = rest.strip_prefix("word").unwrap_or(rest);
        let is_key_of_pair = json[..stem.end()].ends_with("\"key") && rest.starts_with('"');
        !is_key_of_pair && !UNSET.iter().chain(&OTHER_KEYS).any(|harmless| rest.starts_with(harmless))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_judged_by_whole_words() {
        for (names, expected) in [
            (
                "db_password dbpassword join-token apiKey API_KEY passphrase admin_pass secrets token2",
                Named::Credential,
            ),
            ("client_secret_value private_key_pem password_base64 example.com/token", Named::Credential),
            ("secret_name token_id postinstall startup-script User_Data userData kube_config_raw", Named::Opaque),
            ("hw_passthrough bypass description subscription key_pair http_tokens tokenizer", Named::Plain),
        ] {
            names.split(' ').for_each(|name| assert_eq!(Named::of(name), expected, "{name}"));
        }
    }

    #[test]
    fn the_quick_look_misses_no_credential() {
        for json in [r#"{"apiKey":"x"}"#, r#"{"key":"join-token"}"#, r#"["token=x"]"#, r#"{"password": "x"}"#] {
            assert!(may_name_credential(json), "{json}");
        }
        assert!(!may_name_credential(r#"{"password":null,"key_pair":"ops","taints":[{"key":"a"}]}"#));
    }
}
