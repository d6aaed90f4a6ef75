//! `log`: what the audit logs say happened.

use std::collections::BTreeSet;
use std::env;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use walkdir::WalkDir;

use super::output::{self, counted};
use super::replay::{defaults, temporary_file_failure};
use super::report::{ReportArgs, Subject};
use super::setup::{PolicyArgs, Setup, enclosing_workspace};
use super::{Exit, Failure, doctor};
use crate::authoring::audit::{Filter, Reader, Sample};
use crate::authoring::lines::Lines;
use crate::authoring::replay;
use crate::authoring::report::{Prompts, Report};

#[derive(clap::Args)]
pub struct Log {
    /// Audit logs, folders of them, or `-` for the standard input [default: those that the installed hooks write]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    report: ReportArgs,
    /// Print every line that the filters keep, in place of the summary
    #[arg(long, conflicts_with_all = ["json", "html", "limit"])]
    lines: bool,
    /// Explain prompts by this policy, on top of the starter, instead of yours and the project's; may be repeated
    #[arg(long, value_name = "FILE")]
    policy: Vec<PathBuf>,
    /// Leave the starter policy out of that
    #[arg(long)]
    no_starter: bool,
    #[command(flatten)]
    filter: Filter,
}

impl Log {
    pub fn run(self) -> Exit {
        self.filter.contradiction().map_or(Ok(()), |why| Err(Failure::new(why)))?;
        self.report.check()?;
        let mut pass = Pass {
            reader: Reader::new(&self.filter, self.report.limit()),
            printed: self.lines.then(|| BufWriter::new(io::stdout())),
            seen: BTreeSet::new(),
        };
        let paths = if self.files.is_empty() { installed_logs()? } else { self.files.clone() };
        match paths.iter().try_for_each(|path| pass.read_path(path)).and_then(|()| pass.flush()) {
            // Whoever reads the lines has seen enough.
            Err(Failure::ClosedPipe) => return Ok(ExitCode::SUCCESS),
            result => result?,
        }
        let Reader { collector, sample, sound_lines, .. } = pass.reader;
        let prompts = if self.lines { Prompts::default() } else { self.study(sample)? };
        let report = collector.finish(prompts);
        if let Some(damage) = damage(&report) {
            if sound_lines == 0 {
                return Err(Failure::new(format!("there is no audit line to read: {damage}")));
            }
            if self.lines || self.report.is_json() {
                output::warn(&damage);
            }
        }
        if !self.lines {
            self.report.show(&report, &Subject::Log { conditions: self.filter.conditions() })?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn study(&self, sample: Sample) -> Result<Prompts, Failure> {
        if sample.is_empty() && self.policy.is_empty() {
            return Ok(Prompts::default());
        }
        let (policy, no_starter) = (self.policy.clone(), self.no_starter);
        let arguments = PolicyArgs { policy, no_starter, quiet: true, ..PolicyArgs::default() };
        match arguments.load(None) {
            Ok(Setup { policy, context, .. }) => {
                replay::study(policy, &defaults(&arguments, context), sample.into_prompts())
                    .map_err(temporary_file_failure)
            }
            // A broken policy is just when the log is wanted.
            Err(failure) if self.policy.is_empty() => {
                output::warn(&format!(
                    "the causes of prompts are left out, as the policy does not load: {failure}"
                ));
                Ok(Prompts::default())
            }
            Err(failure) => Err(failure),
        }
    }
}

fn damage(report: &Report) -> Option<String> {
    let first = report.first_unreadable.as_ref()?;
    Some(format!("{} could not be read. The first is {first}", counted(report.unreadable, "line")))
}

/// The logs of the hooks that an agent started here would run.
fn installed_logs() -> Result<Vec<PathBuf>, Failure> {
    let cwd = env::current_dir().map_err(Failure::no_working_directory)?;
    let mut logs = doctor::audit_logs(enclosing_workspace(&cwd));
    if logs.is_empty() {
        return Err(Failure::new(
            "no installed hook keeps an audit log; name one, or run `tollgate install AGENT --audit FILE`",
        ));
    }
    logs.retain(|log| {
        let is_missing = matches!(log.try_exists(), Ok(false));
        if is_missing {
            output::warn(&format!("no hook has written to {} yet", log.display()));
        }
        !is_missing
    });
    Ok(logs.into_iter().collect())
}

/// One reading of all the logs.
struct Pass<'f> {
    reader: Reader<'f>,
    /// Where the lines go that the filter keeps, if they are wanted.
    printed: Option<BufWriter<io::Stdout>>,
    /// The real paths of the files, so that one that is named twice counts once.
    seen: BTreeSet<PathBuf>,
}

impl Pass<'_> {
    fn read_path(&mut self, path: &Path) -> Result<(), Failure> {
        if path == Path::new("-") {
            return self.read(path, Lines::new(io::stdin()).map_err(|cause| Failure::at(path, cause))?);
        }
        if path.is_dir() {
            return self.read_folder(path);
        }
        let lines = self.open(path).map_err(|cause| Failure::at(path, cause))?;
        lines.map_or(Ok(()), |lines| self.read(path, lines))
    }

    /// A file that cannot be opened, such as another user's, is counted and does not lose the rest. Links are
    /// not followed, since every user can put one in a shared folder.
    fn read_folder(&mut self, folder: &Path) -> Result<(), Failure> {
        let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
        let is_hidden = |entry: &walkdir::DirEntry| entry.file_name().as_encoded_bytes().starts_with(b".");
        for entry in entries.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry)) {
            let (path, opened) = match entry {
                Ok(entry) if entry.file_type().is_file() => {
                    (entry.path().to_owned(), self.open(entry.path()))
                }
                Ok(entry) if entry.file_type().is_dir() || entry.depth() == 0 => continue,
                Ok(entry) => (entry.into_path(), Err(io::Error::other("it is not a regular file"))),
                Err(cause) => (cause.path().unwrap_or(folder).to_owned(), Err(cause.into())),
            };
            match opened {
                Ok(Some(lines)) => self.read(&path, lines)?,
                Ok(None) => {}
                Err(cause) => {
                    let why = format!("the whole file is left out: {cause}");
                    self.reader.collector.add_unreadable(&path.to_string_lossy(), 1, &why);
                }
            }
        }
        Ok(())
    }

    /// `None` if the file has been read already.
    fn open(&mut self, path: &Path) -> io::Result<Option<Lines>> {
        let file = File::open(path)?;
        // A pipe has no real path.
        let is_new = self.seen.insert(path.canonicalize().unwrap_or_else(|_| path.to_owned()));
        is_new.then(|| Lines::new(file)).transpose()
    }

    fn read(&mut self, path: &Path, mut lines: Lines) -> Result<(), Failure> {
        let name = path.to_string_lossy();
        self.reader.collector.totals().files += 1;
        while let Some((number, line)) = lines.read() {
            match line {
                Ok(line) => {
                    if self.reader.add(&name, number, line)
                        && let Some(printed) = &mut self.printed
                    {
                        output::copy_json(printed, &String::from_utf8_lossy(line))?;
                    }
                }
                Err(why) => self.reader.collector.add_unreadable(&name, number, &why),
            }
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<(), Failure> {
        Ok(self.printed.as_mut().map_or(Ok(()), Write::flush)?)
    }
}
