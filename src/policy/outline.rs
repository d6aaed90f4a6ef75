//! What a command runs, does and holds in credentials, for masking it without changing what it says.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::arena::Arena;
use super::{Context, Policy};
use crate::analysis::{self, Finding, Target};
use crate::automaton::{Action, Program, State};
use crate::model::{EffectKind, Partial, Request, Span};
use crate::paths::Disk;

#[derive(Default)]
pub(crate) struct Outline {
    /// The name of each call.
    pub programs: Vec<String>,
    /// Each effect, with its path, host or name.
    pub effects: Vec<(EffectKind, String)>,
    /// Their text may have holes. Inside `sh -c` and its kin, the span is not one of the command's.
    pub credentials: Vec<(String, Span)>,
}

impl Policy {
    /// Analyses a command without looking at the disk. One that cannot be analysed has an empty outline.
    pub(crate) fn outline(&self, command: &str, context: &Context) -> Outline {
        let Ok(folders) = context.folders() else { return Outline::default() };
        let (request, disk, arena) = (Request::command(command), Disk::new(None, &[]), Arena::take());
        let outline = || {
            let setting = self.setting(context, &folders, &disk, &arena);
            let analysis = analysis::analyze(&request, command, setting);
            let certain_calls = analysis.calls.iter().filter(|call| call.certain);
            let credentials = analysis::credentials(&analysis, setting);
            Outline {
                programs: certain_calls.map(|call| call.name.to_owned()).collect(),
                effects: analysis.findings.iter().filter_map(effect).collect(),
                credentials: credentials
                    .iter()
                    .map(|arg| (arg.text.encoded().to_owned(), arg.span))
                    .collect(),
            }
        };
        catch_unwind(AssertUnwindSafe(outline)).unwrap_or_default()
    }

    /// Whether a spec of this program marks any credential.
    pub(crate) fn takes_credentials(&self, program: &str) -> bool {
        self.names().specs(program).into_iter().any(marks_credentials)
    }
}

fn effect(finding: &Finding<'_>) -> Option<(EffectKind, String)> {
    let target = match finding.target {
        Target::Code { .. } | Target::Handed(_) => return None,
        Target::Place(place) => place.path,
        Target::Name(name) => name,
        Target::None | Target::Because(_) | Target::Consequence(_) => Partial::EMPTY,
    };
    Some((finding.kind, target.encoded().to_owned()))
}

fn marks_credentials(program: &Program) -> bool {
    let mut clauses = (0..).map_while(|id| program.state(id)).flat_map(State::all_clauses);
    clauses.any(|clause| matches!(clause.action, Action::Credential(_)))
}
