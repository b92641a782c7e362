//! `poolguard audit`: gathers the evidence, plays the scenarios and prints the result.

use jiff::Timestamp;

use super::args::AuditArgs;
use super::console::Console;
use super::{evidence, invocation, progress, workspace};
use crate::audit::{self, Refusal, Request};
use crate::kubernetes::{Index, dump_command};
use crate::report::Failure;
use crate::report::audit::Length;
use crate::simulate::ClusterModel;

pub fn run(args: &AuditArgs, console: &Console) -> Result<u8, Failure> {
    let config = workspace::nearest_config(args.config.clone())?;
    let facts = evidence::required(&args.source, &config, "audit")?;
    let index = Index::new(&facts);
    let now = Timestamp::now();
    let model = ClusterModel::new(&index, now);
    let request = Request { scenarios: &args.scenario, survive: &args.survive, config: &config, now };
    let bar = progress::of_scenarios();
    let audit = audit::run(&model, &request, |played, all| {
        bar.set_length(all as u64);
        bar.set_position(played as u64);
    });
    bar.finish_and_clear();
    let audit = audit.map_err(failure)?;
    let length = if invocation::is_verbose(args.verbose) { Length::Verbose } else { Length::Short };
    console.print(&args.format.render(&audit, length, console.look))?;
    Ok(u8::from(audit.conclusion.is_blocked()))
}

fn failure(refusal: Refusal) -> Failure {
    match refusal {
        Refusal::NoNodes => {
            let help = format!("make a dump with: {}", dump_command::for_any_cluster());
            Failure::new("the cluster evidence", "has no node, so there is nothing to audit", Some(&help))
        }
        Refusal::Unplayable(kind) => {
            let help = format!("{}. Leave this kind out, or see that the evidence has the nodes' labels", kind.lack());
            Failure::new(format!("--survive {}", kind.name()), "cannot be played on this cluster", Some(&help))
        }
        Refusal::NothingRequired => {
            let help = "leave out --survive, and what --scenario names is required";
            Failure::new("--survive", "names no kind of scenario that --scenario names", Some(help))
        }
        Refusal::NoSuchScenario { typed, closest } => {
            let guess = closest.map(|name| format!("did you mean `{name}`? ")).unwrap_or_default();
            let help = format!("{guess}The forms are now, node:NAME, roll:POOL, pool:POOL and zone:ZONE");
            Failure::new(format!("--scenario {typed}"), "names nothing in this cluster", Some(&help))
        }
    }
}
