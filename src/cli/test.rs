//! `test`: a policy's `expect` lines, and the rules that they reach.

use std::io::{self, Write};
use std::process::ExitCode;

use super::Exit;
use super::output::{counted, has_colour, render, write_json};
use super::under_review::UnderReview;
use crate::authoring::test::Results;

#[derive(clap::Args)]
pub struct Test {
    #[command(flatten)]
    policy: UnderReview,
    /// List the rules and fences that no test reaches
    #[arg(long)]
    coverage: bool,
    /// List them, and exit 1 if there are any
    #[arg(long)]
    require_coverage: bool,
    /// Print the results as one JSON object
    #[arg(long)]
    json: bool,
}

impl Test {
    pub fn run(self) -> Exit {
        let mut results = Results::default();
        self.policy.each_draft(|draft| {
            results.add(&draft);
            Ok(())
        })?;
        if self.json {
            write_json(&mut io::stdout().lock(), &results)?;
        } else {
            self.print(&results)?;
        }
        let fails = !results.failed.is_empty() || (self.require_coverage && !results.unreached.is_empty());
        Ok(ExitCode::from(u8::from(fails)))
    }

    fn print(&self, Results { passed, failed, rules, unreached }: &Results) -> io::Result<()> {
        let mut output = io::stdout().lock();
        for failure in failed {
            writeln!(output, "{}", render(&failure.notice, has_colour(&output)))?;
        }
        if self.coverage || self.require_coverage {
            for rule in unreached {
                writeln!(output, "{}: no test reaches {rule}", rule.whereabouts())?;
            }
            writeln!(output, "{} of {} reached", rules - unreached.len(), counted(*rules, "rule"))?;
        }
        let hint = if *passed == 0 && failed.is_empty() { ": the policy has no `expect` line" } else { "" };
        writeln!(output, "{passed} passed, {} failed{hint}", failed.len())
    }
}
