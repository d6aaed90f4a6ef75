//! The names under which a layer keeps the specs of tools and servers among those of programs.
//!
//! A tool's spec is a program of one state. That has the tool's clauses, and an option for each argument that they
//! take a value from, spelled as the argument's path. A server's spec is a program whose subcommands are its tools.

const TOOL: &str = "tool/";
const SERVER: &str = "server/";

/// What a spec is for. A program's name holds a slash only after an `@scope`, so the three never clash.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpecName<'n> {
    Program(&'n str),
    Tool(&'n str),
    Server(&'n str),
}

impl<'n> SpecName<'n> {
    pub fn from_stored(word: &'n str) -> Self {
        let tool = word.strip_prefix(TOOL).map(Self::Tool);
        tool.or(word.strip_prefix(SERVER).map(Self::Server)).unwrap_or(Self::Program(word))
    }

    pub fn stored(self) -> String {
        match self {
            Self::Program(name) => name.to_owned(),
            Self::Tool(name) => format!("{TOOL}{name}"),
            Self::Server(name) => format!("{SERVER}{name}"),
        }
    }

    pub fn is_program(self) -> bool {
        matches!(self, Self::Program(_))
    }
}
