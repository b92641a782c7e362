//! Kubernetes' resource quantities, such as `1500m` and `2Gi`.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::kubernetes::scheduling_spec::Amounts;

const SUFFIXES: [(&str, f64); 15] = [
    ("Ki", 1024.0),
    ("Mi", (1u64 << 20) as f64),
    ("Gi", (1u64 << 30) as f64),
    ("Ti", (1u64 << 40) as f64),
    ("Pi", (1u64 << 50) as f64),
    ("Ei", (1u64 << 60) as f64),
    ("n", 1e-9),
    ("u", 1e-6),
    ("m", 1e-3),
    ("k", 1e3),
    ("M", 1e6),
    ("G", 1e9),
    ("T", 1e12),
    ("P", 1e15),
    ("E", 1e18),
];

#[derive(Clone, Default, Deserialize)]
#[serde(try_from = "BTreeMap<String, RawQuantity>")]
pub struct Quantities(pub Amounts);

#[derive(Deserialize)]
#[serde(untagged)]
enum RawQuantity {
    Text(String),
    Number(f64),
}

impl TryFrom<BTreeMap<String, RawQuantity>> for Quantities {
    type Error = &'static str;

    fn try_from(written: BTreeMap<String, RawQuantity>) -> Result<Quantities, &'static str> {
        let amount = |(resource, written): (String, RawQuantity)| {
            let units = match written {
                RawQuantity::Text(text) => parse(&text)?,
                RawQuantity::Number(number) => number,
            };
            let scaled = if resource == "cpu" { units * 1000.0 } else { units };
            // The scheduler rounds up, but not for the error of a binary fraction.
            Some((resource, (scaled - 1e-6).ceil() as u64))
        };
        written.into_iter().map(amount).collect::<Option<_>>().map(Quantities).ok_or("not a quantity")
    }
}

fn parse(text: &str) -> Option<f64> {
    let suffixed = SUFFIXES.iter().find_map(|(suffix, factor)| Some((text.strip_suffix(suffix)?, *factor)));
    let (number, factor) = suffixed.unwrap_or((text, 1.0));
    Some(number.parse::<f64>().ok().filter(|number| number.is_finite())? * factor)
}

#[cfg(test)]
mod tests {
    #[test]
    fn cpu_is_in_thousandths_and_the_rest_in_units() {
        let json = r#"{"cpu":"3921m","a":"1.5Gi","b":"12e3","c":"2M","d":3,"e":"100m"}"#;
        let amounts = serde_json::from_str::<super::Quantities>(json).unwrap().0;
        assert_eq!(Vec::from_iter(amounts.into_values()), [1536 << 20, 12_000, 2_000_000, 3921, 3, 1]);
        assert!(serde_json::from_str::<super::Quantities>(r#"{"cpu":"much"}"#).is_err());
    }
}
