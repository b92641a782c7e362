//! The words for a count and limits that contradict one another.

use super::phrases::{self, number, title};
use crate::finding::{Message, Remedy};
use crate::inventory::Pool;
use crate::rules::Bounds;
use crate::util::text::listed;

const NO_SIZE: &str = "No size meets both limits. The service may refuse them, or the autoscaler cannot act on them.";
const OUTSIDE: &str =
    "The pool is outside its own limits after apply. The service may refuse that, or resize the pool later.";

pub fn scaling_bounds(pool: &Pool<'_>, bounds: Bounds<'_>) -> Message {
    let (Bounds::MinimumAboveMaximum(pair) | Bounds::MinimumAboveCount(pair) | Bounds::CountAboveMaximum(pair)) =
        bounds;
    let [greater, lesser] = pair.map(|(_, total)| number(pool, total));
    let (fault, effect) = match bounds {
        Bounds::MinimumAboveMaximum(_) => (format!("a minimum of {greater} above its maximum of {lesser}"), NO_SIZE),
        Bounds::MinimumAboveCount(_) => (format!("a count of {lesser} under its minimum of {greater}"), OUTSIDE),
        Bounds::CountAboveMaximum(_) => (format!("a count of {greater} above its maximum of {lesser}"), OUTSIDE),
    };
    let [low, high] = pair.map(|(size, _)| &size.path);
    let [low_name, high_name] = [low, high].map(listed);
    Message {
        summary: format!("{} has {fault}", title(pool)),
        highlights: [
            phrases::highlights(pool, low, &format!("above {high_name}")),
            phrases::highlights(pool, high, &format!("under {low_name}")),
        ]
        .concat(),
        effect: effect.to_owned(),
        evidence: vec!["Autoscaling is on for the pool after apply.".to_owned()],
        fix: vec![Remedy::say(format!("Make {low_name} no greater than {high_name}."))],
        at_risk: Some("autoscaling"),
        ..Message::default()
    }
}
