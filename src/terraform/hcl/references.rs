//! What a local refers to, which a plan leaves out of its copy of the configuration.

use hcl_edit::expr::Traversal;
use hcl_edit::visit::{self, Visit};

use super::evaluation::Evaluation;
use crate::terraform::plan::{Instance, Reference};

impl Evaluation {
    /// None where the local is not found.
    pub fn references_of_local(&self, modules: &[Instance], name: &str) -> Option<Vec<Reference>> {
        let mut references = References::default();
        references.visit_expr(&self.module_instance(modules)?.module.local(name)?.item().value);
        self.spend(references.0.len()).then_some(references.0)
    }
}

#[derive(Default)]
struct References(Vec<Reference>);

impl Visit for References {
    fn visit_traversal(&mut self, traversal: &Traversal) {
        self.0.extend(Reference::start_of(traversal).map(|(reference, _)| reference));
        visit::visit_traversal(self, traversal);
    }
}
