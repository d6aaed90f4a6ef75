//! Each checker as a library, set up once and then given every command.

use std::hint::black_box;
use std::time::Instant;

use bash_classify::Classification;
use rustix::time::{ClockId, clock_gettime};
use safe_chains::pathctx::PathCtx;
use tollgate::{Context, Decision, Policy, Request};

use crate::corpus::Case;
use crate::target::Target;
use crate::{Fallible, Workload, generated};

const ROUNDS: usize = 8;
/// Commands that are timed together. Each batch counts with its best round, as other work only adds time.
const BATCH: usize = 250;
/// A checker that has used this many seconds sits the remaining rounds out.
const ENOUGH: f64 = 12.0;
/// A small corpus is repeated up to this many commands a round.
const LEAST_COMMANDS: usize = 2_000;

struct Checker<'a> {
    name: &'static str,
    allows: Box<dyn FnMut(&str) -> bool + 'a>,
    /// Seconds of processor time for each batch of each round.
    rounds: Vec<Vec<f64>>,
}

impl<'a> Checker<'a> {
    fn new(name: &'static str, allows: impl FnMut(&str) -> bool + 'a) -> Self {
        Self { name, allows: Box::new(allows), rounds: Vec::new() }
    }

    fn tollgate(name: &'static str, policy: &'a Policy, context: &'a Context) -> Self {
        Self::new(name, |command| allows(policy, context, command))
    }

    fn best(&self) -> f64 {
        let batches = 0..self.rounds.first().map_or(0, Vec::len);
        batches.map(|batch| least(self.rounds.iter().map(|round| round[batch]))).sum()
    }

    /// Cells that say how many of the read-only, the other and the unmarked commands it allows.
    fn count_allowed(&mut self, cases: &[Case]) -> String {
        let cell = |mark| {
            let marked = cases.iter().filter(|case| case.is_read_only == mark);
            marked.filter(|case| (self.allows)(&case.command)).count().to_string()
        };
        MARKS.map(cell).join(" | ")
    }
}

const MARKS: [Option<bool>; 3] = [Some(true), Some(false), None];

fn allows(policy: &Policy, context: &Context, command: &str) -> bool {
    policy.decide(&Request::command(command), context).decision() == Decision::Allow
}

fn least(times: impl Iterator<Item = f64>) -> f64 {
    times.fold(f64::INFINITY, f64::min)
}

/// Processor time, the kernel's included, which other work on the machine disturbs less than the clock.
fn seconds_for(work: impl FnOnce()) -> f64 {
    let now = || {
        let time = clock_gettime(ClockId::ProcessCPUTime);
        time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
    };
    let started = now();
    work();
    now() - started
}

fn peers<'a>(work: &Workload) -> Fallible<[Checker<'a>; 3]> {
    let database = bash_classify::load_database(None)?;
    let config = rippy_cli::config::Config::load(&work.project, None)?;
    let mut rippy = rippy_cli::analyzer::Analyzer::new(config, false, work.project.clone(), false)?;
    let project = Some(work.project.to_string_lossy().into_owned());
    Ok([
        Checker::new("rust-bash-classify", move |command| {
            bash_classify::classify_expression(command, Some(&database))
                .is_ok_and(|result| result.classification == Classification::Readonly)
        }),
        Checker::new("rippy", move |command| {
            rippy
                .analyze(command)
                .is_ok_and(|verdict| verdict.decision == rippy_cli::verdict::Decision::Allow)
        }),
        Checker::new("safe-chains", move |command| {
            let folders = PathCtx { cwd: project.clone(), root: project.clone(), session_id: None };
            safe_chains::command_verdict_in(command, folders).is_allowed()
        }),
    ])
}

pub fn measure(work: &Workload) -> Fallible<Vec<Target>> {
    let policy = Policy::builder().files([&work.policy]).build()?;
    let few = Policy::compile(&generated::policy(10, 10))?;
    let many = Policy::compile(&generated::policy(10_000, 1_000))?;
    let on_disk = Context::new(&work.project).with_home(&work.home);
    let (in_memory, plan) = (on_disk.clone().without_file_system(), on_disk.clone().with_mode("plan"));
    let mut peers = peers(work)?;
    let mut own = [
        Checker::tollgate("tollgate, no file system", &policy, &in_memory),
        Checker::tollgate("tollgate", &policy, &on_disk),
        Checker::tollgate("tollgate in `plan`", &policy, &plan),
        Checker::tollgate("tollgate, 10 rules, no file system", &few, &in_memory),
        Checker::tollgate("tollgate, 10,000 rules, no file system", &many, &in_memory),
        Checker::tollgate("tollgate, 10 rules", &few, &on_disk),
        Checker::tollgate("tollgate, 10,000 rules", &many, &on_disk),
    ];
    let commands = work.cases.iter().map(|case| case.command.as_str()).cycle();
    let commands: Vec<_> = commands.take(LEAST_COMMANDS.next_multiple_of(work.cases.len())).collect();
    // Counting comes first, so that whatever a checker loads on first use is not timed.
    let counts: Vec<_> =
        peers.iter_mut().chain(&mut own).map(|checker| checker.count_allowed(&work.cases)).collect();
    for _ in 0..ROUNDS {
        peers.iter_mut().chain(&mut own).for_each(|checker| run_round(checker, &commands));
    }

    let [read_only, other, unmarked] =
        MARKS.map(|mark| work.cases.iter().filter(|case| case.is_read_only == mark).count());
    println!(
        "\n| In process | Mean, µs | Allows of {read_only} read-only | of {other} others | of {unmarked} unmarked |"
    );
    println!("|---|--:|--:|--:|--:|");
    for (checker, counts) in peers.iter().chain(&own).zip(counts) {
        println!("| {} | {:.1} | {counts} |", checker.name, checker.best() * 1e6 / commands.len() as f64);
    }
    let fastest_peer = least(peers.iter().map(Checker::best));
    let [alone, with_disk, _, few, many, few_with_disk, many_with_disk] = own.map(|checker| checker.best());
    // Two threads that share nothing show what the machine itself can give.
    let second =
        (&Policy::builder().files([&work.policy]).build()?, &in_memory.clone().without_file_system());
    let [shared, apart] =
        thread_gains([[(&policy, &in_memory); 2], [(&policy, &in_memory), second]], &commands);
    println!(
        "\nTwo threads judge {shared:.2} times as fast as one if they share a policy, and {apart:.2} times if each has its own."
    );
    Ok(vec![
        Target::at_least("In process, no file system: fastest peer / tollgate", fastest_peer / alone, 10.0),
        Target::at_least("In process: fastest peer / tollgate", fastest_peer / with_disk, 4.0),
        Target::at_most("Decision, no file system: 10,000 rules / 10", many / few, 1.5),
        Target::at_most("Decision: 10,000 rules / 10", many_with_disk / few_with_disk, 1.5),
        Target::at_most("Compiling, for each rule: 10,000 rules / 1,000", compile_growth()?, 1.5),
        Target::at_least("Rate: two threads / one", shared, 1.8),
    ])
}

fn run_round(checker: &mut Checker, commands: &[&str]) {
    if checker.rounds.iter().flatten().sum::<f64>() < ENOUGH {
        let time = |batch: &[&str]| {
            seconds_for(|| batch.iter().for_each(|command| _ = black_box((checker.allows)(command))))
        };
        let round = commands.chunks(BATCH).map(time).collect();
        checker.rounds.push(round);
    }
}

fn compile_growth() -> Fallible<f64> {
    let for_each_rule = |rules: usize| -> Fallible<f64> {
        let text = generated::policy(rules, rules / 10);
        Policy::compile(&text)?;
        Ok(least((0..ROUNDS).map(|_| seconds_for(|| drop(black_box(Policy::compile(&text)))))) / rules as f64)
    };
    Ok(for_each_rule(10_000)? / for_each_rule(1_000)?)
}

/// How much faster two threads judge than one, with this policy and context for each. By the clock, so it
/// needs two idle cores.
fn thread_gains(pairs: [[(&Policy, &Context); 2]; 2], commands: &[&str]) -> [f64; 2] {
    let seconds_with = |threads: &[(&Policy, &Context)]| {
        let started = Instant::now();
        std::thread::scope(|scope| {
            for (policy, context) in threads {
                scope.spawn(move || {
                    commands.iter().filter(|command| allows(policy, context, command)).count()
                });
            }
        });
        started.elapsed().as_secs_f64()
    };
    let [first, second] = &pairs;
    let rounds: Vec<_> = (0..2 * ROUNDS).map(|_| [&first[..1], first, second].map(seconds_with)).collect();
    let [one, first, second] = [0, 1, 2].map(|column| least(rounds.iter().map(|round| round[column])));
    [first, second].map(|two| 2.0 * one / two)
}
