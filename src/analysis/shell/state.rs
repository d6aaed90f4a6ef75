//! What the shell may hold at one point of a line. States are `Copy`, so branching is free.

use bumpalo::Bump;

use super::stream::{Stream, union};
use crate::analysis::List;
use crate::analysis::analyzer::Source;
use crate::automaton::Arg;
use crate::bash::Command;
use crate::model::Partial;

const MOST_FOLDERS: usize = 16;
const MOST_VALUES: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub struct State<'a> {
    /// The possible working directories.
    pub folders: &'a [Partial<'a>],
    /// Where `cd -` and `popd` may lead.
    pub earlier_folders: &'a [Partial<'a>],
    pub variables: &'a [Variable<'a>],
    pub functions: &'a [Function<'a>],
    pub stdin: Stream<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Variable<'a> {
    /// `@` for the positional parameters.
    pub name: &'a str,
    pub held: Held<'a>,
    pub exported: bool,
    pub read_only: bool,
    /// Arithmetic may have created it, after which zsh evaluates whatever is assigned to it.
    pub numeric: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Held<'a> {
    /// Whatever it was when the line began.
    Inherited,
    /// One of these. The empty text stands for an unset variable too.
    OneOf(&'a [Partial<'a>]),
    /// Any number of lines, each like one of these.
    Lines(&'a [Partial<'a>]),
    Array(&'a [Arg<'a>]),
    /// Anything, an array too.
    Unknown,
}

#[derive(Clone, Copy)]
pub struct Function<'a> {
    pub name: &'a str,
    pub body: &'a Command<'a>,
    pub source: Source<'a>,
    /// False if the definition may not have run.
    pub certain: bool,
}

impl PartialEq for Function<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.body, other.body) && self.certain == other.certain
    }
}

impl<'a> Held<'a> {
    pub const NUMBER: Self = Self::OneOf(&[Partial::NUMBER]);
    /// No number, one or several.
    pub const NUMBERS: Self = Self::Lines(&[Partial::NUMBER]);

    pub fn is_number(self) -> bool {
        match self {
            Self::OneOf(values) | Self::Lines(values) => values.iter().all(|value| value.is_number()),
            Self::Array(items) => items.iter().all(|item| item.text.is_number()),
            Self::Inherited | Self::Unknown => false,
        }
    }

    pub fn join(self, other: Self, arena: &'a Bump) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::OneOf(first), Self::OneOf(second)) if first.len() + second.len() <= MOST_VALUES => {
                Self::OneOf(union(first, second, arena))
            }
            (Self::OneOf(first), Self::OneOf(second)) if second.iter().all(|value| first.contains(value)) => {
                self
            }
            (Self::Lines(first) | Self::OneOf(first), Self::Lines(second))
            | (Self::Lines(first), Self::OneOf(second))
                if first.len() + second.len() <= MOST_VALUES =>
            {
                Self::Lines(union(first, second, arena))
            }
            (Self::Array(first), Self::Array(second)) if first.len() + second.len() <= 4 * MOST_VALUES => {
                let loose = |items: &[Arg<'a>]| {
                    List::from_iter_in(
                        items.iter().map(|item| Arg { many: true, optional: true, ..*item }),
                        arena,
                    )
                    .into_bump_slice()
                };
                Self::Array(union(loose(first), loose(second), arena))
            }
            _ => self.widen(other),
        }
    }

    /// A join that cannot grow for ever.
    pub fn widen(self, other: Self) -> Self {
        let is_scalar_number = |held: Self| !matches!(held, Self::Array(_)) && held.is_number();
        match (self, other) {
            _ if self == other => self,
            (Self::OneOf(first), Self::OneOf(second))
                if first.iter().chain(second).all(|value| is_one_number(*value)) =>
            {
                Self::NUMBER
            }
            _ if is_scalar_number(self) && is_scalar_number(other) => Self::NUMBERS,
            _ => Self::Unknown,
        }
    }
}

/// Whether the text is a number, and not empty or blank, which count as one in arithmetic.
pub fn is_one_number(text: Partial<'_>) -> bool {
    text.is_number() && !text.is_empty() && !text.surely_contains([' ', '\t', '\n'])
}

impl<'a> Variable<'a> {
    pub fn inherited(name: &'a str) -> Self {
        Self { name, held: Held::Inherited, exported: false, read_only: false, numeric: false }
    }
}

impl<'a> State<'a> {
    pub fn start(folders: &'a [Partial<'a>]) -> Self {
        Self { folders, earlier_folders: &[], variables: &[], functions: &[], stdin: Stream::Inherited }
    }

    pub fn variable(&self, name: &'a str) -> Variable<'a> {
        self.variables
            .iter()
            .find(|variable| variable.name == name)
            .copied()
            .unwrap_or(Variable::inherited(name))
    }

    pub fn set(&mut self, variable: Variable<'a>, arena: &'a Bump) {
        let mut variables = List::with_capacity_in(self.variables.len() + 1, arena);
        variables
            .extend(self.variables.iter().map(|old| if old.name == variable.name { variable } else { *old }));
        if self.variables.iter().all(|old| old.name != variable.name) {
            variables.push(variable);
        }
        self.variables = variables.into_bump_slice();
    }

    /// A state that covers both.
    pub fn join(self, other: Self, arena: &'a Bump) -> Self {
        Self {
            folders: join_folders(self.folders, other.folders, arena),
            earlier_folders: join_folders(self.earlier_folders, other.earlier_folders, arena),
            variables: self.merge_variables(other, arena, |first, second| first.join(second, arena)),
            functions: join_functions(self.functions, other.functions, arena),
            stdin: match (self.stdin, other.stdin) {
                (first, second) if first == second => first,
                (Stream::Inherited, _) | (_, Stream::Inherited) => Stream::Inherited,
                (Stream::Text(_) | Stream::Lines(_), Stream::Lines(_)) => self.stdin.or(other.stdin, arena),
                _ => Stream::Unknown,
            },
        }
    }

    /// A state that covers both, and in which whatever differs is unknown, so that a loop settles.
    pub fn widen(self, other: Self, arena: &'a Bump) -> Self {
        let joined = self.join(other, arena);
        let settle = |old: &'a [Partial<'a>], new: &'a [Partial<'a>]| {
            if old == new { old } else { &[Partial::UNKNOWN] }
        };
        Self {
            folders: settle(self.folders, joined.folders),
            earlier_folders: settle(self.earlier_folders, joined.earlier_folders),
            variables: self.merge_variables(joined, arena, Held::widen),
            ..joined
        }
    }

    fn merge_variables(
        self,
        other: Self,
        arena: &'a Bump,
        merge: impl Fn(Held<'a>, Held<'a>) -> Held<'a>,
    ) -> &'a [Variable<'a>] {
        if std::ptr::eq(self.variables, other.variables) {
            return self.variables;
        }
        // States that branched from one keep its variables in the same order.
        let shared =
            self.variables.iter().zip(other.variables).take_while(|(old, new)| old.name == new.name).count();
        let is_added =
            |new: &&Variable<'a>| self.variables.iter().skip(shared).all(|old| old.name != new.name);
        let added = other.variables.iter().skip(shared).filter(is_added);
        let pairs = self.variables.iter().enumerate().map(|(index, old)| match other.variables.get(index) {
            Some(new) if index < shared => (*old, *new),
            _ => (*old, other.variable(old.name)),
        });
        let merged =
            pairs.chain(added.map(|new| (Variable::inherited(new.name), *new))).map(|(first, second)| {
                Variable {
                    name: first.name,
                    held: merge(first.held, second.held),
                    // A child shell trusts an exported value, so it must be exported on both ways.
                    exported: first.exported && second.exported,
                    read_only: first.read_only || second.read_only,
                    numeric: first.numeric || second.numeric,
                }
            });
        List::from_iter_in(merged, arena).into_bump_slice()
    }
}

pub fn join_folders<'a>(
    first: &'a [Partial<'a>],
    second: &'a [Partial<'a>],
    arena: &'a Bump,
) -> &'a [Partial<'a>] {
    if std::ptr::eq(first, second) {
        return first;
    }
    let folders = union(first, second, arena);
    if folders.len() > MOST_FOLDERS
        || (first.len() == 1 && first.iter().any(|folder| folder.starts_with_any()))
    {
        &[Partial::UNKNOWN]
    } else {
        folders
    }
}

fn join_functions<'a>(
    first: &'a [Function<'a>],
    second: &'a [Function<'a>],
    arena: &'a Bump,
) -> &'a [Function<'a>] {
    if first == second {
        return first;
    }
    let is_defined = |side: &[Function<'_>], name: &str| {
        side.iter().any(|function| function.name == name && function.certain)
    };
    let added = second.iter().filter(|new| first.iter().all(|old| !std::ptr::eq(old.body, new.body)));
    let all = first.iter().chain(added).map(|function| Function {
        certain: is_defined(first, function.name) && is_defined(second, function.name),
        ..*function
    });
    List::from_iter_in(all, arena).into_bump_slice()
}
