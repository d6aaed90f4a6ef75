//! Judges commands with a compiled policy, without linking the compiler or the command line.
//!
//! ```text
//! tollgate compile team.policy -o team.tollgate
//! cargo run --no-default-features --example evaluator_only -- team.tollgate 'git push -uf' 'git status'
//! ```
//!
//! A real host would give `include_bytes!("team.tollgate").as_slice()` to `Policy::load`.

use std::error::Error;
use std::io::{self, Write};
use std::{env, fs};

use tollgate::{Context, Gate, Policy, Request};

/// Prints the verdict on each command.
pub fn run(artifact: Vec<u8>, commands: &[String], out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    let gate = Gate::builder(Policy::load(artifact)?, Context::new(env::current_dir()?)).build()?;
    for command in commands {
        let verdict = gate.check(&Request::command(command));
        writeln!(out, "{}: {}", verdict.decision(), verdict.reason())?;
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let (artifact, commands) = arguments.split_first().ok_or("usage: evaluator_only ARTIFACT COMMAND...")?;
    run(fs::read(artifact)?, commands, &mut io::stdout())
}
