//! What a rule says of a violation. The text is unescaped, since each renderer escapes for its own medium.

use serde::Serialize;

use crate::terraform::highlight::Highlight;
use crate::terraform::plan::Path;
use crate::terraform::references::Move;

use crate::util::text::shell_word;

#[derive(Clone, Debug, Default)]
pub struct Message {
    pub summary: String,
    /// The attributes to point at, the most telling first.
    pub highlights: Vec<Highlight>,
    /// What is behind the marked attributes.
    pub cause: Vec<String>,
    /// What apply will really do.
    pub effect: String,
    /// How that is known.
    pub evidence: Vec<String>,
    pub fix: Vec<Remedy>,
    /// For a short report: the one reason, where that is not the start of `effect`.
    pub reason: Option<String>,
    /// And the one next step, where that is not the first of `fix` that goes ahead with the change.
    pub next: Option<Remedy>,
    /// What is at stake, in a few words for a table.
    pub at_risk: Option<&'static str>,
}

/// What the cluster shows on the nodes that the finding is about.
#[derive(Clone, Debug, Default)]
pub struct AtRisk {
    pub data_lost: Vec<String>,
    pub volumes: Vec<VolumeRow>,
    pub workloads: Vec<String>,
    pub budgets: Vec<String>,
    pub network_claims: Vec<String>,
}

/// One step of the safe procedure.
#[derive(Clone, Debug)]
pub struct Remedy {
    pub text: String,
    pub act: Act,
    pub aim: Aim,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Aim {
    /// It is for a change that nobody meant.
    BackOut,
    GoAhead,
}

#[derive(Clone, Debug)]
pub enum Act {
    /// The text says it all.
    Advice,
    Run(Vec<String>),
    IgnoreChanges(Vec<Path>),
    Move(Vec<Move>),
}

#[derive(Clone, Debug, Serialize)]
pub struct VolumeRow {
    pub claim: String,
    /// "volume", or "service" for what no claim stands for.
    pub kind: &'static str,
    pub size: Option<String>,
    pub system: String,
    pub application: Option<String>,
    pub copies_now: u64,
    /// At worst, where the service chooses the nodes.
    pub copies_after: u64,
    /// As JSON spells it.
    pub outcome: &'static str,
    pub last_backup: Option<jiff::Timestamp>,
    #[serde(skip)]
    pub outcome_in_words: String,
    #[serde(skip)]
    pub is_grave: bool,
}

impl Remedy {
    pub fn say(text: impl Into<String>) -> Remedy {
        Remedy { text: text.into(), act: Act::Advice, aim: Aim::GoAhead }
    }

    pub fn run(text: impl Into<String>, commands: impl IntoIterator<Item = String>) -> Remedy {
        Remedy { text: text.into(), act: Act::Run(commands.into_iter().collect()), aim: Aim::GoAhead }
    }

    /// A block may have only one `lifecycle`, so the step gives the line and says where it goes.
    pub fn ignore(upstream: &str, paths: Vec<Path>) -> Remedy {
        let text = format!("{upstream} Add this to the resource's lifecycle block, or to the list that is there:");
        Remedy { text, act: Act::IgnoreChanges(paths), aim: Aim::GoAhead }
    }

    pub fn backing_out(self) -> Remedy {
        Remedy { aim: Aim::BackOut, ..self }
    }

    /// Stages may have nodes of one name, so a command must not act on whichever cluster is current.
    pub fn aim_at(&mut self, kube_context: &str) {
        let Act::Run(commands) = &mut self.act else { return };
        for command in commands {
            if let Some(rest) = command.strip_prefix("kubectl ") {
                *command = format!("kubectl --context {} {rest}", shell_word(kube_context));
            }
        }
    }

    /// Lines to paste into a shell or a `.tf` file.
    pub fn code(&self) -> Vec<String> {
        match &self.act {
            Act::Advice => Vec::new(),
            Act::Run(commands) => commands.clone(),
            Act::IgnoreChanges(paths) => {
                let mut paths: Vec<String> = paths.iter().map(Path::hcl).collect();
                paths.dedup();
                vec![format!("ignore_changes = [{}]", paths.join(", "))]
            }
            Act::Move(moves) => moves.iter().flat_map(Move::block).collect(),
        }
    }
}
