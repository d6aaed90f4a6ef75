//! Measures the processor time and memory with which `tollgate log` sums up a million lines, as in
//! `docs/audit.md`.
//!
//! `cargo bench --bench log` runs on Linux, and fails past 10 s or 50 MB. Each log takes about 600 MB in the
//! temporary folder.

#![allow(clippy::unwrap_used, missing_docs, reason = "a benchmark")]

#[cfg(target_os = "linux")]
#[path = "../tests/review/generated_log.rs"]
mod generated_log;

#[cfg(target_os = "linux")]
fn main() {
    use std::fs::File;
    use std::io::{BufWriter, Write};
    use std::process::Command;

    use generated_log::Shape;

    const LINES: u64 = 1_000_000;
    for shape in [Shape::Fleet, Shape::Distinct, Shape::Prompts] {
        let folder = tempfile::tempdir().unwrap();
        let mut log = BufWriter::new(File::create(folder.path().join("audit.jsonl")).unwrap());
        generated_log::write(shape, LINES, &mut log).and_then(|()| log.flush()).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_tollgate"));
        command.args(["log", "audit.jsonl", "--json", "--html", "page.html"]);
        command.current_dir(&folder).env_clear().env("HOME", folder.path());
        let (time, memory, printed) = generated_log::measure(&mut command);
        println!("{shape:?}: {:.1} s, {:.0} MB", time.as_secs_f64(), memory as f64 / 1e6);
        assert_eq!(serde_json::from_str::<serde_json::Value>(&printed).unwrap()["total"], LINES);
        assert!(time.as_secs() < 10 && memory < 50_000_000);
    }
}

#[cfg(not(target_os = "linux"))]
fn main() -> Result<(), &'static str> {
    Err("this benchmark needs Linux")
}
