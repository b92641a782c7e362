//! Compares two lists of Kubernetes node requirements.

use crate::terraform::plan::{Path, Value};

struct NodeRequirement {
    key: String,
    operator: String,
    values: Vec<String>,
}

/// Whether a node that met all of `before` may fail one of `after`.
pub(super) fn are_narrowed(before: &Value, after: &Value) -> bool {
    let old: Vec<NodeRequirement> = before.parts().map(NodeRequirement::read).collect();
    after.parts().map(NodeRequirement::read).any(|new| !old.iter().any(|old| old.implies(&new)))
}

impl NodeRequirement {
    fn read(block: &Value) -> NodeRequirement {
        let text = |key| block.at(&Path::key(key)).exposed_text().unwrap_or_default();
        let values = block.at(&Path::key("values")).parts().filter_map(Value::exposed_text).collect();
        NodeRequirement { key: text("key"), operator: text("operator"), values }
    }

    fn implies(&self, new: &NodeRequirement) -> bool {
        match (self.operator.as_str(), new.operator.as_str()) {
            _ if self.key != new.key => false,
            ("In", _) => self.values.iter().all(|value| new.admits(value)),
            ("NotIn", "NotIn") => new.values.iter().all(|value| self.values.contains(value)),
            ("Gt" | "Gte" | "Lt" | "Lte", "Exists") | ("DoesNotExist", "NotIn") => true,
            ("Gt", "Gt") | ("Gte", "Gte") => self.bound() >= new.bound(),
            ("Lt", "Lt") | ("Lte", "Lte") => self.bound() <= new.bound(),
            (old, new) => old == new,
        }
    }

    fn admits(&self, value: &String) -> bool {
        let order = value.parse::<i64>().ok().zip(self.bound()).map(|(value, bound)| value.cmp(&bound));
        match self.operator.as_str() {
            "In" => self.values.contains(value),
            "NotIn" => !self.values.contains(value),
            "Exists" => true,
            "Gt" => order.is_some_and(|order| order.is_gt()),
            "Gte" => order.is_some_and(|order| order.is_ge()),
            "Lt" => order.is_some_and(|order| order.is_lt()),
            "Lte" => order.is_some_and(|order| order.is_le()),
            _ => false,
        }
    }

    fn bound(&self) -> Option<i64> {
        self.values.first()?.parse().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(text: &str) -> Value {
        let requirement = |words: &str| {
            let words: Vec<&str> = words.split_whitespace().collect();
            serde_json::json!({ "key": words[0], "operator": words[1], "values": words[2..] })
        };
        serde_json::from_value(text.split(',').filter(|words| !words.is_empty()).map(requirement).collect()).unwrap()
    }

    #[test]
    fn only_a_requirement_that_an_old_node_may_fail_narrows() {
        for (before, after) in [
            ("a In x", "a In x y"),
            ("a In x, b Exists", "b Exists"),
            ("a Gt 4", "a Gt 2"),
            ("a In 5", "a Gt 4"),
            ("a NotIn x y", "a NotIn x"),
        ] {
            assert!(!are_narrowed(&list(before), &list(after)), "{before} to {after}");
            assert!(are_narrowed(&list(after), &list(before)), "{after} to {before}");
        }
    }
}
