//! Measures tollgate beside three other command checkers. `peers/run` builds and starts it.
//!
//! The commands of the corpus are only ever judged, never run.

#[path = "../../benches/speed/corpus.rs"]
mod corpus;
#[path = "../../benches/speed/generated.rs"]
mod generated;
mod in_process;
mod processes;
mod replay;
mod target;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use clap::Parser;

use self::corpus::Case;

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

/// Measures tollgate beside rust-bash-classify, rippy and safe-chains, under a scratch home folder
#[derive(Parser)]
struct Arguments {
    /// JSON Lines with a `command` each [default: the benchmarks' own]
    #[arg(long, value_name = "FILE")]
    corpus: Option<PathBuf>,
    /// tollgate's policy
    #[arg(long, value_name = "FILE", default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../benches/data/team.policy"))]
    policy: PathBuf,
    /// A home folder with a `project` in it, which is copied [default: a small one]
    #[arg(long, value_name = "DIR")]
    home: Option<PathBuf>,
    /// The tollgate binary
    #[arg(long, value_name = "FILE")]
    tollgate: PathBuf,
    /// Set by the run itself, once HOME is the scratch folder
    #[arg(long, hide = true)]
    in_scratch: bool,
}

/// What both halves of the run measure on.
struct Workload {
    cases: Vec<Case>,
    policy: PathBuf,
    home: PathBuf,
    project: PathBuf,
}

/// Starts this program again with no variable that could lead a checker to the user's own settings.
fn run_in_scratch(arguments: &Arguments) -> Fallible<bool> {
    let scratch = tempfile::tempdir()?;
    let home = scratch.path().canonicalize()?.join("dev");
    match &arguments.home {
        Some(given) if !given.join("project").is_dir() => {
            return Err(format!("{} has no folder `project`", given.display()).into());
        }
        Some(given) => copy(given, &home)?,
        None => generated::home(&home)?,
    }
    let mut again = Command::new(env::current_exe()?);
    again.args(env::args_os().skip(1)).arg("--in-scratch").env_clear().env("HOME", home);
    Ok(again.envs(env::var_os("PATH").map(|path| ("PATH", path))).status()?.success())
}

fn copy(from: &Path, to: &Path) -> Fallible<()> {
    let copied = Command::new("cp").arg("-RP").arg(from.canonicalize()?).arg(to).status()?.success();
    if copied { Ok(()) } else { Err(format!("{} cannot be copied", from.display()).into()) }
}

fn measure(arguments: &Arguments) -> Fallible<bool> {
    let existing =
        |path: &Path| fs::canonicalize(path).map_err(|cause| format!("{}: {cause}", path.display()));
    let home = PathBuf::from(env::var_os("HOME").ok_or("HOME is not set")?);
    let tollgate = existing(&arguments.tollgate)?;
    let work = Workload {
        cases: corpus::read(arguments.corpus.as_deref(), &home)?,
        policy: existing(&arguments.policy)?,
        project: home.join("project"),
        home,
    };
    env::set_current_dir(&work.project)?;
    // Processes first: starting one costs more once this one holds every checker's tables.
    let mut targets = processes::measure(&work, &tollgate)?;
    targets.push(replay::measure(&work, &tollgate)?);
    targets.extend(in_process::measure(&work)?);
    target::print(&targets);
    Ok(true)
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    match if arguments.in_scratch { measure(&arguments) } else { run_in_scratch(&arguments) } {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("peers: {error}");
            ExitCode::FAILURE
        }
    }
}
