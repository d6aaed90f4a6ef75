//! Showing a report of `log` or `replay`: as `text`, as JSON, and as a `page`.

mod chart;
mod html;
mod page;
mod text;
mod wording;

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::{Failure, output};
use crate::atomic_file;
use crate::authoring::report::Report;

/// The most entries of a list in the text, and elsewhere, unless `--limit` says otherwise.
const TEXT_LIMIT: usize = 10;
const LIMIT: usize = 1000;

#[derive(clap::Args)]
pub struct ReportArgs {
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    /// Also write the summary to this file, as a page that needs no network
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// The most entries of each list, such as the denials [default: 10 in the text, else 1000]
    #[arg(long, value_name = "COUNT")]
    limit: Option<usize>,
}

/// What a report is about.
pub enum Subject {
    /// Audit logs, and the filters that their lines had to pass.
    Log {
        conditions: Vec<String>,
    },
    Replay,
}

impl ReportArgs {
    pub fn is_json(&self) -> bool {
        self.json
    }

    /// How many entries the report's lists need.
    pub fn limit(&self) -> usize {
        self.limit.unwrap_or(if self.json || self.html.is_some() { LIMIT } else { TEXT_LIMIT })
    }

    /// Fails before the work if the page has no place. `--html *.jsonl` must not cost the first log.
    pub fn check(&self) -> Result<(), Failure> {
        let Some(file) = &self.html else { return Ok(()) };
        let is_named_as_page = file.extension().is_some_and(|it| it == "html" || it == "htm");
        let fault = match fs::metadata(file) {
            Ok(found) if !found.is_file() => "it is not a regular file",
            Ok(found) if found.len() > 0 && !is_named_as_page && !starts_as_page(file) => {
                "it exists and is no page, so --html does not replace it"
            }
            Err(_) if file == Path::new("-") => "--html needs a file's name",
            Err(_) if !Path::new(".").join(file).parent().is_some_and(Path::is_dir) => {
                "its folder does not exist"
            }
            _ => return Ok(()),
        };
        Err(Failure::at(file, fault))
    }

    pub fn show(&self, report: &Report, subject: &Subject) -> Result<(), Failure> {
        if let Some(file) = &self.html {
            let page = page::Page { report, subject }.to_string();
            // It is as private as the logs that it quotes.
            atomic_file::write(file, page.as_bytes(), atomic_file::PRIVATE)
                .map_err(|cause| Failure::at(file, cause))?;
        }
        if self.json {
            return output::print_json(report);
        }
        output::print(text::Text { report, subject, limit: self.limit.unwrap_or(TEXT_LIMIT) }.to_string())
    }
}

fn starts_as_page(file: &Path) -> bool {
    let mut start = [0; page::DOCTYPE.len()];
    let is_read = File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok();
    is_read && start.eq_ignore_ascii_case(page::DOCTYPE.as_bytes())
}
