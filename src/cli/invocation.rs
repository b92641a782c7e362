//! How this run was asked for, as far as a report depends on that.

use std::path::PathBuf;

use clap::ValueEnum;

use super::args::CheckArgs;
use crate::report::ReportStyle;
use crate::util::text::shell_word;

pub fn style(args: &CheckArgs) -> ReportStyle {
    ReportStyle { is_verbose: is_verbose(args.verbose), arguments: arguments(args).join(" ") }
}

pub fn is_verbose(by_flag: bool) -> bool {
    by_flag || std::env::var("POOLGUARD_VERBOSE").is_ok_and(|value| !["", "0", "false"].contains(&value.as_str()))
}

/// Those that bear on the findings. A waiver for one run is left out, since it is meant for no other.
fn arguments(args: &CheckArgs) -> Vec<String> {
    let path = |path: &PathBuf| path.display().to_string();
    let plans = args.plans.iter().map(path).map(|plan| if plan == "-" { "PLAN".to_owned() } else { plan });
    let mut words = Vec::from_iter(plans.chain(args.plans.is_empty().then(|| "PLAN".to_owned())));
    let mut add = |flag: &str, values: Vec<String>| {
        words.extend(values.into_iter().flat_map(|value| [format!("--{flag}"), value]))
    };
    add("root", args.root.iter().map(path).collect());
    add("var-file", args.var_file.iter().map(path).collect());
    add("workspace", Vec::from_iter(args.workspace.clone()));
    add("config", args.config.iter().map(path).collect());
    add("terraform-bin", args.terraform_bin.iter().map(path).collect());
    add("cluster", args.cluster.cluster.iter().map(path).collect());
    add("kube-context", Vec::from_iter(args.cluster.kube_context.clone()));
    add("cluster-id", Vec::from_iter(args.cluster_id.clone()));
    add("max-evidence-age", args.max_evidence_age.iter().map(|age| format!("{}s", age.as_secs())).collect());
    add("live-count", args.live_count.iter().map(|(address, count)| format!("{address}={count}")).collect());
    add("provider-version", args.provider_version.iter().map(|(name, version)| format!("{name}={version}")).collect());
    add(
        "fail-on",
        args.fail_on.iter().filter_map(|level| Some(level.to_possible_value()?.get_name().to_owned())).collect(),
    );
    words.iter().map(|word| shell_word(word)).collect()
}
