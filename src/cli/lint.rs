//! `lint`: rules that do not do what they seem to.

use std::io::{self, Write};
use std::process::ExitCode;

use super::output::{self, counted, has_colour, render};
use super::sarif::{Kind, Sarif};
use super::under_review::UnderReview;
use super::{Exit, Failure};
use crate::PolicyError;
use crate::authoring::Notice;
use crate::authoring::lint::{lint, summary};

#[derive(clap::Args)]
pub struct Lint {
    #[command(flatten)]
    policy: UnderReview,
    /// Print the findings as one JSON object
    #[arg(long)]
    json: bool,
    /// Print them as a SARIF 2.1.0 log, for code scanning
    #[arg(long, conflicts_with = "json")]
    sarif: bool,
}

impl Lint {
    pub fn run(self) -> Exit {
        let mut findings = Vec::new();
        let examined = self.policy.each_draft(|draft| {
            findings.extend(lint(&draft).map_err(PolicyError::compile)?);
            Ok(())
        });
        if let (Err(failure), true) = (&examined, self.sarif) {
            Sarif::new("lint")?.print_failure(failure)?;
        }
        examined?;
        if self.sarif {
            print_sarif(&findings)?;
        } else if self.json {
            output::print_json(&serde_json::json!({"findings": findings}))?;
        } else {
            let mut output = output::stdout();
            for finding in &findings {
                writeln!(output, "{}", render(finding, has_colour(&io::stdout())))?;
            }
            writeln!(output, "{}", counted(findings.len(), "finding"))?;
        }
        Ok(ExitCode::from(u8::from(!findings.is_empty())))
    }
}

fn print_sarif(findings: &[Notice]) -> Result<(), Failure> {
    let mut sarif = Sarif::new("lint")?;
    for finding in findings {
        let id = finding.lint().unwrap_or("lint");
        sarif.add_notice(Kind { id, level: "warning", summary: summary(id) }, finding);
    }
    sarif.print()
}
