//! `tollgate replay` of the corpus, in a small repository and in one with 300,000 files.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use serde_json::json;

use crate::target::Target;
use crate::{Fallible, Workload, generated};

const ROUNDS: usize = 3;

pub fn measure(work: &Workload, tollgate: &Path) -> Fallible<Target> {
    let small = seconds_in(work, tollgate, &work.home.with_file_name("small"), &[])?;
    let large = seconds_in(work, tollgate, &work.home.with_file_name("large"), &["a", "b", "c"])?;
    println!(
        "\n`replay` takes {small:.2} s in a small repository, and {large:.2} s among 300,000 tracked files."
    );
    Ok(Target::at_most("Replay: 300,000 files / a small project", large / small, 2.0))
}

/// The least time in a new home folder, whose project has 100,000 more files in each of the `parts`.
fn seconds_in(work: &Workload, tollgate: &Path, home: &Path, parts: &[&str]) -> Fallible<f64> {
    let (project, log) = (home.join("project"), home.join("commands.jsonl"));
    generated::home(home)?;
    fs::remove_dir_all(project.join(".git"))?;
    generated::git_repository(&project, parts, "/secrets\n")?;
    let moved = |command: &str| command.replace(&*work.home.to_string_lossy(), &home.to_string_lossy());
    let lines = work.cases.iter().map(|case| format!("{}\n", json!({"command": moved(&case.command)})));
    fs::write(&log, lines.collect::<String>())?;

    let mut replay = Command::new(tollgate);
    replay.arg("replay").arg("--policy").arg(&work.policy).arg(&log).env("HOME", home).current_dir(&project);
    let mut least = f64::INFINITY;
    for _ in 0..ROUNDS {
        let started = Instant::now();
        let output = replay.output()?;
        if !output.status.success() {
            return Err(format!("replay: {}", String::from_utf8_lossy(&output.stderr)).into());
        }
        least = least.min(started.elapsed().as_secs_f64());
    }
    Ok(least)
}
