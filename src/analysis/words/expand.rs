//! What a word's parts stand for: braces, tildes, variables and substitutions.

use super::braces;
use crate::analysis::analyzer::Construct;
use crate::analysis::shell::state::Held;
use crate::analysis::shell::stream::Stream;
use crate::analysis::{Analyzer, List};
use crate::automaton::Arg;
use crate::bash::{Chain, Part, Word};
use crate::model::encoding::holes;
use crate::model::{Partial, Span, search};

/// What bash gives a program for `<(…)`.
pub const PIPE: Partial<'_> = Partial::new(holes!("/dev/fd/6", NUMBER));
/// What zsh gives it on Linux.
pub const ZSH_PIPE: Partial<'_> = Partial::new(holes!("/proc/self/fd/1", NUMBER));

/// What an expansion yields.
#[derive(Clone, Copy)]
pub enum Expanded<'a> {
    Text(Partial<'a>),
    /// Any number of lines, each like one of these.
    Lines(&'a [Partial<'a>]),
    /// One word each, as from `"$@"`.
    Words(&'a [Arg<'a>]),
    /// No text, but perhaps a word even without quotes around it, as from `${name+""}`.
    EmptyWord,
}

impl<'a> Analyzer<'a> {
    pub fn expand_words(&mut self, words: &'a [Word<'a>]) -> &'a [Arg<'a>] {
        let mut args = List::with_capacity_in(words.len(), self.arena);
        words.iter().for_each(|word| self.expand_word(word, &mut args));
        args.into_bump_slice()
    }

    #[inline]
    pub fn expand_word(&mut self, word: &'a Word<'a>, args: &mut List<'a, Arg<'a>>) {
        let is_plain = |text| !search::has_any_of(text, *b"*?[{~");
        match word.parts {
            [Part::Quoted(text)] => args.push(Arg::new(text, word.span)),
            [Part::Bare(text)] if is_plain(text) && !text.starts_with('=') => {
                args.push(Arg::new(text, word.span))
            }
            _ => self.expand_special_word(word, args),
        }
    }

    fn expand_special_word(&mut self, word: &'a Word<'a>, args: &mut List<'a, Arg<'a>>) {
        let first = args.len();
        self.expand_braces(word, args);
        if self.is_unknown_in_zsh(word.parts, word.span)
            || self.has_range_in_zsh(word.parts, args.get(first..).unwrap_or_default(), word.span)
        {
            args.truncate(first);
            args.push(Arg::anything(word.span));
        }
    }

    fn expand_braces(&mut self, word: &'a Word<'a>, args: &mut List<'a, Arg<'a>>) {
        match word.parts {
            _ if !self.spend(word.parts.len() / 4 + word.span.range().len() / 256, word.span) => {
                args.push(Arg::anything(word.span));
            }
            parts if !braces::has_braces(parts) || self.keeps_braces() => {
                self.expand_parts(parts, Arg::new("", word.span), args)
            }
            parts => match braces::expand(parts, self.arena) {
                Ok(expansion) if self.spend(expansion.words.len() + expansion.work / 16, word.span) => {
                    let (first, mut is_one_each) = (args.len(), true);
                    for parts in expansion.words {
                        let count = args.len();
                        self.expand_parts(
                            parts,
                            Arg { many: expansion.many, ..Arg::new("", word.span) },
                            args,
                        );
                        is_one_each &= matches!(args.get(count..), Some([only]) if !only.optional);
                    }
                    // zsh keeps an empty word, and looks for braces only once the values have been split.
                    if !is_one_each && self.reads_as_zsh(word.span) {
                        args.truncate(first);
                        args.push(Arg::anything(word.span));
                    }
                }
                _ => self.give_up(word.span, "is past the limit of 4,096 words from braces"),
            },
        }
    }

    /// A child shell may be dash, which expands no braces, so there a command is taken both ways.
    fn keeps_braces(&mut self) -> bool {
        self.state.variable("0").held != Held::Inherited && self.either_way("{") == Some(false)
    }

    /// The value of any part but bare text, and whether it is quoted.
    pub fn expand_part(&mut self, part: &'a Part<'a>, span: Span) -> (Expanded<'a>, bool) {
        let unknown = Expanded::Text(Partial::UNKNOWN);
        match *part {
            Part::Bare(text) | Part::Quoted(text) => (Expanded::Text(text.into()), true),
            Part::Bytes => (unknown, true),
            Part::Parameter { parameter, quoted } => {
                let value = self.nested(span, |this| this.parameter(parameter)).unwrap_or(unknown);
                (self.parameter_in_zsh(parameter, quoted, value), quoted)
            }
            Part::Substitution { list, quoted } => {
                (self.nested(span, |this| this.substitute(list, span)).unwrap_or(unknown), quoted)
            }
            Part::Arithmetic(expression) => {
                self.nested(span, |this| this.arithmetic(expression));
                (Expanded::Text(Partial::NUMBER), true)
            }
            Part::Process { list, output } => {
                self.substitute_process(list, output, span);
                (Expanded::Text(if self.reads_as_zsh(span) { ZSH_PIPE } else { PIPE }), true)
            }
            Part::Array(items) => {
                self.expand_array(items);
                (unknown, true)
            }
            Part::Unreadable(why) => {
                self.unreadable(span, why);
                (unknown, false)
            }
        }
    }

    /// `<(…)`, or `>(…)` if it `is_output`.
    fn substitute_process(&mut self, list: &'a [Chain<'a>], is_output: bool, span: Span) {
        // Nothing waits for it, so it may outlast its command.
        self.disk_changes.note_background_job();
        let stdin = if is_output { Some(Stream::Unknown) } else { self.input_of_substitution(span) };

        let printed = self.within(Construct::ProcessSubstitution, |this| {
            this.nested(span, |this| this.capture(list, stdin))
        });
        if is_output && printed != Some(Stream::EMPTY) {
            self.note_stray_output();
        }
        self.handover.set_process_output(match printed {
            Some(printed) if !is_output => printed,
            _ => Stream::Unknown,
        });
    }

    fn substitute(&mut self, list: &'a [Chain<'a>], span: Span) -> Expanded<'a> {
        let stdin = self.input_of_substitution(span);

        match self.capture(list, stdin) {
            Stream::Text(text) => Expanded::Text(text.trim_end_matches('\n')),
            Stream::Lines(lines) => Expanded::Lines(lines),
            Stream::Unknown | Stream::Inherited => Expanded::Text(Partial::UNKNOWN),
        }
    }

    /// A value as one piece of text.
    pub fn flatten(&mut self, value: Expanded<'a>, span: Span) -> Partial<'a> {
        match value {
            Expanded::Text(text) => text,
            Expanded::EmptyWord => Partial::EMPTY,
            Expanded::Lines([only]) if only.is_token() => {
                self.origins.note_joined_tokens();
                if only.may_be_empty() { *only } else { self.choose_line(&[*only, Partial::EMPTY], span) }
            }
            Expanded::Lines(lines) if self.may_name_file_together(lines) => Partial::UNKNOWN,
            // Otherwise several lines in one word name no file, unless they are the line's own text.
            Expanded::Lines(lines)
                if lines
                    .iter()
                    .all(|line| !line.is_known() || !line.surely_contains(['/', '.', '-', '['])) =>
            {
                if lines.iter().any(|line| line.is_token()) {
                    self.origins.note_joined_tokens();
                }
                let mut values = self.list(lines.iter().copied().chain([Partial::EMPTY]));
                values.extend(self.several(lines));
                let chosen = self.choose_line(&values, span);
                if chosen.is_known() && !chosen.is_empty() && !chosen.is_number() {
                    Partial::UNKNOWN
                } else {
                    chosen
                }
            }
            Expanded::Words(words) if words.iter().all(|word| !word.many && !word.optional) => {
                let pieces = self.separated(words.iter().map(|word| word.text), " ");
                self.glue(&pieces, span)
            }
            Expanded::Lines(_) | Expanded::Words(_) => Partial::UNKNOWN,
        }
    }

    fn choose_line(&mut self, values: &[Partial<'a>], span: Span) -> Partial<'a> {
        let key = bumpalo::format!(in self.arena, "{} {}", span.start(), self.scope().depth());
        self.choose(key.into_bump_str(), values)
    }

    /// Several lines as one word, for when it is split later: the first and the last keep what is joined
    /// to them, and any may stand between.
    fn several(&self, lines: &[Partial<'a>]) -> Option<Partial<'a>> {
        let end = match lines {
            _ if lines.iter().all(|line| line.is_token() || line.is_known()) => return None,
            [only] => *only,
            _ => Partial::DEEP,
        };
        let is_relative = |line: &Partial<'_>| {
            !line.surely_starts_with('/') && !line.surely_contains("..") && !line.has_any()
        };
        if lines.len() > 1 && !lines.iter().all(is_relative) {
            return Some(Partial::UNKNOWN);
        }
        let all = [end].into_iter().chain(lines.iter().copied()).chain([end]);
        Some(self.concat(&self.separated(all, Partial::BREAK)))
    }

    /// The word as one piece of text, without splitting or globs, as in an assignment.
    pub fn expand_whole(&mut self, word: &'a Word<'a>) -> Partial<'a> {
        if !self.spend(word.parts.len() / 4 + word.span.range().len() / 256, word.span) {
            return Partial::UNKNOWN;
        }
        let mut pieces = smallvec::SmallVec::<[Partial<'a>; 4]>::new();
        for (index, part) in word.parts.iter().enumerate() {
            match part {
                Part::Bare(_)
                    if self.expands_prefix_in_zsh(word.parts, index, pieces.iter().copied(), word.span) =>
                {
                    pieces.push(Partial::UNKNOWN)
                }
                Part::Bare(_) => {
                    pieces.extend(self.tildes(word.parts, index, true, word.span).iter().map(|piece| piece.0))
                }
                _ => {
                    let value = self.expand_part(part, word.span).0;
                    pieces.push(self.flatten(value, word.span));
                }
            }
        }
        if self.is_unknown_in_zsh(word.parts, word.span) || self.expands_list_in_zsh(word.parts, word.span) {
            return Partial::UNKNOWN;
        }
        self.glue(&pieces, word.span)
    }

    /// What an assignment's right side makes a variable hold.
    pub fn expand_held(&mut self, word: &'a Word<'a>) -> Held<'a> {
        let value = match word.parts {
            [Part::Array(items)] => return self.expand_array(items),
            [part @ (Part::Substitution { .. } | Part::Parameter { .. })]
                if !self.is_unknown_in_zsh(word.parts, word.span) =>
            {
                self.expand_part(part, word.span).0
            }
            _ => Expanded::Text(self.expand_whole(word)),
        };
        if let Expanded::Lines(lines) = value {
            return Held::Lines(lines);
        }
        let text = self.flatten(value, word.span);
        self.one(text)
    }

    fn expand_array(&mut self, items: &'a [crate::bash::ArrayItem<'a>]) -> Held<'a> {
        let mut values = self.list([]);
        for item in items {
            if let Some(subscript) = &item.subscript {
                self.arithmetic(subscript);
            }
            self.expand_word(&item.value, &mut values);
            if self.expands_item_in_zsh(&item.value) {
                values.pop();
                values.push(Arg::anything(item.value.span));
            }
        }
        if items.iter().any(|item| item.subscript.is_some()) {
            Held::Unknown
        } else {
            Held::Array(values.into_bump_slice())
        }
    }
}
