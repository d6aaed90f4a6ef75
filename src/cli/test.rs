//! `test`: a policy's `expect` lines, and the rules that they reach.

use std::io::{self, Write};
use std::process::ExitCode;

use super::output::{self, counted, has_colour, render};
use super::sarif::{Kind, Sarif};
use super::under_review::UnderReview;
use super::{Exit, Failure};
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
    /// Print them as a SARIF 2.1.0 log, for code scanning
    #[arg(long, conflicts_with = "json")]
    sarif: bool,
}

impl Test {
    pub fn run(self) -> Exit {
        let mut results = Results::default();
        let examined = self.policy.each_draft(|draft| {
            results.add(&draft);
            Ok(())
        });
        if let (Err(failure), true) = (&examined, self.sarif) {
            Sarif::new("test")?.print_failure(failure)?;
        }
        examined?;
        if self.sarif {
            self.print_sarif(&results)?;
        } else if self.json {
            output::print_json(&results)?;
        } else {
            self.print(&results)?;
        }
        let fails = !results.failed.is_empty() || (self.require_coverage && !results.unreached.is_empty());
        Ok(ExitCode::from(u8::from(fails)))
    }

    fn print_sarif(&self, results: &Results) -> Result<(), Failure> {
        let mut sarif = Sarif::new("test")?;
        let failed = Kind { id: "failed-test", level: "error", summary: "An `expect` line does not hold" };
        results.failed.iter().for_each(|failure| sarif.add_notice(failed, &failure.notice));
        if self.coverage || self.require_coverage {
            let level = if self.require_coverage { "error" } else { "note" };
            let unreached = Kind { id: "unreached-rule", level, summary: "No test reaches a rule" };
            for rule in &results.unreached {
                sarif.add(unreached, &format!("no test reaches `{rule}`"), &rule.place());
            }
        }
        sarif.print()
    }

    fn print(&self, Results { passed, failed, rules, unreached }: &Results) -> io::Result<()> {
        let mut output = output::stdout();
        for failure in failed {
            writeln!(output, "{}", render(&failure.notice, has_colour(&io::stdout())))?;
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
