//! Links the release binary statically where that works, which takes about a quarter off a hook's time.
//!
//! A package cannot ask Cargo for `+crt-static`, and `cargo install` reads no `.cargo/config.toml` of
//! its own. So the linker is given a folder in which each shared library that `std` names is a script
//! that leads to the static one. A trial link decides, as not every system has the static libraries.

use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

/// Set to keep the usual dynamic linking, as a distribution may want.
const OPT_OUT: &str = "TOLLGATE_LINK_DYNAMICALLY";
const LIBRARIES: [&str; 7] = ["gcc_s", "util", "rt", "pthread", "m", "dl", "c"];
const STATIC_LIBRARIES: &str = "GROUP(-l:libc.a -l:libm.a -l:libgcc.a -l:libgcc_eh.a)\n";

/// Uses what the binary needs from the C library: threads, arithmetic and, above all, unwinding.
const TRIAL: &str = r#"fn main() {
    let caught = std::thread::spawn(|| std::panic::catch_unwind(|| panic!()).is_err()).join();
    assert!(matches!(caught, Ok(true)) && std::hint::black_box(2_f64).powf(0.5) > 1.0);
}"#;

pub fn prefer_static(out: &Path) -> io::Result<()> {
    println!("cargo::rerun-if-env-changed={OPT_OUT}");
    if !is_plain_release_build() {
        return Ok(());
    }
    let folder = out.join("static");
    fs::create_dir_all(&folder)?;
    for library in LIBRARIES {
        fs::write(folder.join(format!("lib{library}.so")), STATIC_LIBRARIES)?;
    }
    let Some(search) = folder.to_str().map(|folder| format!("-L{folder}")) else { return Ok(()) };
    let arguments = ["-static-pie", &search];
    if trial_runs(&folder, &arguments).unwrap_or(false) {
        arguments.iter().for_each(|argument| println!("cargo::rustc-link-arg-bins={argument}"));
    }
    Ok(())
}

/// Whoever chose a linker or flags knows better, and the trial would not speak for their build.
fn is_plain_release_build() -> bool {
    let variable = |name| env::var(name).unwrap_or_default();
    env::var_os("CARGO_FEATURE_CLI").is_some()
        && variable("PROFILE") == "release"
        && variable("TARGET") == variable("HOST")
        && variable("TARGET").ends_with("-linux-gnu")
        && [OPT_OUT, "RUSTC_LINKER", "CARGO_ENCODED_RUSTFLAGS"]
            .into_iter()
            .all(|name| variable(name).is_empty())
}

fn trial_runs(folder: &Path, arguments: &[&str]) -> io::Result<bool> {
    let (source, program) = (folder.join("trial.rs"), folder.join("trial"));
    fs::write(&source, TRIAL)?;
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.arg("--edition=2024").arg(&source).arg("-o").arg(&program);
    rustc.args(arguments.iter().map(|argument| format!("-Clink-arg={argument}")));
    Ok(rustc.output()?.status.success() && Command::new(program).output()?.status.success())
}
