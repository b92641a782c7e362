//! One plan's configuration, evaluated on demand: its module instances, their variables and locals,
//! and the settings of its resources.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::expression::NameScope;
use super::file::{File, FileEncoding, FileOwner, FileText};
use super::installed::Installed;
use super::module::{FoundBlock, ParsedModule, source_files};
use super::stage::OtherStages;
use super::traced::{PlaceRole, Traced, TracedValue};
use super::variables::{Assigned, Provenance};
use super::workspace::Samples;
use super::{Sources, terragrunt, variables};
use crate::terraform::plan::{Address, Inputs, Instance, Key, Mode, Resource, Value, is_local_source};
use crate::util::input;

/// Locals may refer to one another in a circle, and loops may nest. Past these, values are unknown.
const DEEPEST: usize = 96;
const MOST_STEPS: usize = 5_000_000;
const STEPS_PER_RESOURCE: usize = 1000;
const DEEPEST_MODULE: usize = 32;
const MOST_INSTANCES: usize = 100_000;
const MOST_SAMPLES: usize = 8;

pub struct Evaluation {
    pub(super) sources: Rc<Sources>,
    pub(super) inputs: Rc<Inputs>,
    /// These stand in for the files of the same paths.
    rewritten: Vec<Rc<File>>,
    module_instances: RefCell<HashMap<Vec<Instance>, Option<Rc<ModuleInstance>>>>,
    resources: RefCell<HashMap<Address, Option<Traced>>>,
    installed: OnceCell<Installed>,
    pub(super) other_stages: OnceCell<OtherStages>,
    pub(super) workspace: OnceCell<Option<String>>,
    /// Those that were met while the workspace was unknown.
    pub(super) workspace_names: RefCell<BTreeSet<String>>,
    pub(super) samples: Samples,
    assigned: RefCell<Option<Rc<Assigned>>>,
    /// That of the files as they stand, worked out for the first rewriting and handed to each.
    provenance: OnceCell<Option<Rc<Provenance>>>,
    steps: Cell<usize>,
    depth: Cell<usize>,
}

/// One instance of a module.
pub struct ModuleInstance {
    pub module: Rc<ParsedModule>,
    pub(super) folder: PathBuf,
    owner: FileOwner,
    caller: Option<(Rc<ModuleInstance>, Instance)>,
    known: RefCell<HashMap<(NameKind, String), Traced>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum NameKind {
    Variable,
    Local,
    Repetition,
}

impl ModuleInstance {
    pub(super) fn alone(module: Rc<ParsedModule>, folder: &Path, owner: FileOwner) -> ModuleInstance {
        ModuleInstance { module, folder: folder.to_owned(), owner, caller: None, known: RefCell::default() }
    }

    /// A name is unknown while it is being worked out, which ends any circle.
    fn once(&self, kind: NameKind, name: &str, work: impl FnOnce() -> Traced) -> Traced {
        let key = (kind, name.to_owned());
        if let Some(known) = self.known.borrow().get(&key) {
            return known.clone();
        }
        self.known.borrow_mut().insert(key.clone(), Traced::default());
        let value = work();
        self.known.borrow_mut().insert(key, value.clone());
        value
    }
}

impl Evaluation {
    pub fn new(sources: Rc<Sources>, inputs: Rc<Inputs>) -> Evaluation {
        Evaluation {
            sources,
            inputs,
            rewritten: Vec::new(),
            module_instances: RefCell::default(),
            resources: RefCell::default(),
            installed: OnceCell::new(),
            other_stages: OnceCell::new(),
            workspace: OnceCell::new(),
            workspace_names: RefCell::default(),
            samples: Samples::default(),
            assigned: RefCell::default(),
            provenance: OnceCell::new(),
            steps: Cell::new(0),
            depth: Cell::new(0),
        }
    }

    /// The same configuration, had these files been written.
    pub fn with(&self, rewritten: Vec<Rc<File>>) -> Evaluation {
        let find = || self.module_instance(&[]).map(|root| Rc::new(self.assigned(&root).provenance(self, &root)));
        let provenance = OnceCell::from(self.provenance.get_or_init(find).clone());
        Evaluation { rewritten, provenance, ..self.in_workspace(self.workspace().map(str::to_owned)) }
    }

    /// With some planned resources, by which it can tell the plan's workspace.
    pub fn held_against<'r>(self, resources: impl Iterator<Item = &'r Resource>) -> Evaluation {
        let sample = |resource: &Resource| Some((resource.parsed_address.clone()?, resource.after.clone()));
        let planned = resources.filter(|resource| resource.after != Value::Null && resource.held_in.is_none());
        Evaluation { samples: planned.take(MOST_SAMPLES).filter_map(sample).collect(), ..self }
    }

    /// None stands for one that is unknown.
    pub(super) fn in_workspace(&self, name: Option<String>) -> Evaluation {
        Evaluation { workspace: OnceCell::from(name), ..Evaluation::new(self.sources.clone(), self.inputs.clone()) }
    }

    /// A file of the modules read so far that does not parse, and so may declare anything.
    pub fn unparsed_file(&self) -> Option<&Path> {
        self.sources.unparsed.get().map(PathBuf::as_path)
    }

    /// The files that `-var-file` named.
    pub fn named_var_files(&self) -> Vec<PathBuf> {
        self.module_instance(&[]).map(|root| self.assigned(&root).provenance.named.clone()).unwrap_or_default()
    }

    /// A JSON file of the root that has `word`. Such files are not read as configuration.
    pub fn json_file_with(&self, word: &str) -> Option<PathBuf> {
        let mut files = source_files(self.sources.folder(), self.inputs.maker).into_iter();
        let has_it = |file: &PathBuf| input::read_text(file, input::SOURCE).is_ok_and(|text| text.contains(word));
        files.find(|file| file.extension().is_some_and(|ending| ending == "json") && has_it(file))
    }

    /// The collections over which the root's `import` blocks repeat.
    pub fn imports(&self) -> Vec<Traced> {
        let Some(root) = self.module_instance(&[]) else { return Vec::new() };
        let repetition = |block: &FoundBlock| {
            Some(self.scope(&root, &block.file).value(&block.item().body.get_attribute("for_each")?.value))
        };
        root.module.all(&["import"]).iter().filter_map(repetition).collect()
    }

    /// Counts work, and says whether there may be more.
    pub(super) fn spend(&self, steps: usize) -> bool {
        self.steps.set(self.steps.get().saturating_add(steps));
        self.steps.get() <= MOST_STEPS
    }

    pub(super) fn deeper(&self, work: impl FnOnce() -> Traced) -> Traced {
        if self.depth.get() == DEEPEST || !self.spend(1) {
            return Traced::default();
        }
        self.depth.set(self.depth.get() + 1);
        let value = work();
        self.depth.set(self.depth.get() - 1);
        // Only text grows by being joined to itself.
        if matches!(value.shape, TracedValue::Text(_)) && !self.spend(value.size()) { Traced::default() } else { value }
    }

    pub(super) fn scope<'e>(&'e self, module_instance: &'e ModuleInstance, file: &'e Rc<File>) -> NameScope<'e> {
        NameScope { evaluation: self, module_instance, file, names: Vec::new() }
    }

    pub(super) fn file(&self, path: &Path, owner: FileOwner) -> Option<Rc<File>> {
        self.sources.file(path, owner).map(|file| self.current(&file))
    }

    /// The user's file of which a patch has the text.
    pub fn parsed(&self, text: &FileText) -> Option<Rc<File>> {
        match text.encoding {
            FileEncoding::NewFile => Some(File::new_at(text.path())),
            _ => self.file(text.path(), FileOwner::User),
        }
    }

    fn current(&self, file: &Rc<File>) -> Rc<File> {
        self.rewritten.iter().find(|new| new.path() == file.path()).unwrap_or(file).clone()
    }

    fn module(&self, folder: &Path, owner: FileOwner) -> Rc<ParsedModule> {
        let module = self.sources.module(folder, owner, self.inputs.maker);
        if module.files.iter().all(|file| Rc::ptr_eq(&self.current(file), file)) {
            return module;
        }
        Rc::new(ParsedModule::of(
            module.files.iter().map(|file| self.current(file)).collect(),
            module.has_unread_override,
        ))
    }

    /// None where the module's files are not at hand.
    pub fn module_instance(&self, calls: &[Instance]) -> Option<Rc<ModuleInstance>> {
        if let Some(known) = self.module_instances.borrow().get(calls) {
            return known.clone();
        }
        let module_instance =
            if calls.len() <= DEEPEST_MODULE { self.find_module_instance(calls).map(Rc::new) } else { None };
        self.module_instances.borrow_mut().insert(calls.to_vec(), module_instance.clone());
        module_instance
    }

    fn find_module_instance(&self, calls: &[Instance]) -> Option<ModuleInstance> {
        let Some((call, outer)) = calls.split_last() else {
            let layout = terragrunt::layout(self).map(|layout| (layout.module, layout.owner));
            let (folder, owner) = layout.unwrap_or((self.sources.folder().to_owned(), FileOwner::User));
            return Some(ModuleInstance::alone(self.module(&folder, owner), &folder, owner));
        };
        let caller = self.module_instance(outer)?;
        let source = caller.module.attribute(&["module", &call.name], "source")?;
        let source = self.scope(&caller, source.file()).value(&source.item().value).text()?;
        let (folder, owner) = match is_local_source(&source) {
            true => (caller.folder.join(source), caller.owner),
            false => (self.installed.get_or_init(|| Installed::read(self)).folder(calls)?, FileOwner::Installer),
        };
        Some(ModuleInstance {
            caller: Some((caller, call.clone())),
            ..ModuleInstance::alone(self.module(&folder, owner), &folder, owner)
        })
    }

    pub(super) fn local(&self, module_instance: &ModuleInstance, name: &str) -> Traced {
        let value = || {
            module_instance
                .module
                .local(name)
                .map(|local| self.scope(module_instance, local.file()).attribute(local.item(), PlaceRole::Local))
        };
        module_instance.once(NameKind::Local, name, || value().unwrap_or_default())
    }

    pub(super) fn variable(&self, module_instance: &ModuleInstance, name: &str) -> Traced {
        module_instance.once(NameKind::Variable, name, || {
            variables::conformed(self, module_instance, name, self.given(module_instance, name))
        })
    }

    fn given(&self, module_instance: &ModuleInstance, name: &str) -> Traced {
        let Some((caller, call)) = &module_instance.caller else {
            return variables::of_root(self, module_instance, name, &self.assigned(module_instance));
        };
        let labels = ["module", &call.name];
        match caller.module.attribute(&labels, name) {
            Some(given) => {
                self.inside(caller, given.file(), &labels, call).attribute(given.item(), PlaceRole::Argument)
            }
            None => variables::default(self, module_instance, name),
        }
    }

    fn assigned(&self, root: &ModuleInstance) -> Rc<Assigned> {
        if self.assigned.borrow().is_none() {
            // A variable file that refers to a variable must not start this again.
            self.assigned.replace(Some(Rc::default()));
            let known = self.provenance.get().and_then(Option::as_deref);
            self.assigned.replace(Some(Rc::new(Assigned::read(self, root, known))));
        }
        self.assigned.borrow().clone().unwrap_or_default()
    }

    /// The block's `for_each` or `count`. Missing if it has neither.
    pub fn repetition(&self, module_instance: &ModuleInstance, labels: &[&str]) -> Traced {
        module_instance.once(NameKind::Repetition, &labels.join(" "), || {
            let found = module_instance
                .module
                .attribute(labels, "for_each")
                .or_else(|| module_instance.module.attribute(labels, "count"));
            found.map_or(TracedValue::Missing.into(), |found| {
                self.scope(module_instance, found.file()).attribute(found.item(), PlaceRole::Setting)
            })
        })
    }

    /// The scope inside one instance of a block.
    fn inside<'e>(
        &'e self,
        module_instance: &'e ModuleInstance,
        file: &'e Rc<File>,
        labels: &[&str],
        instance: &Instance,
    ) -> NameScope<'e> {
        let object =
            |pairs: Vec<(&str, Traced)>| Traced::map(pairs.into_iter().map(|(key, item)| (key.to_owned(), item)));
        let name = match &instance.key {
            Some(Key::Index(index)) => {
                Some(("count", object(vec![("index", TracedValue::Number(*index as f64).into())])))
            }
            Some(Key::Name(key)) => {
                let value = member(&self.repetition(module_instance, labels), key);
                Some(("each", object(vec![("key", Traced::text_of(key)), ("value", value)])))
            }
            None => None,
        };
        NameScope {
            names: name.into_iter().map(|(name, value)| (name.into(), value)).collect(),
            ..self.scope(module_instance, file)
        }
    }

    /// What the files set for one instance of a resource. None where its block is not found.
    pub fn settings(&self, address: &Address) -> Option<Traced> {
        self.resources.borrow_mut().entry(address.clone()).or_insert_with(|| self.evaluate(address)).clone()
    }

    /// The entry of a map, or the element of a list, that makes this instance. Of several, the innermost.
    pub fn entry_of(&self, address: &Address) -> Option<Traced> {
        let entry = |(depth, (labels, instance)): (usize, (Vec<&str>, &Instance))| {
            let Some(Key::Name(key)) = &instance.key else { return None };
            let entry = member(&self.repetition(&*self.module_instance(&address.modules[..depth])?, &labels), key);
            let entry = entry.written_under(key).unwrap_or(&entry);
            matches!(entry.supplier()?.shape, TracedValue::Map(_)).then(|| entry.clone())
        };
        address.levels().enumerate().filter_map(entry).last()
    }

    fn evaluate(&self, address: &Address) -> Option<Traced> {
        let (module_instance, labels) = (self.module_instance(&address.modules)?, address.labels());
        // Each resource that is asked for brings its own share of work, so that a large plan is no excuse.
        self.steps.set(self.steps.get().saturating_sub(STEPS_PER_RESOURCE));
        let blocks = Some(module_instance.module.declaration(&labels)).filter(|blocks| !blocks.is_empty())?;
        let settings = blocks.iter().flat_map(|block| {
            self.inside(&module_instance, &block.file, &labels, &address.resource).settings(&block.item().body)
        });
        Some(Traced::map(settings))
    }

    /// The block that declares a resource, unless an override changes it.
    pub fn block(&self, address: &Address) -> Option<FoundBlock> {
        match self.module_instance(&address.modules)?.module.declaration(&address.labels()) {
            [only] => Some(only.clone()),
            _ => None,
        }
    }

    /// Whether the files make this instance. None where they do not decide it.
    pub fn declares(&self, address: &Address) -> Option<bool> {
        for (depth, (labels, instance)) in address.levels().enumerate() {
            let module_instance = self.module_instance(&address.modules[..depth])?;
            let repetition = self.repetition(&module_instance, &labels);
            let is_there = match &instance.key {
                _ if module_instance.module.all(&labels).is_empty() => false,
                _ if repetition.is_unknown() || repetition.has_unknown_key() => return None,
                Some(key) => !repetition.is_missing() && !repetition.lacks(key),
                None => repetition.is_missing(),
            };
            if !is_there {
                return Some(false);
            }
        }
        Some(true)
    }

    /// The settings of every resource whose files are at hand. A block with an unknown repetition
    /// counts as one instance. None if that is too much work.
    pub fn all_settings(&self) -> Option<BTreeMap<Address, Traced>> {
        let mut all = BTreeMap::new();
        for (modules, module_instance) in self.all_module_instances()? {
            for labels in module_instance.module.labels_of("resource").filter(|labels| labels.len() == 2) {
                for resource in self.instances(&module_instance, &with_type("resource", labels))? {
                    let address =
                        Address { modules: modules.clone(), mode: Mode::Managed, kind: labels[0].clone(), resource };
                    all.insert(address.clone(), self.evaluate(&address).unwrap_or_default());
                    self.spend(STEPS_PER_RESOURCE).then_some(())?;
                }
            }
        }
        self.spend(0).then_some(all)
    }

    /// Each with the calls that lead to it. None if there are too many.
    pub(super) fn all_module_instances(&self) -> Option<Vec<(Vec<Instance>, Rc<ModuleInstance>)>> {
        let (mut all, mut pending) = (Vec::new(), vec![Vec::new()]);
        while let Some(modules) = pending.pop() {
            let Some(module_instance) = self.module_instance(&modules) else { continue };
            for labels in module_instance.module.labels_of("module") {
                let calls = self.instances(&module_instance, &with_type("module", labels))?;
                pending.extend(calls.into_iter().map(|call| [modules.as_slice(), &[call]].concat()));
            }
            all.push((modules, module_instance));
        }
        Some(all)
    }

    /// None if there are too many. An unknown repetition gives one without a key.
    fn instances(&self, module_instance: &ModuleInstance, labels: &[&str]) -> Option<Vec<Instance>> {
        let repetition = self.repetition(module_instance, labels);
        let names =
            || -> Option<_> { repetition.items()?.iter().map(|(key, _)| Some(Some(Key::Name(key.text()?)))).collect() };
        let keys: Vec<Option<Key>> = match repetition.number() {
            Some(count) if count > MOST_INSTANCES as f64 => return None,
            Some(count) => (0..count as usize).map(|index| Some(Key::Index(index))).collect(),
            None => names().unwrap_or(vec![None]),
        };
        let name = labels.last()?;
        self.spend(keys.len() * 20)
            .then(|| keys.into_iter().map(|key| Instance { name: (*name).to_owned(), key }).collect())
    }
}

fn with_type<'l>(kind: &'l str, labels: &'l [String]) -> Vec<&'l str> {
    [kind].into_iter().chain(labels.iter().map(String::as_str)).collect()
}

/// `each.value` of an instance that the plan shows to exist.
fn member(collection: &Traced, key: &str) -> Traced {
    let found = match &collection.shape {
        TracedValue::Set(items) => {
            let position = items.binary_search_by(|item| item.text().unwrap_or_default().as_str().cmp(key));
            position.map_or(Traced::text_of(key), |position| collection.part(&items[position]))
        }
        // Whatever `condition ? map : {}` turned on, it chose the map.
        TracedValue::Unknown => match &*collection.operands {
            [_, map, empty] | [_, empty, map] if empty.values().is_some_and(|values| values.is_empty()) => {
                member(map, key)
            }
            _ => collection.key(key),
        },
        _ => collection.key(key),
    };
    if found.is_missing() { Traced::default() } else { found }
}
