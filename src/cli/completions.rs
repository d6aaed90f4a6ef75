//! `completions`: a script that teaches a shell the subcommands and options.

use std::process::ExitCode;

use clap::CommandFactory;

use super::{Arguments, Exit, output};

#[derive(clap::Args)]
pub struct Completions {
    /// The shell to complete in
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self) -> Exit {
        // The generator panics if it cannot write.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "tollgate", &mut script);
        output::print(script)?;
        Ok(ExitCode::SUCCESS)
    }
}
