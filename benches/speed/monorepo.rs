//! Searches of a git repository with 300,000 tracked files, and of a small one beside a large ignored folder.

use std::cell::LazyCell;
use std::fs;
use std::path::Path;

use criterion::Criterion;
use tempfile::TempDir;
use tollgate::{Context, Decision, Policy, Request};

use crate::{Workload, generated};

/// The folder that each starts in, the command, and its answer. Only a walk can rule out an untracked file,
/// and the budget has no room for a walk of the whole.
const SEARCHES: [(&str, &str, Decision); 7] = [
    ("large", "git grep needle", Decision::Allow),
    ("large", "git grep needle -- a/packages/p7", Decision::Allow),
    ("large", "rg needle a/packages/p7", Decision::Allow),
    ("large", "rg needle", Decision::Ask),
    ("large", "git ls-files | xargs wc -l", Decision::Ask),
    ("small", "rg --hidden needle", Decision::Allow),
    ("small", "git ls-files | xargs wc -l", Decision::Allow),
];

pub fn bench(criterion: &mut Criterion, _: &Workload) {
    let policy = Policy::compile("fence \"**/.env\"").unwrap();
    let scratch = LazyCell::new(|| {
        let scratch = TempDir::new().unwrap();
        make_repository(&scratch.path().join("large"), &["a", "b", "c"]);
        make_repository(&scratch.path().join("small"), &["node_modules"]);
        scratch
    });
    let mut group = criterion.benchmark_group("monorepo");
    group.sample_size(10);
    for (folder, command, decision) in SEARCHES {
        group.bench_function(format!("{folder}: {command}"), |bencher| {
            let home = scratch.path().canonicalize().unwrap();
            let (request, context) =
                (Request::command(command), Context::new(home.join(folder)).with_home(&home));
            assert_eq!(policy.decide(&request, &context).decision(), decision, "{command}");
            bencher.iter(|| policy.decide(&request, &context));
        });
    }
}

fn make_repository(root: &Path, parts: &[&str]) {
    generated::git_repository(root, parts, ".env\nnode_modules/\n").unwrap();
    fs::write(root.join(".env"), "").unwrap();
}
