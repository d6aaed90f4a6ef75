//! `replay`: what the policy would have said to past work.

use std::fmt::Write as _;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::output::{self, counted};
use super::setup::{PolicyArgs, Setup, enclosing_workspace};
use super::{Exit, Failure};
use crate::authoring::replay::log::Log;
use crate::authoring::replay::{self, Defaults, Summary, files};
use crate::model::printable;

#[derive(clap::Args)]
#[command(mut_arg("audit", |audit| audit.hide(true)))]
pub struct Replay {
    #[command(flatten)]
    policy: PolicyArgs,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    /// Transcripts, session logs, audit logs, shell history, JSON Lines, folders of them, or `-` for the
    /// standard input [default: your Claude Code and Codex sessions]
    paths: Vec<PathBuf>,
}

impl Replay {
    pub fn run(self) -> Exit {
        if self.policy.audit.is_some() {
            return Err(Failure::new("replay writes no log; to replay one, name it without --audit"));
        }
        let Setup { policy, context, .. } = self.policy.load(None)?;
        let (keeps_mode, keeps_workspace) = (self.policy.mode.is_some(), self.policy.workspace.is_some());
        let defaults = Defaults { context, keeps_mode, keeps_workspace, find_workspace: enclosing_workspace };
        let mut reader = Reader { replay: replay::Replay::new(policy, &defaults), progress: progress()? };
        let own_folders = if self.paths.is_empty() { files::own_folders() } else { Vec::new() };
        for path in self.paths.iter().chain(own_folders.iter().filter(|folder| folder.is_dir())) {
            reader.read_path(path)?;
        }
        reader.progress.set_message("; measuring what rules would save");
        let summary = reader.replay.finish().map_err(temporary_file_failure)?;
        drop(reader.progress);
        if summary.files == 0 {
            let searched: Vec<_> =
                self.paths.iter().chain(&own_folders).map(|it| it.display().to_string()).collect();
            let searched = searched.join(" or ");
            return Err(Failure::new(format!(
                "there is no .jsonl file in {searched}; name a log or a shell's history"
            )));
        }
        let mut printed = Vec::new();
        if self.json {
            output::write_json(&mut printed, &summary)?;
        } else {
            printed = describe(&summary).map_err(Failure::new)?.into_bytes();
        }
        output::print(printed)?;
        Ok(ExitCode::SUCCESS)
    }
}

fn temporary_file_failure(cause: io::Error) -> Failure {
    Failure::new(format!("cannot use a temporary file in {}: {cause}", std::env::temp_dir().display()))
}

struct Reader<'d> {
    replay: replay::Replay<'d>,
    progress: ProgressBar,
}

impl Reader<'_> {
    fn read_path(&mut self, path: &Path) -> Result<(), Failure> {
        if path.is_dir() {
            // One file that cannot be opened is counted, and does not lose the rest.
            return files::beneath(path, &mut |file, listed| match listed.and_then(|()| open(file)) {
                Ok(log) => self.read(file, log),
                Err(cause) => self.read(file, [(1, Err(cause.to_string()))]),
            });
        }
        let log = open(path).map_err(|cause| Failure::at(path, cause))?;
        self.read(path, log)
    }

    fn read(
        &mut self,
        path: &Path,
        log: impl IntoIterator<Item = replay::log::Found>,
    ) -> Result<(), Failure> {
        let name = path.display().to_string();
        self.replay.begin_file();
        for (line, read) in log {
            self.replay.add(&name, line, read).map_err(temporary_file_failure)?;
            self.progress.set_position(self.replay.total());
        }
        Ok(())
    }
}

fn open(path: &Path) -> io::Result<Log> {
    let input: Box<dyn Read> =
        if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    Log::new(path, input)
}

/// One line on the error stream, if that is a terminal. Dropping it clears the line.
fn progress() -> Result<ProgressBar, Failure> {
    let style = ProgressStyle::with_template("{pos} calls judged{msg}").map_err(Failure::new)?;
    Ok(ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear))
}

fn describe(summary: &Summary) -> Result<String, std::fmt::Error> {
    let mut text = format!("{} in {}\n", counted(summary.total, "call"), counted(summary.files, "file"));
    for (name, count) in [("allowed", summary.allow), ("asked", summary.ask), ("denied", summary.deny)] {
        let share = 100.0 * count as f64 / summary.total.max(1) as f64;
        writeln!(text, "  {name:<7} {count:>8} {share:>6.1}%")?;
    }
    if let Some(first) = &summary.first_unreadable {
        writeln!(
            text,
            "{} could not be read. The first is {}",
            counted(summary.unreadable, "line"),
            printable(first)
        )?;
    }
    if !summary.causes.is_empty() {
        writeln!(text, "\nThe commonest causes of prompts")?;
    }
    for cause in &summary.causes {
        writeln!(text, "  {:>8}  {}", cause.count, printable(&cause.cause))?;
    }
    if !summary.suggestions.is_empty() {
        writeln!(text, "\nRules that would remove {} together", counted(summary.saved_together, "prompt"))?;
    }
    let width = summary.suggestions.iter().map(|it| it.rule.len()).max().unwrap_or(0).min(60);
    for suggestion in &summary.suggestions {
        writeln!(text, "  {:<width$}  # saves {}", printable(&suggestion.rule), suggestion.saves)?;
    }
    Ok(text)
}
