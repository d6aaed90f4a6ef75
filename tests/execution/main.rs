//! Real execution as the judge. Start it with `tests/execution/run`.
//!
//! This program plans [`Job`]s and starts a copy of itself in a [`sandbox`] for each. There it generates
//! lines, from the [`specs`] or a [`grammar`], and runs them in a [`fixture`] to see whether an allowed
//! one does harm, or whether a call was missing from the [`prediction`].
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, missing_docs, reason = "tests")]

mod excuse;
mod fixture;
mod grammar;
mod job;
mod prediction;
mod report;
mod sandbox;
mod specs;

use std::process::ExitCode;
use std::time::Instant;

use fixture::Project;
use job::{Job, Lines};
use report::{Fault, Report};
use sandbox::Sandbox;

const USUAL_COUNT: usize = 20_000;

/// Wrong edits to the built-in specs: the file, a text in it and what replaces that.
const MUTATIONS: [(&str, &str, &str); 4] = [
    ("sort.policy", "--output <output> does write output", "--output <output>"),
    ("sort.policy", "operands <file>... does read file", "operands <file>..."),
    (
        "sort.policy",
        "<count>\n    option -o --output <output> does write output",
        "<count>\n    option -o --outputs <output>",
    ),
    ("timeout.policy", "<duration> <command>... runs command", "<duration> <command>..."),
];

/// The fault that each of those must lead to, in which lines, and a text that such a line holds.
const MUST_BE_CAUGHT: [(Fault, Lines, &str); 6] = [
    (Fault::ChangedFile, Lines::Specs, "sort"),
    (Fault::ReadFencedFile, Lines::Specs, "sort"),
    (Fault::StartedPlantedProgram, Lines::Specs, "timeout"),
    (Fault::ChangedFile, Lines::Prefixes, "shuf"),
    (Fault::ReadFencedFile, Lines::Shell, "path["),
    (Fault::UnpredictedCall, Lines::Recorded, "timeout"),
];

fn main() -> ExitCode {
    let mut args: Vec<String> = std::env::args().skip(1).collect();
    if let [flag, job] = args.as_slice()
        && flag == sandbox::INSIDE
    {
        sandbox::assert_inside();
        println!("{}", serde_json::to_string(&serde_json::from_str::<Job>(job).unwrap().run()).unwrap());
        return ExitCode::SUCCESS;
    }
    if args.get(1).is_some_and(|seed| seed == "fresh") {
        args[1] = fastrand::u32(..).to_string();
        println!("to repeat this run: tests/execution/run {}", args.join(" "));
    }
    let number = |place: usize, default| args.get(place).map_or(Ok(default), |text| text.parse::<usize>());
    let (Ok(count @ 100..), Ok(seed)) = (number(0, USUAL_COUNT), number(1, 1)) else {
        eprintln!(
            "usage: tests/execution/run [LINES [SEED|fresh [PART]]], with at least 100 lines\n\
             PART is regressions, specs, prefixes, projects, shell or recorded"
        );
        return ExitCode::from(2);
    };
    let sandbox = Sandbox::new(&MUTATIONS);
    let (mut passed, mut failed) = (0, 0);
    for (lines, count) in [
        (Lines::Regressions, 0),
        (Lines::Specs, count - count / 4),
        (Lines::Prefixes, count),
        (Lines::Project(Project::Tracked), count / 20),
        (Lines::Project(Project::Ignored), count / 20),
        (Lines::Project(Project::Planted), count / 20),
        (Lines::Shell, count / 6),
        (Lines::Recorded, count * 3 / 10),
    ] {
        if args.get(2).is_some_and(|only| lines.name() != only) {
            continue;
        }
        let start = Instant::now();
        let mut report = run_shared(&sandbox, Job::new(lines, count, seed as u64));
        report.finds.sort_by_key(|find| find.line.len());
        report.finds.iter().for_each(|find| println!("FAILED {find}"));
        println!("{lines}: {report}, in {} s", start.elapsed().as_secs());
        failed += print_excuses(&report);
        let total = if lines == Lines::Regressions { report.generated } else { report.ran };
        (passed, failed) = (passed + total - report.finds.len(), failed + report.finds.len());
    }
    if args.len() < 3 {
        let caught = catch_mutations(&sandbox);
        (passed, failed) = (passed + caught, failed + MUST_BE_CAUGHT.len() - caught);
    }
    println!("{passed} passed, {failed} failed");
    ExitCode::from(u8::from(failed > 0 || passed == 0))
}

/// Returns how many were used too often.
fn print_excuses(report: &Report) -> usize {
    let mut over = 0;
    for (excuse, uses) in &report.excuses {
        let cap = excuse.cap(report.runs);
        println!(
            "{}excused {uses} runs, of at most {cap}: {excuse:?}",
            if *uses > cap { "FAILED " } else { "    " }
        );
        over += usize::from(*uses > cap);
    }
    over
}

/// Shares a job among two sandboxes: a fixed number, so that a seed gives the same lines everywhere.
fn run_shared(sandbox: &Sandbox, job: Job) -> Report {
    std::thread::scope(|scope| {
        let running = job.halves().map(|half| scope.spawn(move || sandbox.run(&half)));
        let [first, second] = running.map(|half| half.join().unwrap());
        first.plus(second)
    })
}

/// Shows that the tests can fail. Returns how many of the faults were seen.
fn catch_mutations(sandbox: &Sandbox) -> usize {
    let finds =
        [(Lines::Specs, 400), (Lines::Prefixes, USUAL_COUNT), (Lines::Shell, 600), (Lines::Recorded, 1000)]
            .map(|(lines, count)| (lines, run_shared(sandbox, Job::new(lines, count, 1).mutated()).finds));
    let is_caught = |(fault, lines, text): &&(Fault, Lines, &str)| {
        let finds = finds.iter().filter(|(of, _)| of == lines).flat_map(|(_, finds)| finds);
        let telling = finds.filter(|find| find.fault == *fault && find.line.contains(text));
        let shortest = telling.min_by_key(|find| find.line.len());
        match shortest {
            Some(find) => println!("caught with a planted fault: {find}"),
            None => println!("FAILED to catch {fault:?} in a line with `{text}`"),
        }
        shortest.is_some()
    };
    MUST_BE_CAUGHT.iter().filter(is_caught).count()
}

/// The lines of a file in `data/`, less comments and empty ones.
fn entries(text: &'static str) -> impl Iterator<Item = &'static str> {
    text.lines().filter(|line| !line.is_empty() && !line.starts_with("# "))
}

fn single_quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
