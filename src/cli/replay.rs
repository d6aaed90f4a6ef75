//! `replay`: what the policy would have said to past work.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::output::{self, counted};
use super::report::{ReportArgs, Subject};
use super::setup::{PolicyArgs, Setup, enclosing_workspace};
use super::{Exit, Failure};
use crate::Context;
use crate::authoring::replay::log::Log;
use crate::authoring::replay::{self, Defaults, UNKNOWN_FORM, files};

#[derive(clap::Args)]
#[command(mut_arg("audit", |audit| audit.hide(true)))]
pub struct Replay {
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    report: ReportArgs,
    /// Transcripts, session logs, audit logs, shell history, JSON Lines, folders of them, or `-` for the
    /// standard input [default: your agents' sessions]
    paths: Vec<PathBuf>,
}

impl Replay {
    pub fn run(self) -> Exit {
        if self.policy.audit.is_some() {
            return Err(Failure::new("replay writes no log; to replay one, name it without --audit"));
        }
        self.report.check()?;
        let Setup { policy, context, .. } = self.policy.load(None)?;
        let defaults = defaults(&self.policy, context);
        let replay = replay::Replay::new(policy, &defaults, self.report.limit());
        let mut reader = Reader { replay, progress: progress()? };
        let own_places = if self.paths.is_empty() { files::own_places() } else { Vec::new() };
        self.paths.iter().try_for_each(|path| reader.read_path(path))?;
        own_places.iter().filter(|place| place.exists()).try_for_each(|place| reader.read_beneath(place))?;
        reader.progress.set_message("; measuring what rules would save");
        let report = reader.replay.finish().map_err(temporary_file_failure)?;
        drop(reader.progress);
        if report.files == 0 {
            let searched: Vec<_> =
                self.paths.iter().chain(&own_places).map(|it| it.display().to_string()).collect();
            let searched = searched.join(" or ");
            return Err(Failure::new(format!(
                "there is no session log in {searched}; name a log or a shell's history"
            )));
        }
        self.report.show(&report, &Subject::Replay)?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Where and how past calls are judged, when these arguments have given this context.
pub fn defaults(arguments: &PolicyArgs, context: Context) -> Defaults {
    let (keeps_mode, keeps_workspace) = (arguments.mode.is_some(), arguments.workspace.is_some());
    Defaults { context, keeps_mode, keeps_workspace, find_workspace: enclosing_workspace }
}

pub fn temporary_file_failure(cause: io::Error) -> Failure {
    Failure::new(format!("cannot use a temporary file in {}: {cause}", std::env::temp_dir().display()))
}

struct Reader<'d> {
    replay: replay::Replay<'d>,
    progress: ProgressBar,
}

impl Reader<'_> {
    fn read_path(&mut self, path: &Path) -> Result<(), Failure> {
        if path.is_dir() {
            return self.read_beneath(path);
        }
        let log = open(path).map_err(|cause| Failure::at(path, cause))?;
        self.read(path, log)
    }

    /// One file that cannot be opened is counted, and does not lose the rest.
    fn read_beneath(&mut self, place: &Path) -> Result<(), Failure> {
        files::beneath(place, &mut |file, listed| match listed.and_then(|()| open(file)) {
            Ok(log) => self.read(file, log),
            Err(cause) => {
                self.warn(&format!("{} is left out: {cause}", file.display()));
                self.read(file, [(1, Err(cause.to_string()))])
            }
        })
    }

    fn warn(&self, warning: &str) {
        self.progress.suspend(|| output::warn(warning));
    }

    fn read(
        &mut self,
        path: &Path,
        log: impl IntoIterator<Item = replay::log::Found>,
    ) -> Result<(), Failure> {
        let name = path.display().to_string();
        self.replay.collector.totals().files += 1;
        let mut unknown = 0_u64;
        for (line, read) in log {
            unknown += u64::from(read.as_ref().is_err_and(|why| why == UNKNOWN_FORM));
            self.replay.add(&name, line, read).map_err(temporary_file_failure)?;
            self.progress.set_position(self.replay.collector.totals().total);
        }
        if unknown > 0 {
            let lines = counted(unknown, "line");
            self.warn(&format!("{name}: replay cannot read the tool calls in {lines}, and leaves them out"));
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
