//! `diff`: the requests that two policies decide differently.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::json;

use clap::builder::styling::{AnsiColor, Style};

use super::output::{self, has_colour, write_json};
use super::sarif::{Kind, Sarif};
use super::{Exit, Failure, discovery};
use crate::Request;
use crate::authoring::Place;
use crate::authoring::diff::{self, Difference, Doubt, Report};
use crate::model::{RequestLine, printable};
use crate::{Policy, PolicyBuilder};

const LOOSER: Kind = Kind { id: "looser", level: "error", summary: "A change lets more through" };
const MAY_BE_LOOSER: Kind =
    Kind { id: "may-be-looser", level: "warning", summary: "A change may let more through" };
const STRICTER: Kind = Kind { id: "stricter", level: "note", summary: "A change lets less through" };
const ON_TRIAL: Kind =
    Kind { id: "on-trial", level: "note", summary: "A new rule is on trial, and decides nothing" };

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
    /// Print them as a SARIF 2.1.0 log, for code scanning
    #[arg(long, conflicts_with = "json")]
    sarif: bool,
}

impl Diff {
    pub fn run(self) -> Exit {
        let compared = self.compare();
        if let (Err(failure), true) = (&compared, self.sarif) {
            Sarif::new("diff")?.print_failure(failure)?;
        }
        let report = compared?;
        if self.sarif {
            self.print_sarif(&report)?;
        } else if self.json {
            print_json(&report)?;
        } else {
            print_text(&report)?;
        }
        Ok(ExitCode::from(u8::from(!report.looser.is_empty() || !report.doubts.is_empty())))
    }

    fn compare(&self) -> Result<Report, Failure> {
        diff::compare(&self.load(&self.old)?, &self.load(&self.new)?).map_err(Failure::new)
    }

    /// One result for each change, with its examples.
    fn print_sarif(&self, report: &Report) -> Result<(), Failure> {
        let mut sarif = Sarif::new("diff")?;
        let texts = discovery::LayerFolder::read(&self.new).map(|folder| folder.texts).unwrap_or_default();
        let file = texts.first().unwrap_or(&self.new).to_string_lossy().into_owned();
        let top = Place { file, line: 1, columns: None };
        // An artifact names the files that it was made from, which need not be here.
        let placed =
            |place: Option<&Place>| place.filter(|it| Path::new(&it.file).is_file()).unwrap_or(&top).clone();
        for (kind, differences) in [(LOOSER, &report.looser), (STRICTER, &report.stricter)] {
            for of_change in differences.chunk_by(|one, other| one.change == other.change) {
                let Some(Difference { change, place, .. }) = of_change.first() else { continue };
                let examples: Vec<_> = examples(of_change).iter().map(|row| row.trim().to_owned()).collect();
                let text = format!("{}:\n{}", printable(change), examples.join("\n"));
                sarif.add(kind, &text, &placed(place.as_ref()));
            }
        }
        for doubt in &report.doubts {
            sarif.add(MAY_BE_LOOSER, &printable(&cannot_tell(doubt)), &placed(doubt.place.as_ref()));
        }
        for rule in &report.trials {
            sarif.add(ON_TRIAL, &printable(&format!("{rule} is new on trial")), &placed(Some(&rule.place)));
        }
        sarif.print()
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

fn cannot_tell(Doubt { change, modes, .. }: &Doubt) -> String {
    format!("cannot tell whether this loosens {}: {change}", modes.join(", "))
}

fn print_json(report: &Report) -> io::Result<()> {
    let mut output = output::stdout();
    for Difference { request, mode, before, after, change, .. } in
        report.looser.iter().chain(&report.stricter)
    {
        let line = json!({
            "request": RequestLine::from(request.clone()), "mode": mode,
            "before": before, "after": after, "looser": after < before, "change": change,
        });
        write_json(&mut output, &line)?;
    }
    // These have no request, and every line of the output has one.
    report.doubts.iter().for_each(|doubt| output::remark(&cannot_tell(doubt)));
    Ok(())
}

fn print_text(report: &Report) -> io::Result<()> {
    let mut output = output::stdout();
    let colour = has_colour(&io::stdout());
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
        report.trials.iter().try_for_each(|rule| writeln!(output, "  {}", printable(&rule.to_string())))?;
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
        if let Some(first) = of_change.first() {
            writeln!(output, "  {}", printable(&first.change))?;
        }
        examples(of_change).iter().try_for_each(|row| writeln!(output, "    {row}"))?;
    }
    writeln!(output)
}

/// A row for each request and pair of decisions, with the modes in which they hold. It is safe to print.
fn examples(differences: &[Difference]) -> Vec<String> {
    let mut rows: Vec<(String, Vec<&str>)> = Vec::new();
    for Difference { request, mode, before, after, .. } in differences {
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
    rows.iter()
        .map(|(row, modes)| printable(&format!("{row}  in {}", modes.join(", "))).into_owned())
        .collect()
}
