//! What was hidden when users stored fingerprints of the first kind. Those hash values as they were
//! shown, so nothing here may change.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use crate::terraform::plan::Secrecy;

pub(super) const SECRECY: Secrecy = Secrecy::Marked { is_secret_name, always_marked: "password" };

#[rustfmt::skip]
const SECRET_PARTS: &[&str] = &[
    "password", "passwd", "secret", "token", "credential", "private_key", "client_key", "access_key", "api_key",
    "apikey", "accesskey", "privatekey", "_pass", "pwd", "dsn",
    "kube_config", "kubeconfig", "kube_admin_config", "user_data", "userdata", "custom_data", "cloud_init",
    "cloudinit", "preinstall", "postinstall", "pre_install", "post_install", "metadata", "script",
];
const PLAIN_PARTS: &[&str] = &["description", "subscription", "workload_metadata_config"];

fn is_secret_name(name: &str) -> bool {
    static PARTS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let spellings = SECRET_PARTS.iter().flat_map(|part| [part.to_string(), part.replace('_', "-")]);
        let parts = PLAIN_PARTS.iter().map(ToString::to_string).chain(spellings);
        let searcher =
            AhoCorasick::builder().ascii_case_insensitive(true).match_kind(MatchKind::LeftmostFirst).build(parts);
        searcher.expect("a few short patterns")
    });
    PARTS.find_iter(name).any(|found| found.pattern().as_usize() >= PLAIN_PARTS.len())
}
