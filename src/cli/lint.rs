//! `lint`: rules that do not do what they seem to.

use std::io::{self, Write};
use std::process::ExitCode;

use super::Exit;
use super::output::{counted, has_colour, render, write_json};
use super::under_review::UnderReview;
use crate::PolicyError;
use crate::authoring::lint::lint;

#[derive(clap::Args)]
pub struct Lint {
    #[command(flatten)]
    policy: UnderReview,
    /// Print the findings as one JSON object
    #[arg(long)]
    json: bool,
}

impl Lint {
    pub fn run(self) -> Exit {
        let mut findings = Vec::new();
        self.policy.each_draft(|draft| {
            findings.extend(lint(&draft).map_err(PolicyError::compile)?);
            Ok(())
        })?;
        let mut output = io::stdout().lock();
        if self.json {
            write_json(&mut output, &serde_json::json!({"findings": findings}))?;
        } else {
            for finding in &findings {
                writeln!(output, "{}", render(finding, has_colour(&output)))?;
            }
            writeln!(output, "{}", counted(findings.len(), "finding"))?;
        }
        Ok(ExitCode::from(u8::from(!findings.is_empty())))
    }
}
