//! A recursive search of a large repository, under a fence that could lie in any folder.

use std::cell::LazyCell;
use std::time::Instant;

use criterion::Criterion;
use tempfile::TempDir;
use tollgate::unstable::stages;
use tollgate::{Context, Decision, Policy, Request};

use crate::{Workload, generated};

/// The files in each folder, and what a search of them all is then answered with: the budget has room
/// for 100,000 files, but not for 10,000 folders besides.
const SHAPES: [(usize, Decision); 2] = [(100, Decision::Allow), (10, Decision::Ask)];

pub fn bench(criterion: &mut Criterion, work: &Workload) {
    let policy = Policy::compile("fence \"**/.env\"").unwrap();
    for (files_in_folder, of_all) in SHAPES {
        // Making 100,000 files takes seconds, which a run of other groups should not pay.
        let repository = LazyCell::new(|| {
            let scratch = TempDir::new().unwrap();
            let home = scratch.path().canonicalize().unwrap();
            generated::repository(&home.join("project"), files_in_folder).unwrap();
            let context = Context::new(home.join("project")).with_home(&home);
            let (from, to) =
                (work.on_disk.workspace().to_string_lossy(), context.workspace().to_string_lossy());
            report_budget(
                &policy,
                &context,
                work.commands.iter().map(|command| command.replace(&*from, &to)),
            );
            (scratch, context)
        });
        let mut group = criterion.benchmark_group(format!("search/{files_in_folder} files a folder"));
        for (name, command, decision) in [
            ("all", "grep -rn needle .", of_all),
            ("one package", "grep -rn needle packages/p7", Decision::Allow),
        ] {
            group.bench_function(name, |bencher| {
                let (request, (_, context)) = (Request::command(command), &*repository);
                assert_eq!(policy.decide(&request, context).decision(), decision, "{command}");
                bencher.iter(|| policy.decide(&request, context));
            });
        }
    }
}

/// Prints how many of the commands are asked about only because a walk ran out of budget. In `bypass`,
/// nothing is asked for lack of a rule.
fn report_budget(policy: &Policy, context: &Context, commands: impl Iterator<Item = String>) {
    let context = context.clone().with_mode("bypass");
    let (mut times, mut forced) = (Vec::new(), 0);
    for command in commands {
        let started = Instant::now();
        let verdict = policy.decide(&Request::Command(command), &context);
        times.push(started.elapsed());
        forced += usize::from(stages::is_asked_for_budget(&verdict));
    }
    eprintln!(
        "\namong 100,000 files, the budget forces an ask for {forced} of {} commands; the slowest takes {:.0?}",
        times.len(),
        times.iter().max().unwrap()
    );
}
