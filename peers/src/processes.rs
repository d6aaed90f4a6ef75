//! Each checker as an agent starts it: one process for one command, with pipes for input and output.

use std::ffi::{OsStr, OsString};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use serde_json::json;

use crate::target::Target;
use crate::{Fallible, Workload, generated};

const CALLS: usize = 600;
/// A program that has used this long sits the remaining calls out.
const ENOUGH: Duration = Duration::from_secs(6);
const CALLS_FOR_MEMORY: usize = 10;
/// A prime, so that the first calls already spread over the whole corpus.
const STRIDE: usize = 7919;

struct Program {
    name: &'static str,
    words: Vec<OsString>,
    /// It reads the bare command, not Claude Code's message.
    takes_text: bool,
    times: Vec<Duration>,
}

impl Program {
    fn new(name: &'static str, words: &[&dyn AsRef<OsStr>]) -> Self {
        Self { name, words: words.iter().map(OsString::from).collect(), takes_text: false, times: Vec::new() }
    }

    fn input(&self, work: &Workload, call: usize) -> String {
        self.asking(work, &work.cases[call * STRIDE % work.cases.len()].command)
    }

    fn asking(&self, work: &Workload, command: &str) -> String {
        if self.takes_text {
            return command.to_owned();
        }
        let message = json!({
            "session_id": "peers",
            "transcript_path": work.home.join("transcript.jsonl"),
            "cwd": work.project,
            "permission_mode": "default",
            "hook_event_name": "PreToolUse",
            "tool_name": "Bash",
            "tool_input": {"command": command},
            "tool_use_id": "call",
        });
        message.to_string()
    }

    /// Runs it behind the words of `wrapper`.
    fn run(&self, wrapper: &[&str], input: &str) -> Fallible<Output> {
        let mut words = wrapper.iter().map(OsStr::new).chain(self.words.iter().map(OsString::as_os_str));
        let first = words.next().ok_or("there is no program")?;
        let mut child = (Command::new(first).args(words))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(|cause| format!("{}: {cause}", first.display()))?;
        let mut pipe = child.stdin.take().ok_or("there is no pipe")?;
        // A thread would be timed too, so only an input that could fill the pipe gets one.
        let output = if input.len() <= 16 << 10 {
            let written = pipe.write_all(input.as_bytes());
            drop(pipe);
            (child.wait_with_output()?, written)
        } else {
            thread::scope(|scope| {
                let writer = scope.spawn(move || pipe.write_all(input.as_bytes()));
                child.wait_with_output().map(|output| (output, writer.join().unwrap_or(Ok(()))))
            })?
        };
        match output {
            (output, Ok(())) => Ok(output),
            (output, Err(cause)) => Err(self.failure(&cause, &output)),
        }
    }

    fn failure(&self, what: &dyn std::fmt::Display, output: &Output) -> Box<dyn std::error::Error> {
        let said = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text)).join("\n");
        format!("{}: {what}\n{said}", self.name).into()
    }

    /// A program that fails at once would look fast, so each must first allow `ls`.
    fn check(&self, work: &Workload) -> Fallible<()> {
        let output = self.run(&[], &self.asking(work, "ls"))?;
        let answer = String::from_utf8_lossy(&output.stdout);
        let allows = ["\"allow\"", "READONLY", "\"command\":\"ls\""].iter().any(|sign| answer.contains(sign));
        if output.status.success() && allows {
            Ok(())
        } else {
            Err(self.failure(&"`ls` is not allowed", &output))
        }
    }

    /// Peak resident memory in MB. A child of this process would start from this one's peak, so GNU
    /// time, which is small, stands between.
    fn memory(&self, input: &str) -> Fallible<f64> {
        let output = self.run(&["time", "--format=\n%M"], input)?;
        let kilobytes = String::from_utf8_lossy(&output.stderr).lines().last().map(str::parse::<f64>);
        Ok(kilobytes.and_then(Result::ok).ok_or_else(|| self.failure(&"GNU time gave no size", &output))?
            / 1e3)
    }

    fn milliseconds(&self) -> f64 {
        median(&self.times) * 1e3
    }
}

fn median(times: &[Duration]) -> f64 {
    let mut times = times.to_vec();
    times.sort();
    times.get(times.len() / 2).map_or(f64::NAN, Duration::as_secs_f64)
}

/// Compiles `policy` to a file of this name in the home folder.
fn artifact(tollgate: &Path, policy: &Path, work: &Workload, name: &str) -> Fallible<PathBuf> {
    let artifact = work.home.join(name);
    let status = Command::new(tollgate).arg("compile").arg(policy).arg("--output").arg(&artifact).output()?;
    if status.status.success() { Ok(artifact) } else { Err(String::from_utf8_lossy(&status.stderr).into()) }
}

pub fn measure(work: &Workload, tollgate: &Path) -> Fallible<Vec<Target>> {
    let large = work.home.join("large.policy");
    fs::write(&large, generated::policy(10_000, 1_000))?;
    let small = artifact(tollgate, &work.policy, work, "small.artifact")?;
    let large = artifact(tollgate, &large, work, "large.artifact")?;
    // A file as a linker leaves it starts more slowly than a copy, such as an installer makes.
    let installed = |built: &Path| -> Fallible<PathBuf> {
        let copy = work.home.with_file_name(built.file_name().unwrap_or_default());
        fs::copy(built, &copy)?;
        Ok(copy)
    };
    let own = env::current_exe()?;
    let (tollgate, peer) = (&*installed(tollgate)?, |name| installed(&own.with_file_name(name)));
    let hook =
        |name, policy: &Path| Program::new(name, &[&tollgate, &"hook", &"claude", &"--policy", &policy]);
    // Found here, so that its time holds no search that the others are spared.
    let cat = env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .map(|folder| folder.join("cat"))
        .find(|file| file.is_file());
    let mut programs = [
        Program::new("`cat`", &[&cat.ok_or("`cat` is not on PATH")?]),
        hook("tollgate, policy as text", &work.policy),
        hook("tollgate, policy as an artifact", &small),
        hook("tollgate, 10,000 rules as an artifact", &large),
        Program { takes_text: true, ..Program::new("rust-bash-classify", &[&peer("rust-bash-classify")?]) },
        Program::new("rippy", &[&peer("rippy")?, &"--mode", &"claude"]),
        Program::new("safe-chains", &[&peer("safe-chains")?, &"hook", &"claude"]),
    ];
    programs.iter().try_for_each(|program| program.check(work))?;
    for call in 0..CALLS {
        // The order changes, so that no program always follows the one that empties the caches.
        // Every step visits them all, since their number is a prime.
        let count = programs.len();
        for turn in 0..count {
            let program = &mut programs[(turn * (1 + call % (count - 1)) + call) % count];
            if program.times.iter().sum::<Duration>() < ENOUGH {
                let (input, started) = (program.input(work, call), Instant::now());
                program.run(&[], &input)?;
                program.times.push(started.elapsed());
            }
        }
    }

    println!("| Whole process | Median, ms | Peak memory, MB | Calls |\n|---|--:|--:|--:|");
    let mut peaks = Vec::new();
    for program in &programs {
        let mut sizes = (0..CALLS_FOR_MEMORY).map(|call| program.memory(&program.input(work, call)));
        let peak = sizes.try_fold(0.0, |peak, size| size.map(|size| size.max(peak)))?;
        println!(
            "| {} | {:.2} | {peak:.1} | {} |",
            program.name,
            program.milliseconds(),
            program.times.len()
        );
        peaks.push(peak);
    }
    let [cat, text, small, large, peers @ ..] = programs.map(|program| program.milliseconds());
    let fastest_peer = peers.into_iter().fold(f64::INFINITY, f64::min);
    Ok(vec![
        Target::at_most("Hook: tollgate / `cat`", text / cat, 1.5),
        Target::at_most("Hook with the policy as an artifact / `cat`", small / cat, 1.5),
        Target::at_least("Hook: fastest peer / tollgate", fastest_peer / text, 1.4),
        Target::at_most("Hook: peak memory, MB", peaks[1], 10.0),
        Target::at_most("Hook with 10,000 rules as an artifact / `cat`", large / cat, 2.0),
        Target::at_most("Batch: peak memory for ten times the lines", batch(work, tollgate)?, 1.1),
    ])
}

/// Prints what `check --batch` needs, and gives the growth of its memory.
fn batch(work: &Workload, tollgate: &Path) -> Fallible<f64> {
    let program =
        Program::new("check --batch", &[&tollgate, &"check", &"--batch", &"--policy", &work.policy]);
    let lines: Vec<_> =
        work.cases.iter().map(|case| format!("{}\n", json!({"command": case.command}))).collect();
    let count = lines.len().max(10_000);
    let input: String = lines.iter().cycle().take(count).map(String::as_str).collect();
    let (short, long) = (program.memory(&input)?, program.memory(&input.repeat(10))?);

    let mut child = Command::new(tollgate)
        .args(&program.words[1..])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let (mut requests, answers) = child.stdin.take().zip(child.stdout.take()).ok_or("there is no pipe")?;
    let (mut answers, mut times) = (BufReader::new(answers).lines(), Vec::new());
    for line in lines.iter().cycle().take(CALLS) {
        let started = Instant::now();
        requests.write_all(line.as_bytes())?;
        answers.next().ok_or("check --batch ended early")??;
        times.push(started.elapsed());
    }
    drop(requests);
    child.wait()?;
    println!(
        "\n`check --batch` peaks at {short:.1} MB for {count} lines and {long:.1} MB for {}. Fed one line at a \
         time, it answers in a median of {:.0} µs.",
        count * 10,
        median(&times) * 1e6
    );
    Ok(long / short)
}
