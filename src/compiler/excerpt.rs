//! The text of statements, with the templates and tables that they need from any file.

use std::collections::{HashMap, HashSet, VecDeque};

use super::Source;
use super::problem::Report;
use super::syntax::{self, Declaration, Located, Statement};
use crate::automaton::Origin;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Wanted {
    /// The statement that holds this offset of this file.
    At(u32, usize),
    Template(String),
    Table(String),
    Server(String),
}

/// One statement, with the comment above it.
pub struct Excerpt<'s> {
    pub source: &'s Source,
    pub line: u32,
    pub text: &'s str,
}

/// The statements at `origins`, then all that they use. The first of `sources` to define a name counts.
pub fn excerpts<'s>(sources: &[&'s Source], origins: &[Origin]) -> Vec<Excerpt<'s>> {
    let mut queue: VecDeque<_> = origins.iter().map(|at| Wanted::At(at.file, at.span.start())).collect();
    let mut seen = HashSet::new();
    let (mut parsed, mut found) = (HashMap::new(), Vec::new());
    while let Some(wanted) = queue.pop_front() {
        for (file, source) in (0..).zip(sources).filter(|(file, source)| wanted.may_be_in(*file, source)) {
            let parse = || syntax::parse(&source.text, file, &mut Report::default());
            let statements = &parsed.entry(file).or_insert_with(parse).statements;
            let Some(statement) = wanted.among(statements) else { continue };
            let span = statement.origin.span;
            let mut needed = tables_in(source.text.get(span.range()).unwrap_or_default());
            match &statement.node {
                Statement::Command(command) | Statement::Extend(command) => {
                    templates_in(&command.body, &mut needed);
                }
                Statement::Template { body, .. } => templates_in(body, &mut needed),
                Statement::Binding { server, .. } => needed.push(Wanted::Server(server.text.clone())),
                _ => {}
            }
            queue.extend(needed.into_iter().filter(|wanted| seen.insert(wanted.clone())));
            let text = source.text.get(comment_start(&source.text, span.start())..span.end());
            found.push(Excerpt { source, line: statement.origin.line, text: text.unwrap_or_default() });
            break;
        }
    }
    found
}

impl Wanted {
    /// Spares parsing the many files that never mention it.
    fn may_be_in(&self, file: u32, source: &Source) -> bool {
        match self {
            Self::At(wanted, _) => *wanted == file,
            Self::Template(name) | Self::Table(name) | Self::Server(name) => {
                source.text.match_indices(name).any(|(start, _)| {
                    let before =
                        source.text.get(..start).unwrap_or_default().trim_end_matches(['"', '\'']).trim_end();
                    ["template", "table", "server"].iter().any(|keyword| before.ends_with(keyword))
                })
            }
        }
    }

    fn among<'t>(&self, statements: &'t [Located<Statement>]) -> Option<&'t Located<Statement>> {
        if let Self::At(_, offset) = self {
            return statements.get(statements.partition_point(|next| next.origin.span.end() <= *offset));
        }
        statements.iter().find(|statement| match (self, &statement.node) {
            (Self::Template(wanted), Statement::Template { name, .. })
            | (Self::Server(wanted), Statement::Server { name, .. })
            | (Self::Table(wanted), Statement::Table { name, .. }) => *wanted == name.text,
            _ => false,
        })
    }
}

fn tables_in(text: &str) -> Vec<Wanted> {
    let names = text
        .split('$')
        .skip(1)
        .filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next());
    names.filter(|name| !name.is_empty()).map(|name| Wanted::Table(name.to_owned())).collect()
}

fn templates_in(body: &[Located<Declaration>], needed: &mut Vec<Wanted>) {
    for declaration in body {
        match &declaration.node {
            Declaration::Use(names) => {
                needed.extend(names.iter().map(|name| Wanted::Template(name.text.clone())))
            }
            Declaration::Command(command) => templates_in(&command.body, needed),
            _ => {}
        }
    }
}

/// Where the comment lines that stand right above `start` begin.
fn comment_start(text: &str, start: usize) -> usize {
    let above = text.get(..start).unwrap_or_default().split_inclusive('\n').rev();
    start - above.take_while(|line| line.starts_with('#')).map(str::len).sum::<usize>()
}
