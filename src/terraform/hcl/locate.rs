//! An address and an attribute become places in the user's files.

use std::collections::HashSet;

use super::descend::{Place, descend};
use super::evaluation::Evaluation;
use super::excerpt_filter::ExcerptFilter;
use super::file::FileOwner;
use super::template_file;
use super::traced::{PlaceRole, TracePlace, Traced};
use crate::terraform::highlight::Highlight;
use crate::terraform::plan::{Action, Address, Change, Path, Reason, Resource, Secrets, Step};
use crate::util::span::{Origin, Span};

const MOST_MARKS: usize = 8;
const LONGEST_LABEL: usize = 100;

#[derive(Clone, Copy)]
pub struct Locator<'a> {
    pub evaluation: &'a Evaluation,
    pub secrets: &'a Secrets,
}

/// One resource, as its files have it.
struct WrittenResource<'a> {
    resource: &'a Resource,
    address: Address,
    settings: Traced,
    screen: ExcerptFilter<'a>,
}

impl<'a> Locator<'a> {
    fn declared(&self, resource: &'a Resource) -> Option<WrittenResource<'a>> {
        let is_gone = matches!(resource.reason, Reason::BlockRemoved | Reason::ModuleRemoved);
        let address = resource.parsed_address.clone().filter(|_| !is_gone)?;
        let settings = self.evaluation.settings(&address)?;
        let settings = resource.held_in.as_ref().map_or(settings.clone(), |holder| settings.key(holder));
        Some(WrittenResource { resource, address, settings, screen: ExcerptFilter::new(resource, self.secrets) })
    }

    /// The spans of `highlights`, and of the module arguments behind them; none where the block is not found.
    pub fn spans(&self, highlights: &[Highlight], resource: &'a Resource) -> Vec<Span> {
        let Some(declared) = self.declared(resource) else { return Vec::new() };
        let located = highlights.iter().take(MOST_MARKS).filter_map(|mark| self.spans_of(mark, &declared));
        let mut seen = HashSet::new();
        located.flatten().filter(|span| seen.insert((span.file.clone(), span.line, span.columns))).collect()
    }

    fn spans_of(&self, mark: &Highlight, declared: &WrittenResource<'_>) -> Option<Vec<Span>> {
        let WrittenResource { resource, address, settings, screen } = declared;
        let holder = resource.held_in.as_deref().filter(|_| !mark.path.0.is_empty()).map(Path::key).unwrap_or_default();
        let whole = &Highlight { path: holder.join(&mark.path), ..mark.clone() };
        let module_instance = self.evaluation.module_instance(&address.modules)?;
        let block = module_instance
            .module
            .block(&address.labels(), whole.path.0.first().and_then(Step::key).unwrap_or_default())?;
        let planned = if resource.action == Action::Delete { &resource.before } else { &resource.after };
        let place = descend(block.item(), &whole.path, planned)?;
        let span = match &place.written {
            Some((value, _)) => screen.argument(&block.file.lines, place.range.clone(), value, &label(whole, &place)),
            None => block.file.lines.span(place.range.clone(), &label(whole, &place)),
        };
        let value = match mark.path.0.is_empty() {
            true if resource.reason == Reason::InstanceRemoved => {
                Some(self.evaluation.repetition(&module_instance, &address.labels()))
            }
            true => None,
            false => settings.along(&mark.path, planned).into_iter().rfind(|value| !value.is_missing()),
        };
        let caller = value.as_ref().and_then(Traced::caller).map(|place| screen.place(place, Span::PASSED_ON));
        let mut spans: Vec<Span> = [Span { is_installed: block.file.owner == FileOwner::Installer, ..span }]
            .into_iter()
            .chain(caller)
            .collect();
        if place.written.is_some_and(|(_, path)| holds_secret(resource, &Path(path.0[holder.0.len()..].to_vec()))) {
            spans.iter_mut().for_each(|span| span.excerpt = None);
        }
        Some(spans)
    }

    /// For each change of `resource`, the place that supplies its new value. `siblings` are other instances of its block.
    pub fn origins(
        &self,
        resource: &'a Resource,
        changes: &[&Change],
        siblings: &[&'a Resource],
    ) -> Vec<Option<Origin>> {
        let declared = self.declared(resource);
        let origin = |change: &&Change| {
            let WrittenResource { address, settings, screen, .. } = declared.as_ref()?;
            let made = settings.making(change, &resource.after)?;
            let shown = Highlight::change(change, "").shown.within(LONGEST_LABEL);
            let label = format!("sets {}: {shown}", change.path);
            if let Some(span) = template_file::edited_line(&made, change, &label) {
                return Some(Origin { span, name: None, selector: None });
            }
            let entry = self.falls_back(&made, change, siblings).then(|| self.evaluation.entry_of(address)).flatten();
            let mut origin = match entry {
                Some(entry) => Origin {
                    name: None,
                    ..self.origin(&entry, screen, &format!("leaves {} to a default: {shown}", change.path))?
                },
                None => self.origin(&made, screen, &label)?,
            };
            if holds_secret(resource, &change.path) {
                origin.span.excerpt = None;
                origin.name.take_if(|name| name.contains(['.', '[']));
            }
            Some(origin)
        };
        changes.iter().map(origin).collect()
    }

    /// Whether `made` is a default that nobody edited, so that the edit took out the line which overruled it.
    fn falls_back(&self, made: &Traced, change: &Change, siblings: &[&'a Resource]) -> bool {
        let Some(place) = made.places().next() else { return false };
        let keeps_it = |sibling: &&'a Resource| {
            let value = || Some(self.declared(sibling)?.settings.at(&change.path, &sibling.after));
            let is_from_there = |value: Traced| value.places().next().is_some_and(|own| own.is_at(place));
            sibling.before.at(&change.path).same_as(&change.after) && value().is_some_and(is_from_there)
        };
        let is_installed = made.supplier().is_none() && place.role == PlaceRole::Variable;
        made.is_literal() && (is_installed || siblings.iter().any(keeps_it))
    }

    /// The collection that no longer lists a removed instance, or the module instance around it.
    pub fn origin_of_removal(&self, resource: &'a Resource) -> Option<Origin> {
        let address = resource.parsed_address.as_ref()?;
        let repetition = address.levels().enumerate().find_map(|(depth, (labels, instance))| {
            let module_instance = self.evaluation.module_instance(&address.modules[..depth])?;
            let left = self.evaluation.repetition(&module_instance, &labels);
            left.lacks(instance.key.as_ref()?).then_some(left)
        })?;
        self.origin(
            repetition.written_collection(),
            &ExcerptFilter::new(resource, self.secrets),
            "no longer includes it",
        )
    }

    fn origin(&self, value: &Traced, screen: &ExcerptFilter<'_>, label: &str) -> Option<Origin> {
        let supplier = value.supplier()?;
        let place: &TracePlace = supplier.places().next()?;
        // An element is shown with the name of its list where that is on the same line.
        let is_beside =
            |outer: &&TracePlace| outer.holds(place) && !outer.file.text()[outer.range.clone()].contains('\n');
        let named =
            supplier.places().take(2).filter(is_beside).find(|outer| !matches!(outer.role, PlaceRole::Element(_)));
        let name = supplier.name_at_source().filter(|name| !self.secrets.occur_in(name));
        Some(Origin {
            span: screen.place(named.unwrap_or(place), label),
            name,
            selector: supplier.selector().map(str::to_owned),
        })
    }
}

/// An expression may encode a secret, so one anywhere in the argument keeps its lines hidden.
fn holds_secret(resource: &Resource, path: &Path) -> bool {
    [&resource.before, &resource.after].iter().any(|side| side.at(&path.argument()).holds_sensitive())
}

/// Names the attribute wherever the line alone does not.
fn label(mark: &Highlight, place: &Place) -> String {
    let shown = mark.shown.within(LONGEST_LABEL);
    let is_evident = mark.path.0.is_empty() || place.written.is_some() && (mark.path.0.len() == 1 || !mark.is_change());
    match (is_evident, mark.is_change()) {
        (true, false) => mark.label.clone(),
        (true, true) => format!("{shown}: {}", mark.label),
        (false, _) => format!("{} = {shown}: {}", mark.path, mark.label),
    }
}
