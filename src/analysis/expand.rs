//! Words as bash makes them: tildes, substitutions, splitting, globs and quote removal.

use super::state::{A_NUMBER, Held};
use super::stream::Stream;
use super::{Analyzer, Finding, List, braces};
use crate::automaton::Arg;
use crate::bash::{Chain, Part, Word};
use crate::model::partial::{self, ANY, BREAK, DEEP, STEM, UNKNOWN};
use crate::model::{EffectKind, Span, search};
use crate::paths::{Reach, glob};

/// What bash gives a program for `<(…)`.
const PIPE: &str = "/dev/fd/6\u{100005}";
const BLANKS: [char; 4] = [' ', '\t', '\n', BREAK];

/// What an expansion yields.
#[derive(Clone, Copy)]
pub enum Yield<'a> {
    Text(&'a str),
    /// Any number of lines, each like one of these.
    Lines(&'a [&'a str]),
    /// One word each, as from `"$@"`.
    Words(&'a [Arg<'a>]),
}

/// The words that one word of the line is turning into.
struct Fields<'f, 'a> {
    done: &'f mut List<'a, Arg<'a>>,
    /// The current word's pieces, and whether globs in each are live.
    pieces: smallvec::SmallVec<[(&'a str, bool); 4]>,
    /// Its flags and span.
    arg: Arg<'a>,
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
            [Part::Bare(text)] if is_plain(text) => args.push(Arg::new(text, word.span)),
            _ => self.expand_special_word(word, args),
        }
    }

    fn expand_special_word(&mut self, word: &'a Word<'a>, args: &mut List<'a, Arg<'a>>) {
        match word.parts {
            _ if !self.spend(word.parts.len() / 4 + word.span.range().len() / 256, word.span) => {
                args.push(Arg::anything(word.span));
            }
            parts if !braces::has_braces(parts) || self.keeps_braces() => {
                self.expand_parts(parts, Arg::new("", word.span), args)
            }
            parts => match braces::expand(parts, self.arena) {
                Ok(expansion) if self.spend(expansion.words.len() + expansion.work / 16, word.span) => {
                    for parts in expansion.words {
                        self.expand_parts(
                            parts,
                            Arg { many: expansion.many, ..Arg::new("", word.span) },
                            args,
                        );
                    }
                }
                _ => self.give_up(word.span, "is past the limit of 4,096 words from braces"),
            },
        }
    }

    /// A child shell may be dash, which expands no braces, so there a command is taken both ways.
    fn keeps_braces(&mut self) -> bool {
        self.state.variable("0").held != Held::Inherited && self.choose("{", &["expanded", "kept"]) == "kept"
    }

    fn expand_parts(&mut self, parts: &'a [Part<'a>], arg: Arg<'a>, done: &mut List<'a, Arg<'a>>) {
        let mut fields = Fields { done, pieces: smallvec::SmallVec::new(), arg };
        for (place, part) in parts.iter().enumerate() {
            let (value, quoted) = match part {
                Part::Bare(_) => {
                    fields.pieces.extend(self.tildes(parts, place, false, arg.span));
                    continue;
                }
                _ => self.expand_part(part, arg.span),
            };
            match value {
                Yield::Text(text) if quoted => fields.pieces.push((text, false)),
                Yield::Text(text) => self.split(text, &mut fields),
                Yield::Lines(_) if quoted => {
                    let text = self.flatten(value, arg.span);
                    fields.pieces.push((text, false));
                }
                Yield::Lines(lines) if parts.len() == 1 => {
                    let first = fields.done.len();
                    for line in lines {
                        self.split(line, &mut fields);
                        self.end_field(&mut fields);
                    }
                    fields
                        .done
                        .iter_mut()
                        .skip(first)
                        .for_each(|arg| (arg.many, arg.optional) = (true, true));
                }
                Yield::Lines([only]) if partial::is_token(only) => {
                    self.split(only, &mut fields);
                    fields.arg.many = true;
                }
                Yield::Lines(_) => self.split(UNKNOWN, &mut fields),
                Yield::Words(words) if !self.spend_on(words, arg.span) => {
                    fields.pieces.push((UNKNOWN, false))
                }
                Yield::Words(words) => {
                    for (place, word) in words.iter().enumerate() {
                        if place > 0 {
                            self.end_field(&mut fields);
                        }
                        let is_loose = word.many || word.optional;
                        // Only the first word takes what comes before, and only the last what follows.
                        let is_glued = is_loose && parts.len() > 1;
                        let text = if is_glued { UNKNOWN } else { word.text };
                        let first = fields.done.len();
                        if quoted && !is_glued {
                            fields.pieces.push((text, false))
                        } else {
                            self.split(text, &mut fields)
                        }
                        fields.arg.many |= word.many;
                        fields.arg.optional |= word.optional;
                        fields
                            .done
                            .iter_mut()
                            .skip(first)
                            .filter(|_| is_loose)
                            .for_each(|arg| (arg.many, arg.optional) = (true, true));
                    }
                }
            }
        }
        self.end_field(&mut fields);
    }

    /// The value of any part but bare text, and whether it is quoted.
    fn expand_part(&mut self, part: &'a Part<'a>, span: Span) -> (Yield<'a>, bool) {
        let unknown = Yield::Text(UNKNOWN);
        match *part {
            Part::Bare(text) | Part::Quoted(text) => (Yield::Text(text), true),
            Part::Bytes => (unknown, true),
            Part::Parameter { parameter, quoted } => {
                (self.nested(span, |this| this.parameter(parameter)).unwrap_or(unknown), quoted)
            }
            Part::Substitution { list, quoted } => {
                (self.nested(span, |this| this.substitute(list)).unwrap_or(unknown), quoted)
            }
            Part::Arithmetic(expression) => {
                self.nested(span, |this| this.arithmetic(expression));
                (Yield::Text(A_NUMBER), true)
            }
            Part::Process { list, output } => {
                self.placed.unordered |= output;
                let concurrent = std::mem::replace(&mut self.placed.concurrent, true);
                let printed = self.nested(span, |this| {
                    this.capture(|this| {
                        if output {
                            this.state.stdin = Stream::Unknown;
                        }
                        this.run_list(list)
                    })
                });
                self.placed.concurrent = concurrent;
                self.stray_output |= output && printed != Some(Stream::EMPTY);
                self.last_process = printed.filter(|_| !output).unwrap_or(Stream::Unknown);
                (Yield::Text(PIPE), true)
            }
            Part::Array(items) => {
                self.expand_array(items);
                (unknown, true)
            }
            Part::Unreadable(why) => {
                self.record(
                    Finding::new(EffectKind::Opaque, span)
                        .on(super::Target::Name(why))
                        .noting("cannot be read"),
                );
                (unknown, false)
            }
        }
    }

    fn substitute(&mut self, list: &'a [Chain<'a>]) -> Yield<'a> {
        match self.capture(|this| this.run_list(list)) {
            Stream::Text(text) => Yield::Text(text.trim_end_matches('\n')),
            Stream::Lines(lines) => Yield::Lines(lines),
            Stream::Unknown | Stream::Inherited => Yield::Text(UNKNOWN),
        }
    }

    /// A value as one piece of text.
    pub fn flatten(&mut self, value: Yield<'a>, span: Span) -> &'a str {
        match value {
            Yield::Text(text) => text,
            Yield::Lines([only]) if partial::is_token(only) => only,
            // Several lines in one word name no file, unless they are the line's own text.
            Yield::Lines(lines)
                if lines
                    .iter()
                    .all(|line| !partial::is_known(line) || !line.contains(['/', '.', '-', '['])) =>
            {
                let mut values = self.list(lines.iter().copied().chain([""]));
                values.extend(self.several(lines));
                let key = bumpalo::format!(in self.arena, "{} {}", span.start(), self.depth).into_bump_str();
                let chosen = self.choose(key, &values);
                if partial::is_known(chosen) && !chosen.is_empty() && !super::state::is_number(chosen) {
                    UNKNOWN
                } else {
                    chosen
                }
            }
            Yield::Words(words) if words.iter().all(|word| !word.many && !word.optional) => {
                let pieces = self.list(words.iter().flat_map(|word| [" ", word.text]).skip(1));
                self.glue(&pieces, span)
            }
            Yield::Lines(_) | Yield::Words(_) => UNKNOWN,
        }
    }

    /// Several lines as one word, for when it is split later: the first and the last keep what is joined
    /// to them, and any may stand between.
    fn several(&self, lines: &[&'a str]) -> Option<&'a str> {
        let end = match lines {
            _ if lines.iter().all(|line| partial::is_token(line) || partial::is_known(line)) => return None,
            [only] => only,
            _ => "\u{100009}",
        };
        let is_relative =
            |line: &&str| !line.starts_with('/') && !line.contains("..") && !partial::has_any(line);
        if lines.len() > 1 && !lines.iter().all(is_relative) {
            return Some(UNKNOWN);
        }
        let all = [end].into_iter().chain(lines.iter().copied()).chain([end]);
        Some(self.concat(&self.list(all.flat_map(|line| ["\u{10000D}", line]).skip(1))))
    }

    /// The word as one piece of text, without splitting or globs, as in an assignment.
    pub fn expand_whole(&mut self, word: &'a Word<'a>) -> &'a str {
        if !self.spend(word.parts.len() / 4 + word.span.range().len() / 256, word.span) {
            return UNKNOWN;
        }
        let mut pieces = smallvec::SmallVec::<[&'a str; 4]>::new();
        for (place, part) in word.parts.iter().enumerate() {
            match part {
                Part::Bare(_) => {
                    pieces.extend(self.tildes(word.parts, place, true, word.span).iter().map(|piece| piece.0))
                }
                _ => {
                    let value = self.expand_part(part, word.span).0;
                    pieces.push(self.flatten(value, word.span));
                }
            }
        }
        self.glue(&pieces, word.span)
    }

    /// What an assignment's right side makes a variable hold.
    pub fn expand_held(&mut self, word: &'a Word<'a>) -> Held<'a> {
        let value = match word.parts {
            [Part::Array(items)] => return self.expand_array(items),
            [part @ (Part::Substitution { .. } | Part::Parameter { .. })] => {
                self.expand_part(part, word.span).0
            }
            _ => Yield::Text(self.expand_whole(word)),
        };
        if let Yield::Lines(lines) = value {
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
        }
        if items.iter().any(|item| item.subscript.is_some()) {
            Held::Unknown
        } else {
            Held::Array(values.into_bump_slice())
        }
    }

    /// Adds an unquoted value, which falls apart at its blanks.
    fn split(&mut self, text: &'a str, fields: &mut Fields<'_, 'a>) {
        let text = if self.may_hold_odd_name(text) { UNKNOWN } else { text };
        let has_lines = !partial::is_known(text) && text.contains(BREAK);
        for (place, piece) in text.split(BLANKS).enumerate() {
            if place > 0 {
                self.end_field(fields);
            }
            fields.arg.many |= has_lines;
            fields.arg.optional |= has_lines;
            if piece.is_empty() {
                continue;
            }
            if !self.spend(1, fields.arg.span) {
                return;
            }
            // A program may have printed several numbers or hashes.
            fields.arg.many |= partial::is_token(piece);
            let stands_alone = fields.pieces.is_empty();
            fields.pieces.push((piece, true));
            if partial::has_any(piece) {
                if !stands_alone || !piece.starts_with(ANY) {
                    self.end_field(fields);
                    fields.pieces.push((UNKNOWN, true));
                }
                (fields.arg.many, fields.arg.optional) = (true, true);
                // Its last word takes what follows, and the others are anything.
                fields.done.push(Arg::anything(fields.arg.span));
            }
        }
    }

    fn end_field(&mut self, fields: &mut Fields<'_, 'a>) {
        if fields.pieces.is_empty() {
            return;
        }
        let mut arg = fields.arg;
        (fields.arg.many, fields.arg.optional) = (false, false);
        let pieces = std::mem::take(&mut fields.pieces);
        let texts: smallvec::SmallVec<[&str; 4]> = pieces.iter().map(|(text, _)| *text).collect();
        arg.text = self.glue(&texts, arg.span);
        if pieces.iter().any(|(text, live)| *live && text.contains(['*', '?', '['])) {
            arg = self.glob(&pieces, arg);
        }
        if fields.done.last() != Some(&arg) || arg != Arg::anything(arg.span) {
            fields.done.push(arg);
        }
    }

    fn glob(&mut self, pieces: &[(&'a str, bool)], literal: Arg<'a>) -> Arg<'a> {
        if !self.spend(literal.text.len() / 16, literal.span) {
            return Arg::anything(literal.span);
        }
        let mut source = String::with_capacity(literal.text.len() + 8);
        for (text, live) in pieces {
            for c in derived(text).chars() {
                if c == '\\' || (!live && matches!(c, '*' | '?' | '[' | ']' | '!' | '-')) {
                    source.push('\\');
                }
                source.push(c);
            }
        }
        let mut text = glob::parse(&source).into_owned();
        if !text.contains(partial::is_glob_hole) {
            return literal;
        }
        // Under zsh, `**/` goes down any number of folders.
        text = text.replace("\u{100000}\u{100000}/", &format!("{}{DEEP}/", partial::STAR));
        let text = self.arena.alloc_str(&text);
        let folder = partial::known_prefix(text)
            .rsplit_once('/')
            .map(|(folder, _)| if folder.is_empty() { "/" } else { folder });
        if let Some(folder) = folder.filter(|folder| !folder.starts_with('-') && !folder.contains(':')) {
            self.touch(Finding::new(EffectKind::Read, literal.span), folder, Reach::Names);
        }
        // A URL with a `?` is the usual case: it matches nothing, and so stays as it is.
        if folder.is_some_and(|folder| !text.contains(partial::STAR) && self.is_absent(folder)) {
            return literal;
        }
        self.note_names(text);
        Arg { text, many: true, ..literal }
    }

    /// Joins pieces of a word. A name that was looked up is no longer one once text is added to it.
    pub fn glue(&mut self, pieces: &[&'a str], span: Span) -> &'a str {
        let mut filled = pieces.iter().filter(|piece| !piece.is_empty());
        match (filled.next(), filled.next()) {
            (None, _) => "",
            (Some(only), None) => only,
            _ if !self.spend(pieces.iter().map(|piece| piece.len()).sum::<usize>() / 64, span) => UNKNOWN,
            _ if pieces.iter().all(|piece| partial::is_known(piece)) => self.concat(pieces),
            _ => {
                let mut text = String::new();
                for (place, piece) in pieces.iter().enumerate().filter(|(_, piece)| !piece.is_empty()) {
                    let is_set_off =
                        |other: Option<&&str>, edge: fn(&str) -> bool| other.is_none_or(|other| edge(other));
                    let before = pieces.iter().take(place).rfind(|piece| !piece.is_empty());
                    let after = pieces.iter().skip(place + 1).find(|piece| !piece.is_empty());
                    let intact = is_set_off(before, |text| text.ends_with(BLANKS))
                        && is_set_off(after, |text| text.starts_with(BLANKS));
                    // A program may print `./name` as `name`, which matters once text stands before it.
                    let is_tree = |rest: &&str| rest.starts_with(|c| partial::tree_index(c).is_some());
                    let is_joined = !is_set_off(before, |text| text.ends_with(BLANKS));
                    let piece =
                        &piece.strip_prefix('.').filter(is_tree).filter(|_| is_joined).unwrap_or(piece);
                    text.push_str(&if intact { (*piece).into() } else { derived(piece) });
                }
                self.arena.alloc_str(&text)
            }
        }
    }
}

/// The text with every hole that stands for an existing name loosened to one that need not exist.
#[inline]
pub fn derived(text: &str) -> std::borrow::Cow<'_, str> {
    if partial::is_known(text) { text.into() } else { loosened(text) }
}

fn loosened(text: &str) -> std::borrow::Cow<'_, str> {
    if !text.contains(|c| partial::is_glob_hole(c) || partial::tree_index(c).is_some()) {
        return text.into();
    }
    let (mut loose, mut chars) = (String::with_capacity(text.len()), text.chars());
    while let Some(c) = chars.next() {
        match c {
            partial::CLASS => {
                chars.by_ref().take_while(|member| *member != partial::CLASS_END).for_each(drop);
                loose.push(STEM);
            }
            _ if partial::is_glob_hole(c) => loose.push(STEM),
            // The tree's root is among its names, and text added to that names something beside it.
            _ if partial::tree_index(c).is_some() && loose.ends_with(['.', '/']) => loose.extend(['/', DEEP]),
            _ if partial::tree_index(c).is_some() => loose.push(DEEP),
            _ => loose.push(c),
        }
    }
    loose.into()
}
