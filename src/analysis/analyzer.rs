//! The analyzer's context, its budgets, and how it records effects.

use std::sync::Arc;

use bumpalo::Bump;

use super::shell::dialect::Dialect;
use super::shell::flow::Trap;
use super::shell::state::{Function, Held, State};
use super::shell::stream::Stream;
use super::shell::variables::Choices;
use super::targets::disk_changes::Placed;
use super::{Analysis, Call, Finding, List, Removal, Target};
use crate::automaton::{Arg, Layer, Names};
use crate::bash::{MAX_NESTING, Word};
use crate::model::{EffectKind, Span, Truth, wildcard};
use crate::paths::{Disk, Place, Tree};

/// Commands, words and clauses looked at, counting every pass of a loop and call of a function.
const MOST_STEPS: usize = 50_000;
const MOST_BYTES: usize = 24 << 20;
const MOST_EFFECTS: usize = 5000;

/// What a request is analysed in.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub layers: &'a [Arc<Layer>],
    /// How many of the first layers give specs.
    pub spec_layers: usize,
    pub home: &'a str,
    pub workspace: &'a str,
    pub cwd: &'a str,
    pub disk: &'a Disk<'a>,
    pub arena: &'a Bump,
}

/// The text that is being run.
#[derive(Clone, Copy, Default)]
pub struct Source<'a> {
    pub heredocs: &'a [Word<'a>],
    /// For text that is not the request's own, as in `eval`, the span that stands for all of it.
    pub span: Option<Span>,
}

/// How the commands at hand come to run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Here,
    /// On another machine: calls count, and of effects only `opaque`, `destroy` and `publish`.
    Elsewhere,
    /// Words that may be a command: calls are a maybe, and effects do not count.
    Guessed,
}

pub struct Analyzer<'a> {
    pub setting: Setting<'a>,
    pub arena: &'a Bump,
    pub findings: List<'a, Finding<'a>>,
    pub calls: List<'a, Call<'a>>,
    removals: List<'a, Removal<'a>>,
    pub layers_used: u64,
    pub state: State<'a>,
    pub source: Source<'a>,
    pub standing: Standing,
    pub choices: Choices<'a>,
    /// The states in which `break`, `continue` or `return` left.
    pub escaped: Option<State<'a>>,
    /// The states in which an error may have ended the line.
    pub abandoned: Option<State<'a>>,
    /// The variables that the running function made local, as they were before.
    pub locals: Option<List<'a, super::shell::state::Variable<'a>>>,
    /// Functions that are defined, and whether each was called.
    pub defined: List<'a, (Function<'a>, bool)>,
    pub traps: List<'a, Trap<'a>>,
    /// Every state since a trap was set.
    pub trapped: Option<State<'a>>,
    pub placed: Placed<'a>,
    /// The filters of the trees that words stand for, by the number in their hole.
    pub trees: List<'a, Tree<'a>>,
    /// Globs whose matches may yet be split, with the folders that they start from.
    pub globs: List<'a, (&'a str, &'a [&'a str])>,
    /// Printed numbers or names have become one text, so that a hole for one may hold several.
    pub has_joined_tokens: bool,
    /// Inside a word or expression that bash may skip.
    pub conditional: bool,
    /// Something on the line reads what the command at hand prints.
    pub output_is_read: bool,
    /// A process substitution may have written to the standard output.
    pub stray_output: bool,
    /// What the latest `<(…)` prints.
    pub last_process: Stream<'a>,
    /// The values of the declaration at hand's `name=` words, by their span.
    pub declared: &'a [(Span, Held<'a>)],
    /// `exec` made its redirections last.
    pub keeps_redirections: bool,
    /// A wrapper may have removed variables from the environment.
    pub environment_lost: bool,
    pub dialect: Dialect,
    pub depth: usize,
    steps: usize,
    exhausted: bool,
}

impl<'a> Analyzer<'a> {
    pub fn new(setting: Setting<'a>) -> Self {
        let arena = setting.arena;
        Self {
            setting,
            arena,
            findings: List::with_capacity_in(12, arena),
            calls: List::with_capacity_in(6, arena),
            removals: List::new_in(arena),
            layers_used: 0,
            state: State::start(arena.alloc([setting.cwd])),
            source: Source::default(),
            standing: Standing::Here,
            choices: Choices::default(),
            escaped: None,
            abandoned: None,
            locals: None,
            defined: List::new_in(arena),
            traps: List::new_in(arena),
            trapped: None,
            placed: Placed::new(arena),
            trees: List::new_in(arena),
            globs: List::new_in(arena),
            has_joined_tokens: false,
            conditional: false,
            output_is_read: false,
            stray_output: false,
            last_process: Stream::Unknown,
            declared: &[],
            keeps_redirections: false,
            environment_lost: false,
            dialect: Dialect::BashOrZsh,
            depth: 0,
            steps: 0,
            exhausted: false,
        }
    }

    pub fn finish(mut self) -> Analysis<'a> {
        self.doubt_placed_paths();
        Analysis {
            findings: self.findings,
            calls: self.calls,
            removals: self.removals,
            layers_used: self.layers_used,
        }
    }

    /// Counts work. Once a budget is gone the request is `opaque`, and callers stop.
    #[inline]
    pub fn spend(&mut self, steps: usize, span: Span) -> bool {
        self.steps += steps;
        if self.steps > MOST_STEPS {
            self.give_up(span, "is past the limit of 50,000 steps of analysis");
        } else if self.arena.allocated_bytes() > MOST_BYTES {
            self.give_up(span, "is past the limit of 24 MiB of memory for analysis");
        }
        !self.exhausted
    }

    /// Counts the work of reading these words once.
    pub fn spend_on(&mut self, args: &[Arg<'_>], span: Span) -> bool {
        self.spend(args.iter().map(|arg| 1 + arg.text.len() / 64).sum(), span)
    }

    #[cold]
    pub fn give_up(&mut self, span: Span, note: &'static str) {
        if !std::mem::replace(&mut self.exhausted, true) {
            let span = self.source.span.unwrap_or(span);
            self.findings.push(Finding::new(EffectKind::Opaque, span).noting(note));
        }
    }

    /// Runs `inner` one level deeper, unless that is past the limit.
    pub fn nested<T>(&mut self, span: Span, inner: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth > MAX_NESTING {
            self.give_up(span, "is past the limit of 64 levels of nesting");
        }
        if !self.spend(1, span) {
            return None;
        }
        self.depth += 1;
        let result = inner(self);
        self.depth -= 1;
        Some(result)
    }

    pub fn record(&mut self, mut finding: Finding<'a>) {
        let is_effect = !matches!(finding.target, Target::Code { .. } | Target::Handed(_));
        if let Some(call) = finding.call.and_then(|call| self.calls.get_mut(call)).filter(|_| is_effect) {
            if finding.certain { &mut call.effects } else { &mut call.possible_effects }.insert(finding.kind);
        }
        if let (EffectKind::Write | EffectKind::Delete, Target::Place(place)) = (finding.kind, finding.target)
        {
            self.record_removal(finding, place);
        }
        let counts = match self.standing {
            Standing::Here => true,
            Standing::Elsewhere => {
                (finding.kind == EffectKind::Opaque || finding.kind.is_irreversible()) && is_effect
            }
            Standing::Guessed => false,
        };
        finding.span = self.source.span.unwrap_or(finding.span);
        // The call at hand runs on past a limit, and judging all that it finds would have no bound.
        if self.findings.len() >= MOST_EFFECTS {
            self.give_up(finding.span, "is past the limit of 5,000 effects");
        } else if counts && self.steps <= MOST_STEPS {
            self.findings.push(finding);
        }
    }

    pub fn record_removal(&mut self, mut finding: Finding<'a>, place: Place<'a>) {
        finding.span = self.source.span.unwrap_or(finding.span);
        if self.removals.len() >= MOST_EFFECTS {
            self.give_up(finding.span, "is past the limit of 5,000 effects");
        } else if self.standing != Standing::Guessed {
            self.removals.push(Removal {
                finding,
                place,
                is_elsewhere: self.standing == Standing::Elsewhere,
            });
        }
    }

    pub fn opaque(&mut self, span: Span, note: &'static str) {
        self.record(Finding::new(EffectKind::Opaque, span).noting(note));
    }

    /// Records that unseen code, whose effect is `of`, is given `text`.
    pub fn mention(&mut self, of: Finding<'a>, text: &'a str) {
        if !text.is_empty() {
            self.record(of.on(Target::Code { text, folders: self.state.folders }));
            self.spend(text.len() / 32, of.span);
        }
    }

    /// Whether `word` is in one of the built-in tables that describe the shell's surroundings.
    pub fn in_table(&self, table: &str, word: &str) -> Truth {
        self.table(table).map_or(Truth::Maybe, |patterns| wildcard::compare_any(patterns, word))
    }

    #[inline]
    pub fn table(&self, name: &str) -> Option<&'a [String]> {
        Names::new(self.setting.layers).built_in_table(name)
    }

    pub fn concat(&self, pieces: &[&str]) -> &'a str {
        let mut text = bumpalo::collections::String::with_capacity_in(
            pieces.iter().map(|piece| piece.len()).sum(),
            self.arena,
        );
        pieces.iter().for_each(|piece| text.push_str(piece));
        text.into_bump_str()
    }

    pub fn keep(&self, text: std::borrow::Cow<'a, str>) -> &'a str {
        match text {
            std::borrow::Cow::Borrowed(text) => text,
            std::borrow::Cow::Owned(text) => self.arena.alloc_str(&text),
        }
    }

    #[inline]
    pub fn list<T>(&self, items: impl IntoIterator<Item = T>) -> List<'a, T> {
        let items = items.into_iter();
        let (least, most) = items.size_hint();
        // Growing costs more than the room for a few.
        let mut list = List::with_capacity_in(most.unwrap_or(0).min(4).max(least), self.arena);
        items.for_each(|item| list.push(item));
        list
    }
}
