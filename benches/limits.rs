//! Measures the processor time and memory of inputs that grow, as the tables in `docs/limits.md`.
//!
//! `cargo bench --bench limits [-- NAME…]` runs on Linux, and fails if an input that is past a limit
//! takes more than 100 ms or 100 MB. Each figure comes from a process of its own.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, missing_docs, reason = "a benchmark")]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/properties/shapes.rs"]
mod shapes;

use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Duration;
use std::{env, fs, thread};

use shapes::Shape;
use tollgate::{Context, Policy, Request};

const USUAL: usize = 2000;

#[derive(Clone, Default)]
struct Cost {
    milliseconds: f64,
    megabytes: f64,
    /// The limit that the answer names, if any.
    limit: String,
}

impl std::fmt::Display for Cost {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mark = if self.limit.is_empty() { "" } else { " †" };
        write!(f, "{:.1} / {:.0}{mark}", self.milliseconds, self.megabytes)
    }
}

fn processor_milliseconds() -> f64 {
    // The kernel brings the figure up to date when the thread is switched out.
    thread::sleep(Duration::from_micros(50));
    let figures = fs::read_to_string("/proc/thread-self/schedstat").expect("this benchmark needs Linux");
    figures.split(' ').next().unwrap().parse::<f64>().unwrap() / 1e6
}

fn peak_megabytes() -> f64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with("VmHWM")).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() * 1024.0 / 1e6
}

/// In the child: judges or compiles the file `input` in `folder`, and prints the cost.
fn measure(kind: &str, folder: &Path) {
    let policy = Policy::builder().starter().text("policy", shapes::POLICY).build().unwrap();
    let context = Context::new(folder.join("work")).with_home(folder.join("home"));
    let text = || fs::read_to_string(folder.join("input")).unwrap();
    let request = match kind {
        "policy" => None,
        "tool" => Some(Request::tool("mcp__a__b", serde_json::json!({ "text": text() }))),
        _ => Some(Request::command(text())),
    };
    let start = processor_milliseconds();
    let answer = request.map(|request| policy.decide(&request, &context));
    let compiled = answer.is_none().then(|| Policy::builder().files([folder.join("input")]).build());
    let (milliseconds, megabytes) = (processor_milliseconds() - start, peak_megabytes());
    let mut said: Vec<_> = answer.iter().flat_map(|verdict| verdict.rulings()).map(|r| r.reason()).collect();
    said.extend(compiled.and_then(Result::err).map(|error| error.to_string()));
    let limit = said.iter().flat_map(|text| text.lines()).find_map(|line| {
        let start =
            ["limit of", "at most", "more than", "too large"].iter().find_map(|mark| line.find(mark))?;
        line[start..].split(['(', ')', ';']).next()
    });
    println!("{milliseconds}\n{megabytes}\n{}", limit.unwrap_or_default());
}

/// The least of up to three runs, since other work on the machine only ever adds time.
fn cost(kind: &str, folder: &Path, input: &str) -> Cost {
    fs::write(folder.join("input"), input).unwrap();
    let run = || {
        let mut child = Command::new("sh");
        child
            .args(["-c", "ulimit -t 3; ulimit -v 2000000; exec \"$@\"", "sh"])
            .arg(env::current_exe().unwrap());
        let output = child.args(["--measure", kind]).arg(folder).output().unwrap();
        match String::from_utf8(output.stdout).unwrap().lines().collect::<Vec<_>>()[..] {
            [time, memory, limit] => Cost {
                milliseconds: time.parse().unwrap(),
                megabytes: memory.parse().unwrap(),
                limit: limit.to_owned(),
            },
            _ => Cost { milliseconds: f64::INFINITY, megabytes: 0.0, limit: output.status.to_string() },
        }
    };
    let mut best = run();
    for _ in 0..2 {
        if (70.0..160.0).contains(&best.milliseconds) {
            best.milliseconds = best.milliseconds.min(run().milliseconds);
        }
    }
    best
}

/// Prints one row: the first three sizes, then the worst of all. Returns whether the promise holds.
fn report(name: &str, sizes: &[usize], mut cost: impl FnMut(usize) -> Cost) -> bool {
    let wanted: Vec<_> = env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    if !wanted.is_empty() && !wanted.iter().any(|word| word == name) {
        return true;
    }
    let costs: Vec<_> = sizes.iter().map(|size| cost(*size)).collect();
    let worst = Cost {
        megabytes: costs.iter().map(|cost| cost.megabytes).fold(0.0, f64::max),
        ..costs.iter().max_by(|a, b| a.milliseconds.total_cmp(&b.milliseconds)).unwrap().clone()
    };
    let holds =
        |cost: &Cost| cost.limit.is_empty() || (cost.milliseconds <= 100.0 && cost.megabytes <= 100.0);
    let limit = costs.iter().map(|cost| cost.limit.trim()).find(|limit| !limit.is_empty()).unwrap_or("");
    let fault = if costs.iter().all(holds) { "" } else { " **too costly**" };
    println!("| {name} | {} | {} | {} | {worst}{fault} | {limit} |", costs[0], costs[1], costs[2]);
    fault.is_empty()
}

fn heading(what: &str) {
    println!("\n| {what} | 1× | 10× | 100× | Worst | First limit met |\n|---|---|---|---|---|---|");
}

fn main() -> ExitCode {
    if let [_, flag, kind, folder] = &env::args().collect::<Vec<_>>()[..]
        && flag == "--measure"
    {
        measure(kind, Path::new(folder));
        return ExitCode::SUCCESS;
    }
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    for name in ["home/.ssh", "work/src/a", "work/target", "work/secrets", "work/a/b/c/d"] {
        fs::create_dir_all(folder.join(name)).unwrap();
    }
    let sizes = |more: &[usize]| [&[USUAL, 10 * USUAL, 100 * USUAL], more].concat();
    let all = |kind: &str, shapes: &[Shape], more: &[usize]| {
        let row =
            |shape: &Shape| report(shape.name, &sizes(more), |size| cost(kind, folder, &shape.text(size)));
        shapes.iter().map(row).filter(|holds| !holds).count()
    };
    println!("Milliseconds of processor time / megabytes of the whole process. † is past a limit.");
    heading("Command");
    let mut faults = all("command", shapes::NESTED, &[300, 700, 60_000, 1 << 20]);
    faults += all("command", shapes::WIDE, &[300, 60_000, 450_000, 1 << 20, 2 << 20]);
    heading("Policy");
    faults += all("policy", shapes::POLICIES, &[500, 60_000, 450_000, 1 << 20, 2 << 20, 4 << 20, 5 << 20]);

    heading("Other");
    let tool =
        |size: usize| cost("tool", folder, &(0..size / 10).map(|n| format!("a/{n:07} ")).collect::<String>());
    faults += usize::from(!report("tool input", &sizes(&[1 << 20, 8 << 20]), tool));
    let imports = |count: usize| {
        (0..count)
            .for_each(|n| fs::write(folder.join(format!("{n}.policy")), format!("fence ./a{n}\n")).unwrap());
        cost("policy", folder, &(0..count).map(|n| format!("import \"./{n}.policy\"\n")).collect::<String>())
    };
    faults += usize::from(!report("imports", &[2, 20, 200, 256, 2000], imports));
    let mut made = 0;
    let tree = |files: usize| {
        for n in std::mem::replace(&mut made, files)..files {
            let inner = folder.join(format!("work/tree/{}", n / 20));
            fs::create_dir_all(&inner).and_then(|()| fs::write(inner.join(format!("f{n}.rs")), "")).unwrap();
        }
        cost("command", folder, "grep -r a tree")
    };
    faults += usize::from(!report("tree", &[500, 5000, 50_000, 200_000], tree));
    if faults == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
