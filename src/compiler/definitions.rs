//! A first look at what a layer defines, so that newer built-in names can give way to it.

use super::Input;
use super::body::{Templates, things};
use super::modes::blank;
use super::problem::Report;
use super::states::Builder;
use super::syntax::Statement;
use super::tables::Tables;
use crate::automaton::{Layer, Mode, ProgramData, ProgramName, Taken, give_way};

/// The built-in layer without the newer names that the input defines, if there are any.
///
/// Problems are left for the passes that follow, which find them again.
pub fn take_names(input: &Input) -> Option<(Layer, Vec<Taken>)> {
    let built_in = input.earlier.first().filter(|_| input.trusted)?;
    let report = &mut Report::default();
    let defines_specs =
        input.statements().any(|it| matches!(it.node, Statement::Command(_) | Statement::Extend(_)));
    let tables = defines_specs.then(|| Tables::new(input, report));
    let mut templates = None;
    let mut programs = Vec::new();
    let mut modes = Vec::new();
    for statement in input.statements() {
        let origin = statement.origin;
        match (&statement.node, &tables) {
            (Statement::Mode(block), _) => {
                let aliases = block.aliases.iter().map(|alias| alias.text.clone()).collect();
                modes.push(Mode { aliases, ..blank(&block.name.text, origin) });
            }
            (Statement::Command(command) | Statement::Extend(command), Some(tables)) => {
                let extends = matches!(statement.node, Statement::Extend(_));
                for word in things(&command.names, tables).unwrap_or_default().into_iter().flatten() {
                    if !built_in.programs_named(word.text).any(|spec| spec.has_newer_words) {
                        continue;
                    }
                    // Only an extension's words matter, and it is read here as if it stood alone.
                    let mut states = Vec::new();
                    if extends {
                        let templates =
                            templates.get_or_insert_with(|| Templates::new(input, tables, report));
                        let built = Builder::new(tables, templates).build(command, word.at, None, report);
                        states = built.unwrap_or_default();
                    }
                    let names = vec![ProgramName { word: word.text.into(), name: word.text.into() }];
                    programs.push(ProgramData { names, extends, origin, states, newer: Vec::new() });
                }
            }
            _ => {}
        }
    }
    give_way(input.earlier, &programs, &modes)
}
