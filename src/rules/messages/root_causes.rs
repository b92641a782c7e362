//! The words for what is behind a change, and for taking it back.

use crate::profiles::scheduling::SCHEDULING;
use crate::rules::{Act, CauseKind, Remedy, RootCause, RootCauses};
use crate::terraform::highlight::Highlight;
use crate::terraform::plan::{Action, Change, ModuleAddress, Path, Resource, Value};
use crate::terraform::references::{Upstream, UpstreamBasis, UpstreamSource, Wait};
use crate::util::grouping::distinct;
use crate::util::span::Origin;
use crate::util::text;
use crate::util::text::{listed, shell_word};

const LONGEST_CHANGE: usize = 120;

impl RootCauses<'_> {
    /// An address without the module that it shares with the subject.
    fn nearby<'t>(&self, address: &'t str) -> &'t str {
        let module = self.subject.parsed_address.as_ref().map(|own| format!("{}.", ModuleAddress(&own.modules)));
        module.and_then(|module| address.strip_prefix(&module)).unwrap_or(address)
    }

    /// What the user would call one cause's edit. None where nobody made one.
    fn name(&self, root: &RootCause<'_>) -> Option<String> {
        let (resource, change) = root.edit().filter(|(_, change)| change.after != Value::Unknown)?;
        Some(match root.origin.as_ref().and_then(name_of) {
            Some(name) => name,
            None if resource.address == self.subject.address => change.path.to_string(),
            None => format!("{} in {}", last_name(&change.path), self.nearby(&resource.address)),
        })
    }

    /// `web_disk`, `volume_size in aws_launch_template.web`, or `the result of data.aws_ami.node`.
    /// None where the attributes' own names say it all.
    pub fn edits(&self) -> Option<String> {
        let name = |root: &RootCause<'_>| match &root.kind {
            CauseKind::Outside(Upstream { source: UpstreamSource::LookedUp { data, .. }, .. }) => {
                format!("the result of {}", self.nearby(data))
            }
            _ => self.name(root).unwrap_or_else(|| root.asked.path.to_string()),
        };
        let is_plain = |root: &RootCause<'_>| {
            name(root) == root.asked.path.to_string()
                || matches!(root.kind, CauseKind::Own)
                    && root.origin.as_ref().is_none_or(|origin| origin.name.is_none())
        };
        (!self.roots.iter().all(is_plain)).then(|| listed(distinct(self.roots.iter().map(name))))
    }

    /// Why `paths` force a replacement, to follow a colon.
    pub fn forces(&self, paths: &str) -> String {
        match self.edits() {
            _ if self.is_only_deferred() => {
                let sources = self.roots.iter().filter_map(|root| match root.kind {
                    CauseKind::Outside(Upstream { source: UpstreamSource::Deferred { data, .. }, .. }) => {
                        Some(self.nearby(data))
                    }
                    _ => None,
                });
                format!("{paths} stays unknown until apply reads {}", listed(distinct(sources)))
            }
            _ if self.is_all(|kind| matches!(kind, CauseKind::Drift)) => {
                format!("{paths} changed outside Terraform, and cannot be changed back in place")
            }
            Some(edits) => format!("{edits} changes {paths}, which cannot change in place"),
            None => format!("{paths} cannot change in place"),
        }
    }

    /// The edits in other resources.
    pub fn highlights(&self) -> Vec<Highlight> {
        let mark = |root: &RootCause<'_>| {
            let CauseKind::Upstream { resource, change } = root.kind else { return None };
            let label = format!("changes {}", root.asked.path);
            Some(Highlight {
                elsewhere: Some(self.nearby(&resource.address).to_owned()),
                ..Highlight::change(change, &label)
            })
        };
        self.roots.iter().filter_map(mark).collect()
    }

    /// A sentence for each cause that the marked attributes do not show by themselves.
    pub fn sentences(&self) -> Vec<String> {
        distinct(self.roots.iter().filter_map(|root| self.sentence(root)))
    }

    fn sentence(&self, root: &RootCause<'_>) -> Option<String> {
        let path = &root.asked.path;
        let named = root.origin.as_ref().and_then(name_of);
        Some(match root.kind {
            CauseKind::Own => format!("{} changes {path}{}.", named?, shown(&root.asked)),
            CauseKind::Drift => format!(
                "Nobody edited {path}. Refresh found it changed outside Terraform, and apply changes it back{}.",
                shown(&root.asked)
            ),
            CauseKind::Unread => return None,
            CauseKind::Unwritten => format!(
                "State has a value for {path}, and the configuration has none. Either it was taken out, or the service filled it in."
            ),
            CauseKind::Unstored => format!(
                "State has no value for {path}. Either it was just added, or the provider never stored it and every plan will ask for this."
            ),
            CauseKind::Upstream { resource, change } => format!(
                "{path} comes from {}, which is {} because {}{}.",
                self.nearby(&resource.address),
                if resource.action == Action::Update { "updated" } else { "replaced" },
                named.map_or(format!("{} changes", change.path), |name| format!("{name} changes {}", change.path)),
                shown(change)
            ),
            CauseKind::Outside(lead) => self.of_upstream(path, lead)?,
        })
    }

    fn of_upstream(&self, path: &Path, lead: &Upstream) -> Option<String> {
        let comes = if lead.basis == UpstreamBasis::Reference { "comes" } else { "probably comes" };
        Some(match &lead.source {
            UpstreamSource::Edit { .. } => return None,
            UpstreamSource::Made(made) => {
                let fate = if made.action == Action::Create { "is new" } else { "is replaced" };
                format!("{path} comes from {}, which {fate}.", self.nearby(&made.address))
            }
            UpstreamSource::LookedUp { data, change, .. } => format!(
                "{} {comes} from {}, whose result has changed{}. Unless that lookup was edited, nobody asked for this.",
                change.path,
                self.nearby(data),
                shown(change)
            ),
            UpstreamSource::Deferred { data, wait } => {
                let reason = match wait {
                    Wait::DependsOn { holder, on } if holder == data => {
                        format!(", because of its depends_on on {}", listed(on))
                    }
                    Wait::DependsOn { holder, on } => format!(", because {holder} has depends_on on {}", listed(on)),
                    Wait::ChangedReference => ", because it refers to a resource that this plan changes".to_owned(),
                    Wait::UnknownArgument => ", because one of its own arguments is unknown".to_owned(),
                    Wait::Unstated => String::new(),
                };
                format!(
                    "{path} {comes} from {}, which is read only at apply{reason}. An unknown value counts as a new one, even if it turns out to be the same.",
                    self.nearby(data)
                )
            }
        })
    }

    /// How to back out, a step for each kind of cause.
    pub fn undo(&self) -> Vec<Remedy> {
        let names = listed(distinct(self.roots.iter().filter_map(|root| self.name(root))));
        let put_back =
            (!names.is_empty()).then(|| Remedy::say(format!("If this was not meant, put {names} back.")).backing_out());
        put_back.into_iter().chain(self.hold()).collect()
    }

    /// How to keep what runs, where there may be no edit to take back.
    pub fn hold(&self) -> Vec<Remedy> {
        let mut steps: Vec<Remedy> = Vec::new();
        for step in self.roots.iter().flat_map(|root| self.steps(root)) {
            match steps.iter_mut().find(|known| known.text == step.text) {
                Some(known) => known.act.absorb(step.act),
                None => steps.push(step),
            }
        }
        steps
    }

    fn steps(&self, root: &RootCause<'_>) -> Vec<Remedy> {
        let is_installed = root.asker.declared.installed_module.is_some();
        let ignore = |lead: &str| (!is_installed).then(|| Remedy::ignore(lead, vec![ignored_path(root)]));
        let keep = |change: &Change, inputs: &[String]| write_in(change, root.asker, inputs);
        match root.kind {
            CauseKind::Drift if is_state_taint(&root.asked.before) => {
                let start = "Kubernetes set this taint for the state that the node is in. Start or mend the machine, and plan again. Copied into the configuration, the taint would replace the node once it runs.";
                [Remedy::say(start)].into_iter().chain(ignore("Or leave the taints to the cluster.")).collect()
            }
            CauseKind::Drift => {
                [keep(&root.asked, &[])].into_iter().chain(ignore("Or leave it to the service.")).collect()
            }
            CauseKind::Unwritten => vec![keep(&root.asked, &[])],
            CauseKind::Unstored | CauseKind::Unread => Vec::from_iter(ignore(
                "If the console shows that the nodes have it already, have Terraform overlook it.",
            )),
            CauseKind::Upstream { resource, .. }
                if resource.action != Action::Update
                    && resource.address.starts_with("module.")
                    && root.origin.as_ref().is_none_or(|origin| origin.name.is_none()) =>
            {
                vec![Remedy::say(format!(
                    "If a new version of a module brought this, go back to the old version until {} can be kept.",
                    self.nearby(&resource.address)
                ))]
            }
            CauseKind::Outside(Upstream { source: UpstreamSource::LookedUp { change, inputs, .. }, .. }) => {
                vec![keep(change, inputs)]
            }
            CauseKind::Outside(Upstream { source: UpstreamSource::Deferred { wait, .. }, .. }) => {
                vec![read_earlier(wait)]
            }
            _ => Vec::new(),
        }
    }
}

/// The path that the patch would use: that which forces the replacement, if one does.
fn ignored_path(root: &RootCause<'_>) -> Path {
    let forcing = root.asker.replace_paths.iter().find(|path| root.asked.path.starts_with(path));
    match root.kind {
        CauseKind::Unread => root.asked.path.attribute(),
        // An index that the configuration lacks is not ignored.
        _ if root.asked.after == Value::Null && root.asked.before.parts().next().is_some() => {
            root.asked.path.attribute()
        }
        _ => forcing.unwrap_or(&root.asked.path).argument(),
    }
}

fn is_state_taint(value: &Value) -> bool {
    let is_its_key = |text: String| SCHEDULING.state_taints.iter().any(|start| text.starts_with(start));
    value.exposed_text().is_some_and(is_its_key) || value.parts().any(is_state_taint)
}

/// Has the configuration state the value that runs now.
fn write_in(change: &Change, resource: &Resource, inputs: &[String]) -> Remedy {
    let place = match (&resource.declared.installed_module, inputs) {
        (None, _) => "in the configuration".to_owned(),
        (Some(_), []) => "through the module's inputs".to_owned(),
        (Some(_), inputs) => format!("through the module's inputs, of which it uses {}", listed(distinct(inputs))),
    };
    let lead = format!("To keep what runs now, give {} its present value {place}", change.path);
    match change.path.0.last().and_then(|step| step.key()) {
        _ if change.before.holds_sensitive() || change.path.is_hidden() || change.before == Value::Null => {
            Remedy::say(lead + ".")
        }
        Some(name) => {
            let name = Path::key(name).hcl().trim_matches(['[', ']']).to_owned();
            Remedy::run(lead + ":", [format!("{name} = {}", text::without_templates(&change.before.to_string()))])
        }
        None => Remedy::say(lead + "."),
    }
}

fn read_earlier(wait: &Wait) -> Remedy {
    match wait {
        Wait::DependsOn { holder, on } => {
            let targets: Vec<String> = on.iter().map(|target| shell_word(&format!("-target={target}"))).collect();
            Remedy::run(
                format!(
                    "Take depends_on off {holder}, or pass the value in from outside. Or, for this once, apply what it waits for on its own, and plan again:"
                ),
                [format!("terraform apply {}", targets.join(" "))],
            )
        }
        _ => Remedy::say(
            "Give the data source only arguments that this plan does not change. Or apply what it waits for on its own, with -target, and plan again.",
        ),
    }
}

impl Act {
    /// Adds the lines of another step with the same text.
    fn absorb(&mut self, other: Act) {
        if let (Act::IgnoreChanges(own), Act::IgnoreChanges(more)) = (self, other) {
            own.extend(more);
        }
    }
}

/// The plan does not say whether the value was edited, or what chooses it.
fn name_of(origin: &Origin) -> Option<String> {
    let name = origin.name.as_ref()?;
    Some(origin.selector.as_ref().map_or(name.clone(), |selector| format!("{name} (or {selector}, which chooses it)")))
}

/// ` from 100 to 300`, or nothing where the values are hidden.
fn shown(change: &Change) -> String {
    let [before, after] = text::shortened_sides(&change.before.to_string(), &change.after.to_string(), LONGEST_CHANGE);
    if change.before.is_sensitive() { String::new() } else { format!(" from {before} to {after}") }
}

/// `volume_size`, for `block_device_mappings[0].ebs[0].volume_size`.
fn last_name(path: &Path) -> Path {
    Path(path.argument().0.pop().filter(|step| step.key().is_some()).map_or(path.0.clone(), |name| vec![name]))
}
