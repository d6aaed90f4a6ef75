//! `specs`: the programs, tools and servers that have a spec, or the text of one.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use super::setup::PolicyArgs;
use super::{Exit, Failure, built_in_text, output};
use crate::Policy;
use crate::automaton::{Program, SpecName};
use crate::compiler::{self, Excerpt};
use crate::model::printable;

#[derive(clap::Args)]
pub struct Specs {
    #[command(flatten)]
    layers: LayerArgs,
    /// List or print the specs of tools and their servers, instead of programs
    #[arg(long)]
    tools: bool,
    /// Print this program's spec, with the templates and tables that it uses
    program: Option<String>,
}

/// Which policy is in force, for a subcommand that decides nothing.
#[derive(clap::Args)]
pub struct LayerArgs {
    /// Use this policy, on top of the starter, instead of the user's and the project's; may be repeated
    #[arg(long, value_name = "FILE")]
    policy: Vec<PathBuf>,
    /// Leave out the starter policy
    #[arg(long)]
    no_starter: bool,
    /// The project's folder [default: the enclosing repository, else the working directory]
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
}

impl LayerArgs {
    pub fn load(self) -> Result<Policy, Failure> {
        let Self { policy, no_starter, workspace } = self;
        Ok(PolicyArgs { policy, no_starter, workspace, ..PolicyArgs::default() }.load(None)?.policy)
    }
}

impl Specs {
    pub fn run(self) -> Exit {
        let policy = self.layers.load()?;
        output::print(match &self.program {
            Some(name) if self.tools => {
                output::printable_lines(&text_of(&policy, tool_spec_of(&policy, name)?))
            }
            Some(word) => output::printable_lines(&text_of(&policy, spec_of(&policy, word)?)),
            None if self.tools => known_tools(&policy)
                .into_iter()
                .map(|(kind, name)| format!("{kind} {}\n", printable(name)))
                .collect(),
            None => {
                known_programs(&policy).into_iter().map(|word| format!("{}\n", printable(word))).collect()
            }
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

fn known_programs(policy: &Policy) -> BTreeSet<&str> {
    let programs = policy.layers().iter().flat_map(|layer| layer.programs());
    programs.flat_map(|program| &program.names).map(|name| name.word.as_str()).collect()
}

/// The servers and tools, each after the keyword that defines it.
fn known_tools(policy: &Policy) -> BTreeSet<(&'static str, &str)> {
    let names = policy.layers().iter().flat_map(|layer| layer.all_specs()).flat_map(|spec| &spec.names);
    let known = names.filter_map(|name| match SpecName::from_stored(&name.word) {
        SpecName::Server(name) => Some(("server", name)),
        SpecName::Tool(name) => Some(("tool", name)),
        SpecName::Program(_) => None,
    });
    known.collect()
}

/// The specs of the tool or server, each with the place of its layer.
fn tool_spec_of<'p>(policy: &'p Policy, name: &str) -> Result<Vec<(usize, &'p Program)>, Failure> {
    let mut units: Vec<_> = policy.names().specs_by_layer(&SpecName::Tool(name).stored()).collect();
    units.extend(policy.names().specs_by_layer(&SpecName::Server(name).stored()).last());
    if !units.is_empty() {
        return Ok(units);
    }
    let nearest = compiler::nearest(name, known_tools(policy).into_iter().map(|(_, name)| name));
    let hint = nearest.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default();
    Err(Failure::new(format!("`{name}` has no spec, so calling it is `tool`{hint}")))
}

/// The program's spec and its extensions, each with the place of its layer.
pub fn spec_of<'p>(policy: &'p Policy, word: &str) -> Result<Vec<(usize, &'p Program)>, Failure> {
    let units: Vec<_> = policy.names().specs_by_layer(word).collect();
    if !units.is_empty() {
        return Ok(units);
    }
    let nearest = compiler::nearest(word, known_programs(policy));
    let hint = nearest.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default();
    Err(Failure::new(format!("`{word}` has no spec, so running it is `exec`{hint}")))
}

fn text_of(policy: &Policy, specs: Vec<(usize, &Program)>) -> String {
    let built_in = built_in_text::sources();
    let mut pieces = Vec::new();
    for (index, program) in specs {
        if index > 0 && policy.texts().iter().all(|text| text.layer != index) {
            let file = policy.layers().get(index).map_or("?", |layer| layer.file(program.origin));
            pieces.push(format!(
                "# {}:{}\n# This is in an artifact, which holds no text. `tollgate graph` draws it.",
                printable(file),
                program.origin.line
            ));
            continue;
        }
        let texts = policy.texts().iter().rev().filter(|text| text.layer <= index);
        let sources: Vec<_> = texts.flat_map(|text| &text.sources).chain(&built_in).collect();
        for Excerpt { source, line, text } in compiler::excerpts(&sources, &[program.origin]) {
            pieces.push(format!("# {}:{line}\n{text}", printable(&source.name)));
        }
    }
    pieces.join("\n\n")
}
