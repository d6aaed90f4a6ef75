//! `import`: an agent's permission rules as a policy.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::{Exit, Failure, output};
use crate::authoring::import;

const LONGEST_FILE: u64 = 4 << 20;

#[derive(clap::Args)]
pub struct Import {
    /// Whose rules they are
    agent: Agent,
    /// Claude Code's settings.json, or one of Codex's .rules files
    file: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Agent {
    Claude,
    Codex,
}

impl Import {
    pub fn run(self) -> Exit {
        let imported =
            read(&self.file).map_err(|cause| cause.to_string()).and_then(|text| match self.agent {
                Agent::Claude => import::from_claude(&text, &self.file),
                Agent::Codex => import::from_codex(&text),
            });
        let imported = imported.map_err(|why| Failure::at(&self.file, why))?;
        output::print(&imported.policy)?;
        imported.notes.iter().for_each(|note| output::remark(note));
        Ok(ExitCode::SUCCESS)
    }
}

fn read(path: &Path) -> io::Result<String> {
    let input = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(File::open(path)?);
    let mut bytes = Vec::new();
    if input.take(LONGEST_FILE + 1).read_to_end(&mut bytes)? as u64 > LONGEST_FILE {
        return Err(io::Error::other(format!("it is longer than the limit of {} MiB", LONGEST_FILE >> 20)));
    }
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    text.ok_or_else(|| io::Error::other("it is not text in UTF-8; save it as UTF-8"))
}
