//! `diff`: the requests that two policies decide differently.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::json;

use clap::builder::styling::{AnsiColor, Style};

use super::output::{has_colour, write_json};
use super::{Exit, Failure, discovery};
use crate::Request;
use crate::authoring::diff::{self, Difference, Report};
use crate::model::{RequestLine, printable};
use crate::{Policy, PolicyBuilder};

#[derive(clap::Args)]
pub struct Diff {
    /// The policy before the change: a file, a folder of them, or an artifact
    old: PathBuf,
    /// The policy after the change
    new: PathBuf,
    /// A layer beneath both, such as the organisation's; may be repeated
    #[arg(long, value_name = "FILE")]
    base: Vec<PathBuf>,
    /// Print one JSON object for each difference
    #[arg(long)]
    json: bool,
}

impl Diff {
    pub fn run(self) -> Exit {
        let report = diff::compare(&self.load(&self.old)?, &self.load(&self.new)?).map_err(Failure::new)?;
        let printed = if self.json { print_json(&report) } else { print_text(&report) };
        // The exit status is the answer, even if nobody reads the rest.
        match printed.map_err(Failure::from) {
            Ok(()) | Err(Failure::ClosedPipe) => {}
            Err(failure) => return Err(failure),
        }
        Ok(ExitCode::from(u8::from(!report.looser.is_empty() || !report.doubts.is_empty())))
    }

    fn load(&self, path: &Path) -> Result<Policy, Failure> {
        let mut layers = self.base.iter().map(PathBuf::as_path).chain([path]);
        Ok(layers.try_fold(Policy::builder(), with_layer)?.build()?)
    }
}

fn with_layer(builder: PolicyBuilder, path: &Path) -> Result<PolicyBuilder, Failure> {
    Ok(if path.is_dir() {
        discovery::LayerFolder::read(path)?.add_to(builder)
    } else {
        builder.files([path])
    })
}

fn print_json(report: &Report) -> io::Result<()> {
    let mut output = io::stdout().lock();
    for Difference { request, mode, before, after, change } in report.looser.iter().chain(&report.stricter) {
        let line = json!({
            "request": RequestLine::from(request.clone()), "mode": mode,
            "before": before, "after": after, "looser": after < before, "change": change,
        });
        write_json(&mut output, &line)?;
    }
    // These have no request, and every line of the output has one.
    for doubt in &report.doubts {
        let (change, modes) = (printable(&doubt.change), doubt.modes.join(", "));
        writeln!(io::stderr(), "cannot tell whether this loosens {}: {change}", printable(&modes))?;
    }
    Ok(())
}

fn print_text(report: &Report) -> io::Result<()> {
    let mut output = io::stdout().lock();
    let colour = has_colour(&output);
    let heading = |text: &str, hue: AnsiColor| {
        let style = if colour { hue.on_default().bold() } else { Style::new() };
        format!("{style}{text}{style:#}")
    };
    print_differences(&mut output, &heading("Looser", AnsiColor::Red), &report.looser)?;
    if !report.doubts.is_empty() {
        writeln!(output, "{}", heading("Cannot tell whether these are looser", AnsiColor::Yellow))?;
        for doubt in &report.doubts {
            writeln!(output, "  {}  in {}", printable(&doubt.change), printable(&doubt.modes.join(", ")))?;
        }
        writeln!(output)?;
    }
    print_differences(&mut output, &heading("Stricter", AnsiColor::Green), &report.stricter)?;
    if !report.trials.is_empty() {
        writeln!(output, "{}", heading("New on trial, and so deciding nothing", AnsiColor::Cyan))?;
        report.trials.iter().try_for_each(|rule| writeln!(output, "  {}", printable(rule)))?;
        writeln!(output)?;
    }
    let summary = match report {
        Report { looser, .. } if !looser.is_empty() => "The new policy is looser.",
        Report { doubts, .. } if !doubts.is_empty() => {
            "The new policy may be looser: review these changes by hand."
        }
        Report { stricter, may_be_stricter: false, .. } if stricter.is_empty() => "No difference.",
        _ => "Nothing is looser.",
    };
    writeln!(output, "{summary}")
}

fn print_differences(output: &mut impl Write, heading: &str, differences: &[Difference]) -> io::Result<()> {
    if differences.is_empty() {
        return Ok(());
    }
    writeln!(output, "{heading}")?;
    for of_change in differences.chunk_by(|one, other| one.change == other.change) {
        let mut rows: Vec<(String, Vec<&str>)> = Vec::new();
        for Difference { request, mode, before, after, change } in of_change {
            if rows.is_empty() {
                writeln!(output, "  {}", printable(change))?;
            }
            let (key, text) = (request.batch_key(), request.text());
            let input = match request {
                Request::Tool { input, .. } if !input.is_null() => format!(" with `{input}`"),
                _ => String::new(),
            };
            let row = format!("{before:>5} -> {after:<5}  {key} `{text}`{input}");
            match rows.iter_mut().rev().take(16).find(|(known, _)| *known == row) {
                Some((_, modes)) => modes.push(mode),
                None => rows.push((row, vec![mode])),
            }
        }
        for (row, modes) in rows {
            writeln!(output, "    {}  in {}", printable(&row), printable(&modes.join(", ")))?;
        }
    }
    writeln!(output)
}
