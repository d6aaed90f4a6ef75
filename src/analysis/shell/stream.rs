//! What is known of a command's input or output.

use bumpalo::Bump;

use crate::analysis::List;
use crate::model::Partial;

pub const MOST_SHAPES: usize = 64;
const LONGEST_TEXT: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stream<'a> {
    /// The request's own standard input, or something else that need not be a pipe or file.
    Inherited,
    Unknown,
    /// Exactly this text.
    Text(Partial<'a>),
    /// Any number of lines, each like one of these.
    Lines(&'a [Partial<'a>]),
}

impl<'a> Stream<'a> {
    pub const EMPTY: Self = Self::Text(Partial::EMPTY);

    /// Whether what is left of it, once a part is read, may start with a line unlike those that are known.
    pub fn has_other_tails(self) -> bool {
        match self {
            Self::Text(text) => !text.is_empty(),
            Self::Lines(lines) => lines.iter().any(|line| !matches!(*line, Partial::NUMBER | Partial::HASH)),
            Self::Inherited | Self::Unknown => false,
        }
    }

    /// The shapes of its lines, if they are known.
    pub fn lines(self, arena: &'a Bump) -> Option<&'a [Partial<'a>]> {
        match self {
            Self::EMPTY => Some(&[]),
            Self::Lines(lines) => lines.iter().all(|line| !line.has_break()).then_some(lines),
            Self::Text(text) if !text.has_any() => {
                let lines = match text.known() {
                    // A search for one character is faster.
                    Some(text) => List::from_iter_in(
                        text.split_terminator('\n').map(Partial::new).take(MOST_SHAPES + 1),
                        arena,
                    ),
                    None => List::from_iter_in(text.lines().take(MOST_SHAPES + 1), arena),
                };
                (lines.len() <= MOST_SHAPES).then(|| lines.into_bump_slice())
            }
            _ => None,
        }
    }

    /// Some of its lines, in any order and number.
    pub fn loosened(self, arena: &'a Bump) -> Self {
        match self {
            Self::EMPTY => self,
            // What follows could be glued to its last line.
            Self::Text(text) if !text.surely_ends_with('\n') => Self::Unknown,
            _ => self.lines(arena).map_or(Self::Unknown, Self::Lines),
        }
    }

    /// This output followed by `next`.
    pub fn then(self, next: Self, arena: &'a Bump) -> Self {
        match (self, next) {
            (Self::EMPTY, other) | (other, Self::EMPTY) => other,
            (Self::Text(first), Self::Text(second)) if first.len() + second.len() <= LONGEST_TEXT => {
                Self::Text(Partial::concat(&[first, second], arena))
            }
            (Self::Unknown, _) | (_, Self::Unknown) => Self::Unknown,
            _ => self.mixed(next, arena),
        }
    }

    /// This output or `other`.
    pub fn or(self, other: Self, arena: &'a Bump) -> Self {
        if self == other { self } else { self.mixed(other, arena) }
    }

    fn mixed(self, other: Self, arena: &'a Bump) -> Self {
        if matches!((self, other), (Self::Unknown, _) | (_, Self::Unknown)) {
            return Self::Unknown;
        }
        match (self.loosened(arena).lines(arena), other.loosened(arena).lines(arena)) {
            (Some(first), Some(second)) if first.len() + second.len() <= MOST_SHAPES => {
                Self::Lines(union(first, second, arena))
            }
            _ => Self::Unknown,
        }
    }
}

pub fn union<'a, T: Copy + PartialEq>(first: &'a [T], second: &[T], arena: &'a Bump) -> &'a [T] {
    if second.iter().all(|item| first.contains(item)) {
        return first;
    }
    let added = second.iter().filter(|item| !first.contains(item));
    List::from_iter_in(first.iter().chain(added).copied(), arena).into_bump_slice()
}
