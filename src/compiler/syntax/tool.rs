//! Builds the specs of tools and servers, and a rule's tests of a tool's arguments.

use super::clause::clause_block;
use super::fault::block;
use super::node::{Kind, Node};
use super::word::{set, word};
use super::{ArgumentTest, Statement, Tool};
use crate::compiler::problem::{Fallible, Problem, Report};

pub fn tool(node: &Node, report: &mut Report) -> Fallible<Tool> {
    let mut tool = Tool { names: Vec::new(), clauses: Vec::new() };
    for part in node.children() {
        match part.kind() {
            Kind::tool_name => tool.names.push(set(&part)?),
            Kind::tool_block => tool.clauses = clause_block(&part, report)?,
            _ => return Err(part.unhandled()),
        }
    }
    Ok(tool)
}

pub fn server(node: &Node, report: &mut Report) -> Fallible<Statement> {
    let mut names = Vec::new();
    for part in node.children() {
        match part.kind() {
            Kind::server_name => names.push(part),
            Kind::bound_to => {
                let names = names.iter().map(set).collect::<Fallible<_>>()?;
                return Ok(Statement::Binding { names, server: word(&part.child()?)? });
            }
            Kind::server_block => {
                let tools = block(&part, Kind::server_line, report, tool)?;
                return match names.as_slice() {
                    [name] if !name.text().starts_with(['[', '$']) => {
                        Ok(Statement::Server { name: word(name)?, tools })
                    }
                    _ => Err(Problem::new(part.first_byte(), "a server's spec has one name")
                        .help("bind it to several with `server NAME, NAME is SPEC`")),
                };
            }
            _ => return Err(part.unhandled()),
        }
    }
    Err(node.unhandled())
}

pub fn argument_test(node: &Node) -> Fallible<ArgumentTest> {
    let part = |kind| node.children().find(|part| part.kind() == kind);
    Ok(ArgumentTest {
        argument: set(&node.child()?)?,
        negated: part(Kind::negation).is_some(),
        patterns: set(&part(Kind::argument_pattern).ok_or_else(|| node.unhandled())?)?,
        ignore_case: part(Kind::ignoring_case).is_some(),
    })
}
