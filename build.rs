//! Compiles `rules/`, so that the library embeds the built-in layer and parses nothing at start.

#![allow(
    dead_code,
    unused_imports,
    reason = "the script uses only the compiling half of the modules it includes"
)]

#[path = "src/automaton/mod.rs"]
mod automaton;
#[path = "src/compiler/mod.rs"]
mod compiler;
#[path = "src/model/mod.rs"]
mod model;
#[path = "src/paths/mod.rs"]
mod paths;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use automaton::Layer;
use compiler::{Source, Trust};

const STARTER: &str = "rules/starter.policy";

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=rules");
    match embed() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("the built-in rules do not compile:\n{error}");
            ExitCode::FAILURE
        }
    }
}

fn embed() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    let built_in = compiler::compile_built_in(Path::new("rules"))?;
    let first = Layer::new(built_in.data);
    let starter = compiler::compile(vec![Source::read(Path::new(STARTER))?], &[&first], Trust::Full)?;
    let encode = |layer: &Layer| layer.encode().ok_or("a layer cannot be encoded");
    let encoded = encode(&first)?;
    fs::write(out.join("built_in.hash"), blake3::hash(&encoded).as_bytes())?;
    fs::write(out.join("built_in.layer"), encoded)?;
    fs::write(out.join("starter.layer"), encode(&Layer::new(starter.data))?)?;
    // One text, because a table of strings would cost a relocation each at every start.
    let sources = built_in.sources.iter().chain(&starter.sources);
    fs::write(
        out.join("sources.txt"),
        sources.flat_map(|s| [&s.name, "\0", &s.text, "\0"]).collect::<String>(),
    )?;
    Ok(())
}
