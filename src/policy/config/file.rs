//! The format of `.poolguard.toml`. The doc comments become the published JSON Schema.

use std::collections::BTreeMap;

use jiff::civil::Date;
use serde::{Deserialize, Deserializer, de};
use toml::Spanned;

use crate::rules::Rule;
use crate::rules::{FailOn, Level};

/// Settings and waivers for poolguard.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(title = ".poolguard.toml"))]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ConfigFile {
    /// The least severity that makes the exit code 1.
    pub fail_on: Option<FailOn>,
    /// More provider profiles, as paths relative to this file.
    #[serde(default)]
    #[cfg_attr(test, schemars(with = "Option<Vec<String>>", !default))]
    pub profiles: Vec<Spanned<String>>,
    /// CSI drivers that keep their data off the nodes, beyond those that poolguard knows.
    #[serde(default)]
    #[cfg_attr(test, schemars(with = "Option<Vec<String>>", !default))]
    pub network_drivers: Vec<Text>,
    /// The claims and budgets (namespace/name) and the workloads (namespace/Kind/name) that fail no audit. * is the only wildcard.
    #[serde(default)]
    #[cfg_attr(test, schemars(with = "Option<Vec<String>>", !default))]
    pub audit_ignore: Vec<Text>,
    /// The severity of each rule's errors and warnings.
    #[serde(default)]
    pub rules: BTreeMap<Rule, Level>,
    /// Facts about pools. Where several entries match, the last counts.
    #[serde(default)]
    #[cfg_attr(test, schemars(with = "Option<Vec<PoolEntry>>", !default))]
    pub pool: Vec<Spanned<PoolEntry>>,
    /// Findings that are accepted.
    #[serde(default)]
    #[cfg_attr(test, schemars(with = "Option<Vec<WaiverEntry>>", !default))]
    pub waiver: Vec<Spanned<WaiverEntry>>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct PoolEntry {
    /// A resource address, in which * is the only wildcard.
    pub address: Text,
    /// Whether the nodes hold data, whatever signs the plan shows.
    pub stateful: Option<bool>,
    /// Whether these machines are Kubernetes nodes, whatever the plan and the evidence show.
    pub node: Option<bool>,
    /// Whether they are of the control plane, and so count as members of etcd.
    pub control_plane: Option<bool>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct WaiverEntry {
    /// The one rule that this waiver covers.
    pub rule: Rule,
    /// A resource address, in which * is the only wildcard.
    pub address: Text,
    /// Why the change is safe. Every report shows it.
    pub reason: Text,
    /// The last day on which the waiver holds, in UTC.
    #[serde(default, deserialize_with = "date")]
    #[cfg_attr(test, schemars(with = "Option<String>", extend("format" = "date"), !default))]
    pub expires: Option<Date>,
    /// A finding's fingerprint, so that the waiver covers that change alone.
    pub change: Option<Fingerprint>,
    /// The most nodes that the finding may take.
    pub max_nodes: Option<u64>,
    /// The claims, as namespace/name, that may be lost or out of service.
    pub volumes: Option<Vec<Text>>,
}

/// Text that is not blank.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(extend("pattern" = "\\S")))]
#[serde(try_from = "String")]
pub struct Text(pub String);

impl TryFrom<String> for Text {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Text, &'static str> {
        match text.trim() {
            "" => Err("this must not be empty"),
            text => Ok(Text(text.to_owned())),
        }
    }
}

/// Eight hexadecimal digits, as a report prints them.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(extend("pattern" = "^[0-9a-fA-F]{8}$")))]
#[serde(try_from = "String")]
pub struct Fingerprint(pub String);

impl TryFrom<String> for Fingerprint {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Fingerprint, &'static str> {
        parse_fingerprint(&text).map(Fingerprint)
    }
}

pub fn parse_fingerprint(text: &str) -> Result<String, &'static str> {
    let text = text.trim();
    match text.len() == 8 && text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        true => Ok(text.to_ascii_lowercase()),
        false => Err("a fingerprint is the eight hexadecimal digits that the finding shows"),
    }
}

/// A TOML date, with or without quotes around it.
fn date<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Date>, D::Error> {
    let value = toml::Value::deserialize(deserializer)?;
    let text = value.as_datetime().map(ToString::to_string).or(value.as_str().map(str::to_owned));
    let date = text.filter(|text| text.len() == "2027-01-15".len()).and_then(|text| text.parse().ok());
    date.map(Some).ok_or_else(|| de::Error::custom("write the date alone, as 2027-01-15"))
}

#[cfg(test)]
mod tests {
    use std::borrow::Cow;

    use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

    use super::*;

    impl JsonSchema for Rule {
        fn schema_name() -> Cow<'static, str> {
            "Rule".into()
        }

        fn json_schema(_: &mut SchemaGenerator) -> Schema {
            json_schema!({ "type": "string", "enum": Rule::ALL.iter().map(|rule| rule.id()).collect::<Vec<_>>() })
        }
    }

    #[test]
    fn the_published_schema_is_that_of_the_format() {
        let schema =
            schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<ConfigFile>();
        crate::util::generated::assert_current("docs/poolguard.schema.json", &crate::util::text::json(&schema));
    }
}
