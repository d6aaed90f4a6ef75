//! `explain`: the command with each part underlined and numbered, then what each does and what decided it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use clap::builder::styling::{AnsiColor, Style};

use super::setup::PolicyArgs;
use super::underline::{Mark, underline};
use super::{Exit, Failure, check, exit_code, output};
use crate::model::printable;
use crate::{Decision, Ground, Request, Ruling, Span, Verdict};

#[derive(clap::Args)]
pub struct Explain {
    #[command(flatten)]
    policy: PolicyArgs,
    /// The command's working directory
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Explain a call of this tool; COMMAND is then its input, as JSON
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// A line of bash, as one argument
    #[arg(allow_hyphen_values = true)]
    command: OsString,
}

impl Explain {
    pub fn run(self) -> Exit {
        let setup = self.policy.load_confining(self.cwd.as_deref())?;
        let verdict = match &self.tool {
            Some(name) => {
                let input = serde_json::from_slice(self.command.as_encoded_bytes()).map_err(|cause| {
                    Failure::new(format!("the tool's input is not a JSON object: {cause}"))
                })?;
                setup.gate.check(&Request::tool(name, serde_json::Value::Object(input)))
            }
            None => check::judge(&setup, &self.command),
        };
        let text = self.tool.as_deref().map_or_else(|| self.command.to_string_lossy(), Into::into);
        output::print(explain(&text, &verdict, output::has_colour(&io::stdout())))?;
        Ok(exit_code(verdict.decision()))
    }
}

fn explain(command: &str, verdict: &Verdict, colour: bool) -> String {
    let style = |decision| match decision {
        _ if !colour => Style::new(),
        Decision::Allow => AnsiColor::Green.on_default(),
        Decision::Ask => AnsiColor::Yellow.on_default().bold(),
        Decision::Deny => AnsiColor::Red.on_default().bold(),
    };
    let mut parts = BTreeMap::<Span, Vec<Ruling<'_>>>::new();
    for ruling in verdict.rulings().filter(|ruling| ruling.ground() != Ground::Error) {
        parts.entry(ruling.span()).or_default().push(ruling);
    }
    let (mut marks, mut legend) = (Vec::new(), String::new());
    let digits = parts.len().to_string().len();
    for (number, (span, rulings)) in (1..).zip(&parts) {
        let strictest = rulings.iter().map(Ruling::decision).fold(Decision::Allow, Decision::max);
        marks.push(Mark { span: *span, number, style: style(strictest) });
        for ruling in rulings {
            let (style, decision) = (style(ruling.decision()), ruling.decision().to_string());
            let (action, decider) = (ruling.action(), ruling.decider());
            legend += &format!("{number:>digits$}. {style}{decision:5}{style:#}  {}\n", printable(&action));
            legend += &format!("{:digits$}         {}\n", "", printable(&decider));
        }
    }
    let (decision, style) = (verdict.decision(), style(verdict.decision()));
    let mode = printable(verdict.mode());
    let last = format!("{style}{decision}{style:#} in mode {mode}: {}\n", verdict.reason());
    let mut sections = vec![underline(command, &marks), legend, last + &check::trial_line(verdict)];
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}
