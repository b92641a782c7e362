//! The commands that print documentation.

use clap::CommandFactory;

use super::args::Cli;
use crate::impact::EFFECTS;
use crate::policy::config::Config;
use crate::report::Failure;
use crate::rules::Rule;
use crate::util::text;

pub fn explain(id: &str) -> Result<String, Failure> {
    id.parse().map(|rule: Rule| rule.page().to_owned()).map_err(|unknown| Failure::new("explain:", unknown, None))
}

pub fn rules(config: &Config) -> String {
    let mut page = "Rules (poolguard explain RULE prints each one's page):\n".to_owned();
    page.extend(Rule::ALL.iter().map(|rule| format!("  {:<18} {}\n", rule.id(), rule.summary())));
    page += "\nResource types:\n";
    for kind in config.catalog.covered_types() {
        let profile = config.catalog.profile(&kind);
        let known = EFFECTS.iter().filter(|effect| effect.is_known_for(&profile));
        let known: Vec<&str> = known.map(|effect| effect.name).collect();
        let updates = if known.is_empty() { String::new() } else { format!(" ({})", known.join(", ")) };
        page += &format!("  {:<42} {}{updates}\n", text::printable(&kind), profile.role());
    }
    page + "\nAny other type that is a Kubernetes cluster or node pool by its name is checked for replacement and deletion.\n"
}

pub fn completions(shell: clap_complete::Shell) -> String {
    let offer_rules = |explain: clap::Command| {
        explain.mut_arg("rule", |rule| rule.value_parser(Rule::ALL.iter().map(|rule| rule.id()).collect::<Vec<_>>()))
    };
    let mut script = Vec::new();
    clap_complete::generate(
        shell,
        &mut Cli::command().mut_subcommand("explain", offer_rules),
        "poolguard",
        &mut script,
    );
    String::from_utf8_lossy(&script).into_owned()
}

/// One page, with a section for each command that has options.
pub fn man_page() -> String {
    let cli = Cli::command();
    let mut page = Vec::new();
    let mut write = || -> std::io::Result<()> {
        let man = clap_mangen::Man::new(cli.clone());
        man.render_title(&mut page)?;
        man.render_name_section(&mut page)?;
        man.render_synopsis_section(&mut page)?;
        man.render_options_section(&mut page)?;
        for command in cli.get_subcommands() {
            let about = command.get_about().map(ToString::to_string).unwrap_or_default();
            page.extend(format!(".SH \"POOLGUARD {}\"\n{about}\n", command.get_name().to_uppercase()).bytes());
            let mut options = Vec::new();
            clap_mangen::Man::new(command.clone().disable_help_flag(true)).render_options_section(&mut options)?;
            page.extend(String::from_utf8_lossy(&options).replace(".SH ", ".SS ").bytes());
        }
        man.render_extra_section(&mut page)
    };
    write().expect("writing to memory cannot fail");
    String::from_utf8_lossy(&page).replace(".SH EXTRA", ".SH \"EXIT STATUS\"")
}
