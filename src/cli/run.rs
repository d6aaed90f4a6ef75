//! `run`: a command under the policy, with the kernel holding it there.

use std::ffi::OsString;
use std::process::ExitCode;

use super::setup::{PolicyArgs, Setup};
use super::wrapped::DEFAULT_MODE;
use super::{Exit, Failure, output, outside, plan_text};
use crate::confine::{ConfineError, Plan, enforce};
use crate::{Context, Decision, Gate, Request};

#[derive(clap::Args)]
#[command(mut_arg("mode", |mode| mode.help(format!("The mode to judge in [default: {DEFAULT_MODE}]"))))]
pub struct Run {
    #[command(flatten)]
    policy: PolicyArgs,
    /// Print the plan, and run nothing
    #[arg(long)]
    explain: bool,
    /// Print that plan as JSON
    #[arg(long, requires = "explain")]
    json: bool,
    /// A line for bash to run
    #[arg(short = 'c', value_name = "LINE", conflicts_with = "program", allow_hyphen_values = true)]
    line: Option<OsString>,
    /// The program and its arguments
    #[arg(last = true, required_unless_present_any = ["line", "explain"])]
    program: Vec<OsString>,
}

impl Run {
    pub fn run(mut self) -> Exit {
        self.policy.mode.get_or_insert_with(|| DEFAULT_MODE.to_owned());
        let Setup { gate, context, .. } = self.policy.load(None)?;
        let request = self.request()?;
        let verdict = gate.check_to_confine(&request, &context.clone().with_confinement());
        if verdict.decision() == Decision::Deny {
            output::warn(&format!("deny: {}", verdict.reason()));
            return Ok(ExitCode::FAILURE);
        }
        let command = match self.line {
            Some(line) => vec!["bash".into(), "-c".into(), "--".into(), line],
            None => self.program,
        };
        if verdict.needs_outside() {
            let why = verdict.reason();
            if verdict.decision() != Decision::Allow {
                output::warn(&format!("{why}. Nobody has approved that, so it stays confined"));
            } else if self.explain {
                output::warn(&format!("{why}. So this plan does not apply"));
            } else {
                output::warn(&why);
                return outside::become_program(&command);
            }
        }
        let plan = gate.plan(&request, &verdict, &context).map_err(not_started)?;
        if self.explain {
            if self.json {
                output::print_json(&plan)?;
            } else {
                output::print(plan_text::describe(&plan))?;
            }
            return Ok(ExitCode::SUCCESS);
        }
        run_confined(&gate, &request, &context, plan, command)
    }

    fn request(&self) -> Result<Request, Failure> {
        let text = |word: &OsString| {
            word.to_str().map(str::to_owned).ok_or_else(|| Failure::new("the command is not valid UTF-8"))
        };
        Ok(match &self.line {
            Some(line) => Request::Command(text(line)?),
            None if self.program.is_empty() => Request::command(""),
            None => Request::Argv(self.program.iter().map(text).collect::<Result<_, _>>()?),
        })
    }
}

/// Runs the request's command under its plan, and logs what that refused.
pub fn run_confined(
    gate: &Gate,
    request: &Request,
    context: &Context,
    plan: Plan,
    command: Vec<OsString>,
) -> Exit {
    let log = |refusals: &[String]| {
        // The command has run, so its status stands.
        if let Err(error) = gate.log_refusals(request, context, refusals) {
            output::warn(&error.to_string());
        }
    };
    enforce::run(plan, command, log).map_err(not_started)
}

pub fn not_started(error: ConfineError) -> Failure {
    Failure::new(format_args!("cannot confine the command: {error}"))
}
