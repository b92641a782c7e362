//! An address and an attribute become a span in a `.tf` file.

mod descend;
mod expressions;
mod inputs;
mod module;
mod shown;

use std::collections::{HashMap, HashSet};
use std::path::{Path as FilePath, PathBuf};

use descend::{Place, descend};
use expressions::Argument;
use inputs::Bindings;
use module::{Module, PastLimit};
use serde::Deserialize;
use shown::Screen;

use crate::input;
use crate::mark::Mark;
use crate::span::Span;
use crate::text;
use crate::tfplan::{Action, Address, Instance, Path, Reason, Resource, Secrets, Step, is_local_source};

pub const LOCK_FILE: &str = ".terraform.lock.hcl";
const MOST_MARKS: usize = 8;
const MOST_CALLERS: usize = 2;

/// Whether `folder` is where a configuration was planned.
pub fn is_root(folder: &FilePath) -> bool {
    folder.join(LOCK_FILE).is_file() || has_sources(folder)
}

pub fn has_sources(folder: &FilePath) -> bool {
    !module::source_files(folder).is_empty()
}

/// The configuration under one root, parsed as findings need it.
pub struct Sources {
    root: PathBuf,
    /// Never freed, so that what is looked up in one can be kept for the whole run.
    modules: HashMap<PathBuf, &'static Module>,
    /// The folder of each installed module, by its dotted call path.
    installed: Option<HashMap<String, String>>,
    /// The files that are past a limit, each with the cause.
    pub refused: Vec<(PathBuf, PastLimit)>,
}

/// One module on the way from the root to a resource.
struct Frame {
    module: &'static Module,
    is_installed: bool,
}

impl Sources {
    pub fn new(root: &FilePath) -> Sources {
        Sources { root: root.to_owned(), modules: HashMap::new(), installed: None, refused: Vec::new() }
    }

    /// The spans of `marks`, and of the module arguments behind them; none where the block is not found.
    pub fn locate(&mut self, marks: &[Mark], resource: &Resource, secrets: &Secrets) -> Vec<Span> {
        let is_gone = matches!(resource.reason, Reason::BlockRemoved | Reason::ModuleRemoved);
        let Some(address) = Address::parse(&resource.address).filter(|_| !is_gone) else { return Vec::new() };
        let Some(frames) = self.frames(&address.modules) else { return Vec::new() };
        let screen = Screen::new(resource, secrets);
        let located =
            marks.iter().take(MOST_MARKS).filter_map(|mark| spans_of(mark, resource, &address, &frames, &screen));
        let mut seen = HashSet::new();
        located.flatten().filter(|span| seen.insert((span.file.clone(), span.line, span.columns))).collect()
    }

    /// Whether the root's files declare the resource, or the module that holds it.
    pub fn declares(&mut self, address: &str) -> bool {
        let root = self.module(&self.root.clone());
        Address::parse(address).is_some_and(|address| match address.modules.first() {
            Some(call) => root.declares(&["module", &call.name]),
            None => root.declares(&["resource", &address.kind, &address.resource.name]),
        })
    }

    fn frames(&mut self, calls: &[Instance]) -> Option<Vec<Frame>> {
        let mut folder = self.root.clone();
        let mut frames = vec![Frame { module: self.module(&folder), is_installed: false }];
        for (depth, call) in calls.iter().enumerate() {
            let caller = frames.last()?;
            let source = caller.module.attribute(&["module", &call.name], "source")?.item.value.as_str()?;
            let is_installed = caller.is_installed || !is_local_source(source);
            folder = match is_local_source(source) {
                true => folder.join(source),
                false => self.installed_folder(&calls[..=depth])?,
            };
            frames.push(Frame { module: self.module(&folder), is_installed });
        }
        Some(frames)
    }

    fn module(&mut self, folder: &FilePath) -> &'static Module {
        let read = || {
            let module = Module::read(folder).map_err(|refusal| self.refused.push(refusal));
            &*Box::leak(Box::new(module.unwrap_or_default()))
        };
        self.modules.entry(folder.to_owned()).or_insert_with(read)
    }

    fn installed_folder(&mut self, calls: &[Instance]) -> Option<PathBuf> {
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Manifest {
            modules: Vec<Record>,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Record {
            key: String,
            dir: String,
        }
        let read = || {
            let file = Some(self.root.join(".terraform/modules/modules.json")).filter(|file| file.is_file())?;
            let manifest: Manifest = serde_json::from_str(&input::read_text(&file, input::SOURCE).ok()?).ok()?;
            Some(manifest.modules.into_iter().map(|record| (record.key, record.dir)).collect())
        };
        let installed = self.installed.get_or_insert_with(|| read().unwrap_or_default());
        let key: Vec<&str> = calls.iter().map(|call| call.name.as_str()).collect();
        Some(self.root.join(installed.get(&key.join("."))?))
    }
}

fn spans_of(
    mark: &Mark,
    resource: &Resource,
    address: &Address,
    frames: &[Frame],
    screen: &Screen<'_>,
) -> Option<Vec<Span>> {
    let frame = frames.last()?;
    let holder = resource.held_in.as_deref().filter(|_| !mark.path.0.is_empty()).map(Path::key).unwrap_or_default();
    let mark = &Mark { path: holder.join(&mark.path), ..mark.clone() };
    let key = ["resource", &address.kind, &address.resource.name];
    let block = frame.module.block(&key, mark.path.0.first().and_then(Step::key).unwrap_or_default())?;
    let planned = if resource.action == Action::Delete { &resource.before } else { &resource.after };
    let place = descend(block.item, &mark.path, planned, &frame.module.expressions)?;
    let span = match place.expression.filter(|_| place.reached.is_some()) {
        Some(value) => screen.argument(block.lines, place.range.clone(), value, &label(mark, &place)),
        None => block.lines.span(place.range.clone(), &label(mark, &place)),
    };
    let each = frame.module.attribute(&key, "for_each").map(|each| &each.item.value);
    let bindings = Bindings {
        module: frame.module,
        each: each.map(|each| (each, address.resource.key.as_deref())),
        iterators: &place.iterators,
    };
    let inputs = match (&place.reached, place.expression) {
        (Some(reached), Some(expression)) => {
            let keys: Vec<String> =
                mark.path.0[reached.0.len()..].iter().map_while(Step::key).map(str::to_owned).collect();
            bindings.inputs(expression, &keys)
        }
        (None, Some(collection)) => bindings.inputs(collection, &[]),
        _ if resource.reason == Reason::InstanceRemoved && mark.path.0.is_empty() => {
            let instances = each.or(frame.module.attribute(&key, "count").map(|count| &count.item.value));
            instances.map(|instances| bindings.inputs(instances, &[])).unwrap_or_default()
        }
        _ => Vec::new(),
    };
    let mut spans = vec![Span { is_installed: frame.is_installed, ..span }];
    spans
        .extend(inputs.iter().filter_map(|input| argument(input, &address.modules, frames, screen)).take(MOST_CALLERS));
    // An expression may encode a secret, so one anywhere in the attribute keeps its lines hidden.
    let written = place.reached.map(|reached| Path(mark.path.0[..holder_length(&reached)].to_vec()));
    if written
        .is_some_and(|path| resource.before.at(&path).holds_sensitive() || resource.after.at(&path).holds_sensitive())
    {
        spans.iter_mut().for_each(|span| span.excerpt = None);
    }
    Some(spans)
}

/// Names the attribute wherever the line alone does not.
fn label(mark: &Mark, place: &Place) -> String {
    let shown = text::shortened(&mark.shown, 100);
    let is_evident = mark.path.0.is_empty() || place.reached.is_some() && (mark.path.0.len() == 1 || !mark.is_change);
    match (is_evident, mark.is_change) {
        (true, false) => mark.label.clone(),
        (true, true) => format!("{shown}: {}", mark.label),
        (false, _) => format!("{} = {shown}: {}", mark.path, mark.label),
    }
}

/// How many steps of `path` name the attribute itself, without the keys into its value.
fn holder_length(path: &Path) -> usize {
    let last_block = path.0.iter().rposition(|step| matches!(step, Step::Index(_)));
    last_block.map_or(1, |position| position + 2).min(path.0.len())
}

/// The outermost module argument that feeds `input` of the innermost frame.
fn argument(input: &[String], calls: &[Instance], frames: &[Frame], screen: &Screen<'_>) -> Option<Span> {
    let (call, outer_calls) = calls.split_last()?;
    let caller = &frames[outer_calls.len()];
    let key = ["module", &call.name];
    let (name, keys) = input.split_first()?;
    let attribute = caller.module.attribute(&key, name)?;
    let (entry, used) = caller.module.expressions.enter(&attribute.item.value, keys.iter().map(String::as_str));
    let Argument { range, value: expression } = entry.or_else(|| Argument::of(attribute.item))?;
    let each = caller.module.attribute(&key, "for_each").map(|each| (&each.item.value, call.key.as_deref()));
    let further = Bindings { module: caller.module, each, iterators: &[] }.inputs(expression, &keys[used..]);
    further.iter().find_map(|input| argument(input, outer_calls, frames, screen)).or_else(|| {
        Some(Span {
            is_installed: caller.is_installed,
            ..screen.argument(attribute.lines, range, expression, &format!("passed to module.{} here", call.name))
        })
    })
}
