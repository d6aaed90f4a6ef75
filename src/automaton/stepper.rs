//! Stepping a program's automaton over its arguments.

use bumpalo::Bump;
use bumpalo::collections::Vec;

use super::reading::{Arg, Frame, Reading, Scope};
use super::{Command, Program, Style};
use crate::model::wildcard;

pub(super) struct Stepper<'s, 'a> {
    pub reading: &'a mut Reading<'a>,
    pub arena: &'a Bump,
    /// The command that the words so far lead to.
    command: Command<'a>,
    args: &'s [Arg<'a>],
    /// The index of the next word.
    pub next: usize,
    pub style: Style,
    options_ended: bool,
    /// How many operands stood before a `--`.
    pub dashes: Option<usize>,
    /// The word before was an unknown option, so this one may be its value.
    pub may_be_value: bool,
    /// Whether a glob could expand to a name that starts with a dash.
    globs_may_dash: &'s dyn Fn() -> bool,
}

/// Reads `args`, which follow the program's name. `None` if the spec is damaged.
pub fn read<'a>(
    units: &[&'a Program],
    args: &[Arg<'a>],
    piped: bool,
    globs_may_dash: &dyn Fn() -> bool,
    arena: &'a Bump,
) -> Option<&'a Reading<'a>> {
    let command = Command::start(units.iter().copied())?;
    let reading = arena.alloc_with(|| Reading {
        frames: Vec::with_capacity_in(units.len() + 2, arena),
        commands: Vec::new_in(arena),
        newer_commands: Vec::new_in(arena),
        options: Vec::with_capacity_in(4, arena),
        values: Vec::with_capacity_in(args.len(), arena),
        operands: Vec::with_capacity_in(args.len(), arena),
        lines: Vec::with_capacity_in(1, arena),
        clauses: Vec::with_capacity_in(16, arena),
        option_bits: 0,
        undeclared: Vec::new_in(arena),
        lacking: None,
        hidden: None,
        lost: false,
        piped,
        has_dashes: false,
        input: None,
    });
    let mut stepper = Stepper {
        reading,
        arena,
        command,
        args,
        next: 0,
        style: Style::default(),
        options_ended: false,
        dashes: None,
        may_be_value: false,
        globs_may_dash,
    };
    stepper.push_frames(0)?;
    while let Some(arg) = stepper.take() {
        stepper.step(arg)?;
    }
    stepper.reading.has_dashes = stepper.dashes.is_some();
    stepper.finish();
    Some(stepper.reading)
}

impl<'a> Stepper<'_, 'a> {
    pub(super) fn take(&mut self) -> Option<Arg<'a>> {
        let arg = self.args.get(self.next).copied()?;
        self.next += 1;
        Some(arg)
    }

    /// Notes the states of the command at hand. `None` if one is damaged.
    fn push_frames(&mut self, depth: usize) -> Option<()> {
        // Frames are searched from the end, and the spec itself must win over its extensions.
        for at in self.command.here().iter().rev() {
            let state = at.state()?;
            self.reading.frames.push(Frame { state, unit: at.unit, depth });
            self.style = state.style;
        }
        Some(())
    }

    pub(super) fn current(&self) -> impl Iterator<Item = &Frame<'a>> {
        let depth = self.reading.depth();
        self.reading.frames.iter().rev().take_while(move |frame| frame.depth == depth)
    }

    /// Whether a subcommand could come next.
    pub(super) fn awaits_subcommand(&self) -> bool {
        self.reading.operands.is_empty() && self.current().any(|frame| !frame.state.edges.is_empty())
    }

    pub(super) fn lack(&mut self, arg: Arg<'a>) {
        self.reading.lacking.get_or_insert(arg);
    }

    #[cold]
    pub(super) fn hide(&mut self, arg: Arg<'a>) {
        self.reading.hidden.get_or_insert(arg);
        self.reading.lost |= self.awaits_subcommand();
        self.may_be_value = true;
    }

    /// Whether a word that is not known may be an option. If so, the options that it may be now count.
    pub(super) fn may_be_option(&mut self, arg: Arg<'a>) -> bool {
        if self.options_ended {
            return false;
        }
        let from_glob = arg.text.starts_with_glob();
        if arg.text.may_hide_option() && (!from_glob || (self.globs_may_dash)()) {
            self.hide(arg);
            return true;
        }
        arg.text.may_be_negative() && self.negative_number(arg)
    }

    fn step(&mut self, mut arg: Arg<'a>) -> Option<()> {
        let certain = !std::mem::take(&mut self.may_be_value);
        if !self.options_ended {
            if arg.text == "--" && !arg.optional {
                if !certain {
                    self.reading.hidden.get_or_insert(arg);
                }
                // `find -- path -delete` still has its expression.
                self.options_ended = !self.style.expression;
                self.dashes = Some(self.reading.operands.len());
                return Some(());
            }
            if self.option(arg, certain && !arg.optional) {
                return Some(());
            }
            if self.may_be_option(arg) {
                arg.optional = true;
            }
        } else if arg.text == "--"
            && self.dashes.is_none()
            && self.line_so_far().is_some_and(|line| !line.after_dashes.is_empty())
        {
            self.dashes = Some(self.reading.operands.len());
            return Some(());
        }
        if self.awaits_subcommand() && self.subcommand(arg)? {
            return Some(());
        }
        self.operand(arg);
        Some(())
    }

    pub(super) fn operand(&mut self, arg: Arg<'a>) {
        if !self.options_ended {
            let count = self.reading.operands.len();
            let runs = |line: &super::Operands| line.slots.iter().take(count + 1).any(|slot| slot.runs);
            self.options_ended = self.style.ordered || (count < 8 && self.line_so_far().is_some_and(runs));
        }
        self.reading.operands.push((arg, self.next));
    }

    /// The `operands` line that counts, going by the options so far.
    fn line_so_far(&self) -> Option<&'a super::Operands> {
        self.current().find_map(|frame| {
            let scope = Scope { unit: frame.unit, depth: frame.depth, occurrence: None, certain: true };
            frame.state.operands.iter().find(|line| self.reading.holds(&line.guards, scope).is_possible())
        })
    }

    /// Takes the transition on `arg`, if there is one.
    fn subcommand(&mut self, arg: Arg<'a>) -> Option<bool> {
        let takes_operands = self.current().any(|frame| !frame.state.operands.is_empty());
        let Some(word) = arg.exact() else {
            let may_match =
                |word: &String| word.contains('*') || wildcard::compare(word, arg.text).is_possible();
            if !takes_operands
                || self.current().flat_map(|frame| &frame.state.edges).any(|edge| may_match(&edge.word))
                || self.command.groups().any(|group| wildcard::compare(group, arg.text).is_possible())
            {
                self.reading.lost = true;
                self.lack(arg);
            }
            return Some(false);
        };
        // After `--`, programs differ on whether a word can still be a subcommand.
        if self.options_ended && takes_operands {
            if self.current().any(|frame| frame.state.edge(word).is_some()) {
                self.reading.lost = true;
                self.lack(arg);
            }
            return Some(false);
        }
        let edge = self.command.edge(word);
        if edge.is_none() && self.command.groups().any(|group| wildcard::matches(group, word)) {
            self.reading.commands.push(word);
            return Some(true);
        }
        let Some(edge) = edge.or_else(|| self.command.edge_by_pattern(word)) else {
            if !takes_operands {
                self.lack(arg);
            }
            return Some(false);
        };
        if self.command.states().any(|state| state.is_newer(&edge.word)) {
            self.reading.newer_commands.push((self.reading.commands.len(), arg));
        }
        self.command = self.command.follow(edge);
        self.push_frames(self.reading.depth() + 1)?;
        self.reading.commands.push(if edge.word.contains('*') { word } else { &edge.name });
        // Many programs read a subcommand's options afresh after `--`; others take them as operands.
        if std::mem::take(&mut self.options_ended) {
            self.dashes = None;
            self.lack(arg);
        }
        Some(true)
    }
}
