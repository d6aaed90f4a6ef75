//! How long each stage takes. `docs/performance.md` says how to run this and what it gave.

#![allow(clippy::unwrap_used, clippy::expect_used, reason = "a benchmark that cannot be set up must stop")]

mod corpus;
mod generated;
mod monorepo;
mod search;

use std::env;
use std::hint::black_box;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use criterion::{BenchmarkId, Criterion, Throughput};
use tempfile::TempDir;
use tollgate::unstable::stages;
use tollgate::{ArtifactForm, Context, Policy, Request};

/// What every group measures on.
struct Workload {
    _home: TempDir,
    commands: Vec<String>,
    requests: Vec<Request>,
    policy_file: PathBuf,
    policy: Policy,
    on_disk: Context,
    in_memory: Context,
}

impl Workload {
    fn new() -> Self {
        let scratch = TempDir::new().unwrap();
        let home = scratch.path().canonicalize().unwrap();
        generated::home(&home).unwrap();
        let corpus = env::var_os("TOLLGATE_BENCH_CORPUS").map(PathBuf::from);
        let cases = corpus::read(corpus.as_deref(), &home).expect("TOLLGATE_BENCH_CORPUS");
        let read_only = cases.iter().filter(|case| case.is_read_only == Some(true)).count();
        eprintln!("{} commands, {read_only} of them marked read-only", cases.len());
        let commands: Vec<_> = cases.into_iter().map(|case| case.command).collect();
        let policy_file = env::var_os("TOLLGATE_BENCH_POLICY")
            .map_or(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/data/team.policy").into(), PathBuf::from);
        let on_disk = Context::new(home.join("project")).with_home(&home);
        Self {
            _home: scratch,
            requests: commands.iter().map(Request::command).collect(),
            commands,
            policy: Policy::builder().files([&policy_file]).build().expect("TOLLGATE_BENCH_POLICY"),
            policy_file,
            in_memory: on_disk.clone().without_file_system(),
            on_disk,
        }
    }

    fn decide_all(&self, policy: &Policy, context: &Context) {
        for request in &self.requests {
            black_box(policy.decide(request, context));
        }
    }

    fn one_pass(&self) -> Throughput {
        Throughput::Elements(self.requests.len() as u64)
    }
}

/// Each stage includes those before it.
fn stages(criterion: &mut Criterion, work: &Workload) {
    let mut group = criterion.benchmark_group("stages");
    group.throughput(work.one_pass());
    group.bench_function("parse", |bencher| {
        bencher.iter(|| work.commands.iter().filter(|command| stages::parses(command)).count());
    });
    group.bench_function("analyse", |bencher| {
        let effects = |request| stages::count_effects(&work.policy, request, &work.in_memory).unwrap();
        bencher.iter(|| work.requests.iter().map(effects).sum::<usize>());
    });
    for (name, context) in [("decide", &work.in_memory), ("decide on disk", &work.on_disk)] {
        group.bench_function(name, |bencher| bencher.iter(|| work.decide_all(&work.policy, context)));
    }
}

/// What a hook does once for each request, with nothing decoded yet.
fn start(criterion: &mut Criterion, work: &Workload) {
    let mut group = criterion.benchmark_group("start");
    let artifact = work.policy.to_artifact(ArtifactForm::Binary).unwrap();
    let compile = || Policy::builder().files([&work.policy_file]).build().unwrap();
    group.bench_function("built-in rules", |bencher| bencher.iter(|| Policy::builder().build().unwrap()));
    group.bench_function("compile", |bencher| bencher.iter(compile));
    group.bench_function("load", |bencher| bencher.iter(|| Policy::load(artifact.clone()).unwrap()));
    group.bench_function("compile and decide", |bencher| {
        let mut requests = work.requests.iter().cycle();
        bencher.iter(|| compile().decide(requests.next().unwrap(), &work.on_disk));
    });
}

/// By the number of rules. There is a fence for every ten rules, and at least ten.
fn growth(criterion: &mut Criterion, work: &Workload) {
    let mut group = criterion.benchmark_group("growth");
    for rules in [10, 1_000, 10_000] {
        let text = generated::policy(rules, (rules / 10).max(10));
        let policy = Policy::compile(&text).unwrap();
        let artifact = policy.to_artifact(ArtifactForm::Binary).unwrap();
        group.throughput(Throughput::Elements(rules as u64));
        group.bench_function(BenchmarkId::new("compile", rules), |bencher| {
            bencher.iter(|| Policy::compile(&text).unwrap());
        });
        group.bench_function(BenchmarkId::new("load", rules), |bencher| {
            bencher.iter(|| Policy::load(artifact.clone()).unwrap());
        });
        group.throughput(work.one_pass());
        for (name, context) in [("decide", &work.in_memory), ("decide on disk", &work.on_disk)] {
            group.bench_function(BenchmarkId::new(name, rules), |bencher| {
                bencher.iter(|| work.decide_all(&policy, context));
            });
        }
    }
}

/// Every thread judges the whole corpus with the same policy and context.
fn threads(criterion: &mut Criterion, work: &Workload) {
    let mut group = criterion.benchmark_group("threads");
    for count in [1, 2] {
        group.throughput(Throughput::Elements(count * work.requests.len() as u64));
        group.bench_function(BenchmarkId::from_parameter(count), |bencher| {
            bencher.iter_custom(|passes| {
                let started = Instant::now();
                std::thread::scope(|scope| {
                    for _ in 0..count {
                        scope.spawn(|| {
                            (0..passes).for_each(|_| work.decide_all(&work.policy, &work.in_memory))
                        });
                    }
                });
                started.elapsed()
            });
        });
    }
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2))
        .configure_from_args();
    let work = Workload::new();
    for group in [stages, start, growth, threads, search::bench, monorepo::bench] {
        group(&mut criterion, &work);
    }
    criterion.final_summary();
}
