//! Which of a module's input variables an expression gets its value from.

use hcl_edit::expr::Expression;

use super::module::Module;

/// Locals may refer to one another in a circle.
const MOST_STEPS: usize = 64;

/// What the names in an expression stand for.
pub struct Bindings<'m> {
    pub module: &'static Module,
    /// The `for_each` of the enclosing resource or module call, and this instance's key.
    pub each: Option<(&'static Expression, Option<&'m str>)>,
    pub iterators: &'m [(&'static str, &'static Expression)],
}

impl Bindings<'_> {
    /// Each input as its variable's name, followed by the keys into it that are known.
    /// `keys` lead on from the value of `expression`.
    pub fn inputs(&self, expression: &'static Expression, keys: &[String]) -> Vec<Vec<String>> {
        let mut inputs = Vec::new();
        let mut pending = vec![(expression, keys.to_vec())];
        for _ in 0..MOST_STEPS {
            let Some((expression, keys)) = pending.pop() else { break };
            let (entry, depth) = self.module.expressions.enter(expression, keys.iter().map(String::as_str));
            let (expression, keys) = (entry.map_or(expression, |entry| entry.value), &keys[depth..]);
            for mut names in self.module.expressions.references(expression).iter().take(MOST_STEPS).cloned() {
                // Keys keep their meaning only through a bare reference.
                if expression.as_traversal().is_some_and(|traversal| traversal.operators.len() + 1 == names.len()) {
                    names.extend_from_slice(keys);
                }
                let rest = names.get(2..).unwrap_or_default().to_vec();
                match (names[0].as_str(), names.get(1).map(String::as_str)) {
                    ("var", Some(_)) if !inputs.contains(&names[1..].to_vec()) => inputs.push(names[1..].to_vec()),
                    ("local", Some(name)) => pending.extend(self.module.local(name).map(|local| (&local.value, rest))),
                    ("each", part) => {
                        pending.extend(self.each.map(|(collection, key)| match key.filter(|_| part == Some("value")) {
                            Some(key) => (collection, [vec![key.to_owned()], rest].concat()),
                            None => (collection, Vec::new()),
                        }))
                    }
                    (root, _) => pending.extend(
                        self.iterators
                            .iter()
                            .filter(|(name, _)| *name == root)
                            .map(|(_, collection)| (*collection, Vec::new())),
                    ),
                }
            }
        }
        inputs
    }
}
