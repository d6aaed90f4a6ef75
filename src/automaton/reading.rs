//! What one pass over a call's arguments yields, and the guards that ask about it.

use bumpalo::Bump;
use bumpalo::collections::Vec;
use serde_json::Value;

use super::{
    Action, Clause, Condition, Guard, Operands, Opt, OptionId, Slot, SlotId, State, is_argument_given,
};
use crate::model::{EffectKind, Partial, Span, Truth, wildcard};

/// One word of a call, after expansion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arg<'a> {
    pub text: Partial<'a>,
    pub span: Span,
    /// It may stand for several words, each like `text`.
    pub many: bool,
    /// It may stand for no word.
    pub optional: bool,
}

impl<'a> Arg<'a> {
    pub fn new(text: impl Into<Partial<'a>>, span: Span) -> Self {
        Self { text: text.into(), span, many: false, optional: false }
    }

    /// Any number of unknown words.
    pub fn anything(span: Span) -> Self {
        Self { text: Partial::UNKNOWN, span, many: true, optional: true }
    }

    pub fn with_text(self, text: impl Into<Partial<'a>>) -> Self {
        Self { text: text.into(), ..self }
    }

    /// The text, if this is exactly one known word.
    pub fn exact(&self) -> Option<&'a str> {
        if self.many || self.optional { None } else { self.text.known() }
    }
}

/// A state that the call passed through. A spec and each of its extensions is a `unit`, with its own
/// option and slot numbers.
#[derive(Clone, Copy, Debug)]
pub struct Frame<'a> {
    pub state: &'a State,
    pub unit: usize,
    pub depth: usize,
}

/// One occurrence of an option.
#[derive(Clone, Debug)]
pub struct Seen<'a> {
    pub option: &'a Opt,
    pub unit: usize,
    /// The depth of the command that declares it.
    pub depth: usize,
    /// Declared by a command with `style local`.
    pub local: bool,
    pub span: Span,
    /// Its indexes in [`Reading::values`].
    pub values: std::ops::Range<usize>,
    pub certain: bool,
    /// It comes from `implies`, so its own clauses do not apply.
    pub implied: bool,
}

/// A word in a slot.
#[derive(Clone, Copy, Debug)]
pub struct Bound<'a> {
    pub arg: Arg<'a>,
    pub slot: Slot,
    pub unit: usize,
    /// Its index in [`Reading::options`]; `None` for an operand.
    pub occurrence: Option<usize>,
    /// Its index among the call's words.
    pub position: usize,
    pub certain: bool,
}

/// Where a clause stands.
#[derive(Clone, Copy, Debug)]
pub struct Scope {
    pub unit: usize,
    pub depth: usize,
    /// The occurrence of the option that it follows.
    pub occurrence: Option<usize>,
    pub certain: bool,
}

#[derive(Debug)]
pub struct Reading<'a> {
    pub frames: Vec<'a, Frame<'a>>,
    /// Subcommands by name, and groups.
    pub commands: Vec<'a, &'a str>,
    /// The words of those that are newer, each after its index. An older rule knows them as operands.
    pub newer_commands: Vec<'a, (usize, Arg<'a>)>,
    pub options: Vec<'a, Seen<'a>>,
    /// One bit for each of `options`, by its id, so that most guards need no search.
    pub(super) option_bits: u64,
    pub values: Vec<'a, Bound<'a>>,
    /// With their positions.
    pub operands: Vec<'a, (Arg<'a>, usize)>,
    /// The `operands` lines that may count.
    pub lines: Vec<'a, (&'a Operands, Scope)>,
    pub(super) clauses: Vec<'a, (&'a Clause, Scope)>,
    /// Options that `style open` or `negatable` let through.
    pub undeclared: Vec<'a, &'a str>,
    /// The first word that the spec lacks.
    pub lacking: Option<Arg<'a>>,
    /// The first word that could be any option.
    pub hidden: Option<Arg<'a>>,
    /// The call may go on into subcommands beyond `commands`, or into others.
    pub lost: bool,
    pub piped: bool,
    /// A `--` stands among the last command's words.
    pub has_dashes: bool,
    /// The arguments, if the call is a tool's.
    pub input: Option<&'a Value>,
}

impl<'a> Reading<'a> {
    /// A call of the tool whose spec is `state`, with the `values` of its slots.
    pub fn of_tool(state: &'a State, input: &'a Value, values: Vec<'a, Bound<'a>>, arena: &'a Bump) -> Self {
        let mut reading = Self {
            frames: bumpalo::vec![in arena; Frame { state, unit: 0, depth: 0 }],
            commands: Vec::new_in(arena),
            newer_commands: Vec::new_in(arena),
            options: Vec::new_in(arena),
            option_bits: 0,
            values,
            operands: Vec::new_in(arena),
            lines: Vec::new_in(arena),
            clauses: Vec::new_in(arena),
            undeclared: Vec::new_in(arena),
            lacking: None,
            hidden: None,
            lost: false,
            piped: false,
            has_dashes: false,
            input: Some(input),
        };
        reading.gather_clauses();
        reading
    }

    pub fn depth(&self) -> usize {
        self.frames.last().map_or(0, |frame| frame.depth)
    }

    pub(super) fn add_option(&mut self, seen: Seen<'a>) {
        self.option_bits |= option_bit(seen.option.id);
        self.options.push(seen);
    }

    /// The states whose options hold here, the innermost first.
    pub fn visible(&self) -> impl Iterator<Item = &Frame<'a>> + Clone {
        let depth = self.depth();
        self.frames.iter().rev().filter(move |frame| frame.depth == depth || !frame.state.style.local)
    }

    /// Every clause that may apply: those of options, of the operands, then of commands outwards.
    pub fn clauses(&self) -> impl Iterator<Item = (&'a Clause, Scope)> + '_ {
        self.clauses.iter().copied()
    }

    /// Lists the clauses again, after the options or the `operands` lines have changed.
    pub(super) fn gather_clauses(&mut self) {
        self.clauses.clear();
        let mut add = |clauses: &'a [Clause], scope| {
            clauses.iter().for_each(|clause| self.clauses.push((clause, scope)))
        };
        for (index, seen) in self.options.iter().enumerate().filter(|(_, seen)| !seen.implied) {
            add(
                &seen.option.clauses,
                Scope { unit: seen.unit, depth: seen.depth, occurrence: Some(index), certain: seen.certain },
            );
        }
        self.lines.iter().for_each(|(line, scope)| add(&line.clauses, *scope));
        for frame in self.frames.iter().rev() {
            add(
                &frame.state.clauses,
                Scope { unit: frame.unit, depth: frame.depth, occurrence: None, certain: true },
            );
        }
    }

    /// The words in these slots. After an option, its own slots hold only that occurrence's.
    pub fn values_of<'r>(
        &'r self,
        slots: &'r [SlotId],
        scope: Scope,
    ) -> impl Iterator<Item = &'r Bound<'a>> + Clone {
        let seen = scope.occurrence.and_then(|index| self.options.get(index));
        let own =
            seen.filter(|seen| slots.iter().all(|id| seen.option.slots.iter().any(|slot| slot.id == *id)));
        let values = own.and_then(|seen| self.values.get(seen.values.clone())).unwrap_or(&self.values);
        values.iter().filter(move |bound| bound.unit == scope.unit && slots.contains(&bound.slot.id))
    }

    /// Whether the word is the value of an option that reads it, and never shows it.
    pub fn is_loaded(&self, bound: &Bound<'_>) -> bool {
        let seen = bound.occurrence.and_then(|index| self.options.get(index));
        let clauses = seen.map_or(&[][..], |seen| &seen.option.clauses);
        let always = || clauses.iter().filter(|clause| clause.guards.is_empty()).map(|clause| &clause.action);
        always().any(|action| matches!(action, Action::NeverShown))
            && always().any(|action| matches!(action, Action::Does { kind: EffectKind::Read, .. }))
    }

    pub fn occurrences<'r>(&'r self, ids: &'r [OptionId], unit: usize) -> impl Iterator<Item = &'r Seen<'a>> {
        self.options.iter().filter(move |seen| seen.unit == unit && ids.contains(&seen.option.id))
    }

    /// Whether one of these options or slots is given.
    #[inline]
    pub fn given(&self, options: &[OptionId], slots: &[SlotId], scope: Scope) -> Truth {
        let mut given = Truth::No;
        if options.iter().any(|id| self.option_bits & option_bit(*id) != 0) {
            given = Truth::any(
                self.occurrences(options, scope.unit).map(|seen| Truth::yes_or_maybe(seen.certain)),
            );
        }
        if !slots.is_empty() {
            given = given
                .or(Truth::any(self.values_of(slots, scope).map(|bound| Truth::yes_or_maybe(bound.certain))));
        }
        if self.hidden.is_none() {
            given
        } else {
            given.or(self.may_be_hidden(!options.is_empty(), slots, scope))
        }
    }

    /// Whether an unknown word could be the option, or one that fills these slots.
    #[cold]
    fn may_be_hidden(&self, is_option: bool, slots: &[SlotId], scope: Scope) -> Truth {
        let fills = |frame: &Frame<'_>| {
            frame.unit == scope.unit
                && frame
                    .state
                    .options
                    .iter()
                    .flat_map(|option| &option.slots)
                    .any(|slot| slots.contains(&slot.id))
        };
        if self.hidden.is_some()
            && (is_option || (scope.occurrence.is_none() && self.frames.iter().any(fills)))
        {
            Truth::Maybe
        } else {
            Truth::No
        }
    }

    /// Whether a clause with these guards applies.
    #[inline]
    pub fn holds(&self, guards: &[Guard], scope: Scope) -> Truth {
        if guards.is_empty() { Truth::yes_or_maybe(scope.certain) } else { self.guards_hold(guards, scope) }
    }

    fn guards_hold(&self, guards: &[Guard], scope: Scope) -> Truth {
        let guards = guards.iter().map(|guard| {
            // Only the disk can say whether a guard about files is certain.
            if guard.needs_certainty() && guard.conditions.iter().any(Condition::is_about_files) {
                return Truth::Maybe;
            }
            guard.passes(|condition, every| self.condition(condition, every, scope))
        });
        Truth::all(guards).and(Truth::yes_or_maybe(scope.certain))
    }

    /// The positions of the operands whose values may meet the condition.
    pub fn operands_meeting<'r>(
        &'r self,
        condition: &'r Condition,
        scope: Scope,
    ) -> impl Iterator<Item = usize> + 'r {
        let slots = match condition {
            Condition::Given { slots, .. } => slots,
            _ => condition.tested_slots().unwrap_or_default(),
        };
        let operands = self.values_of(slots, scope).filter(|bound| bound.occurrence.is_none());
        operands.filter(|bound| test(condition, bound.arg.text).is_possible()).map(|bound| bound.position)
    }

    /// Whether the condition holds; with `every`, as after `unless`. One about files only may.
    pub fn condition(&self, condition: &Condition, every: bool, scope: Scope) -> Truth {
        let over = |slots: &[SlotId]| {
            let test = |text| test(condition, text);
            let values = self.values_of(slots, scope);
            let present = |bound: &Bound<'_>| Truth::yes_or_maybe(bound.certain);
            let hidden = self.may_be_hidden(false, slots, scope);
            let some =
                Truth::any(values.clone().map(|bound| test(bound.arg.text).and(present(bound)))).or(hidden);
            if every {
                some.and(!hidden)
                    .and(Truth::all(values.map(|bound| test(bound.arg.text).or(!present(bound)))))
            } else {
                some
            }
        };
        match condition {
            Condition::Given { options, slots } => self.given(options, slots, scope),
            Condition::Is { slots, .. }
            | Condition::IsIgnoringCase { slots, .. }
            | Condition::Mentions { slots, .. } => over(slots),
            Condition::Subcommand if self.depth() > scope.depth => Truth::Yes,
            Condition::Subcommand => {
                if self.lost {
                    Truth::Maybe
                } else {
                    Truth::No
                }
            }
            Condition::Certainly => Truth::Yes,
            Condition::Piped => self.piped.into(),
            Condition::Argument(test) if every => self.input.map_or(Truth::Maybe, |input| test.every(input)),
            Condition::Argument(test) => self.input.map_or(Truth::Maybe, |input| test.some(input)),
            Condition::ArgumentGiven(path) => {
                self.input.map_or(Truth::Maybe, |input| is_argument_given(input, path))
            }
            Condition::Exists(_) | Condition::Holds { .. } | Condition::Shows { .. } => Truth::Maybe,
        }
    }
}

/// Whether one value passes the condition's test, if it has one.
fn test(condition: &Condition, text: Partial<'_>) -> Truth {
    match condition {
        Condition::Is { patterns, .. } => wildcard::compare_any(patterns, text),
        Condition::IsIgnoringCase { patterns, .. } => {
            wildcard::compare_any(patterns, &text.to_ascii_lowercase())
        }
        Condition::Mentions { words, .. } => mentions(text, words),
        _ => Truth::Yes,
    }
}

fn option_bit(id: OptionId) -> u64 {
    1 << (id % 64)
}

fn mentions(text: Partial<'_>, words: &[String]) -> Truth {
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let bytes = text.encoded().as_bytes();
    let has = |word: &String| {
        bytes.windows(word.len().max(1)).enumerate().any(|(at, window)| {
            window.eq_ignore_ascii_case(word.as_bytes())
                && !at.checked_sub(1).and_then(|before| bytes.get(before)).is_some_and(|byte| {
                    word.as_bytes().first().is_some_and(in_word) && (in_word(byte) || *byte == b'.')
                })
                && !bytes.get(at + word.len()).is_some_and(in_word)
        })
    };
    if words.iter().any(has) {
        Truth::Yes
    } else if !text.has_only_digit_holes() {
        Truth::Maybe
    } else {
        Truth::No
    }
}
