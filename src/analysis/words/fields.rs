//! From the values of a word's parts to the words that a program gets: splitting and globs.

use super::expand::Expanded;
use super::glue::without_leading_dot;
use crate::analysis::{Analyzer, Finding, List};
use crate::automaton::Arg;
use crate::bash::Part;
use crate::model::encoding::{self, ANY, BREAK, holes};
use crate::model::{EffectKind, Partial, Span};
use crate::paths::{Reach, glob};

pub const BLANKS: [char; 4] = [' ', '\t', '\n', BREAK];

/// The words that one word of the line is turning into.
struct Fields<'f, 'a> {
    done: &'f mut List<'a, Arg<'a>>,
    /// The current word's pieces, and whether globs in each are live.
    pieces: smallvec::SmallVec<[(Partial<'a>, bool); 4]>,
    /// Its flags and span.
    arg: Arg<'a>,
    /// Nothing on the line is joined to the value that is being added.
    is_one_part: bool,
    /// How many numbers and names have been added that may be several.
    tokens: usize,
}

impl<'a> Analyzer<'a> {
    pub fn expand_parts(&mut self, parts: &'a [Part<'a>], arg: Arg<'a>, done: &mut List<'a, Arg<'a>>) {
        let mut fields =
            Fields { done, pieces: smallvec::SmallVec::new(), arg, is_one_part: parts.len() == 1, tokens: 0 };
        for (index, part) in parts.iter().enumerate() {
            let before = fields.pieces.iter().map(|(text, _)| *text);
            let (value, quoted) = match part {
                Part::Bare(_) if self.expands_prefix_in_zsh(parts, index, before, arg.span) => {
                    (Expanded::Text(Partial::UNKNOWN), false)
                }
                Part::Bare(_) => {
                    fields.pieces.extend(self.tildes(parts, index, false, arg.span));
                    continue;
                }
                _ => self.expand_part(part, arg.span),
            };
            let is_whole = matches!(part, Part::Parameter { quoted: false, .. })
                && self.keeps_whole_in_zsh(value, arg.span);
            match value {
                Expanded::Text(text) if quoted || is_whole => fields.pieces.push((text, false)),
                Expanded::Text(text) => self.split(text, &mut fields),
                Expanded::EmptyWord if quoted => fields.pieces.push((Partial::EMPTY, false)),
                Expanded::EmptyWord => self.push_empty_word(index, &mut fields),
                Expanded::Lines(_) if quoted || is_whole => {
                    let text = self.flatten(value, arg.span);
                    if quoted || !text.is_empty() {
                        fields.pieces.push((text, false));
                    }
                }
                Expanded::Lines(lines) if parts.len() == 1 => {
                    let first = fields.done.len();
                    for line in lines {
                        self.split(*line, &mut fields);
                        self.end_field(&mut fields);
                    }
                    fields
                        .done
                        .iter_mut()
                        .skip(first)
                        .for_each(|arg| (arg.many, arg.optional) = (true, true));
                }
                Expanded::Lines([only]) if only.is_token() && only.may_be_empty() => {
                    self.origins.note_joined_tokens();
                    self.split_tokens(*only, &mut fields);
                    fields.arg.many = true;
                }
                Expanded::Lines(_) => self.split(Partial::UNKNOWN, &mut fields),
                Expanded::Words(words) if !self.spend_on(words, arg.span) => {
                    fields.pieces.push((Partial::UNKNOWN, false))
                }
                Expanded::Words(words) => {
                    for (index, word) in words.iter().enumerate() {
                        if index > 0 {
                            self.end_field(&mut fields);
                        }
                        let is_loose = word.many || word.optional;
                        // Only the first word takes what comes before, and only the last what follows.
                        let is_glued = is_loose && parts.len() > 1;
                        let text = if is_glued { Partial::UNKNOWN } else { word.text };
                        let first = fields.done.len();
                        if (quoted || (is_whole && !text.is_empty())) && !is_glued {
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

    /// Adds the part at `index`, which is empty, in one pass as if it were quoted and in one as nothing.
    #[cold]
    fn push_empty_word(&mut self, index: usize, fields: &mut Fields<'_, 'a>) {
        let key = bumpalo::format!(in self.arena, "{} '{}", fields.arg.span.start(), index).into_bump_str();
        match self.either_way(key) {
            Some(true) => fields.pieces.push((Partial::EMPTY, false)),
            Some(false) => {}
            None => self.split(Partial::UNKNOWN, fields),
        }
    }

    /// Adds an unquoted value, which falls apart at its blanks.
    fn split(&mut self, text: Partial<'a>, fields: &mut Fields<'_, 'a>) {
        let text = if self.may_hold_odd_name(text) { Partial::UNKNOWN } else { text };
        let has_lines = text.has_break();
        for (index, piece) in text.split(BLANKS).enumerate() {
            if index > 0 {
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
            // A program may have printed several numbers or hashes, and a name in a tree may hold blanks.
            fields.arg.many |= piece.is_token() || piece.has_tree() || piece.has_subpath();
            // What was cut from a glob without a match is a glob again.
            fields.arg.many |= piece.has_file_names() && !piece.has_glob();
            if self.origins.has_joined_tokens()
                && piece.is_token()
                && !(fields.is_one_part && piece.encoded().chars().count() == 1)
            {
                self.split_tokens(piece, fields);
                continue;
            }
            if !piece.has_any() {
                self.push_split(piece, fields);
                continue;
            }
            if fields.pieces.is_empty() && piece.starts_with_any() {
                fields.pieces.push((piece, true));
            } else {
                // The first word may end anywhere in what is not known.
                fields
                    .pieces
                    .extend(piece.encoded().split_inclusive(ANY).next().map(|start| (start.into(), true)));
                fields.arg.optional |= fields.pieces.iter().all(|(text, live)| *live && text.may_be_empty());
                self.end_field(fields);
                fields.pieces.push((Partial::UNKNOWN, true));
            }
            (fields.arg.many, fields.arg.optional) = (true, true);
            // Its last word takes what follows, and the others are anything.
            fields.done.push(Arg::anything(fields.arg.span));
        }
    }

    /// Adds a piece of an unquoted value. zsh splits the output of a command, but expands no globs in it.
    fn push_split(&mut self, piece: Partial<'a>, fields: &mut Fields<'_, 'a>) {
        let is_text = piece.surely_contains(['*', '?', '[']) && self.reads_as_zsh(fields.arg.span);
        fields.pieces.push((piece, !is_text));
    }

    /// Adds text without blanks, in which each number or name may be several. Only the first of those
    /// takes what comes before, and only the last what follows.
    #[cold]
    fn split_tokens(&mut self, text: Partial<'a>, fields: &mut Fields<'_, 'a>) {
        for piece in text.encoded().split_inclusive(encoding::is_hole) {
            self.push_split(piece.into(), fields);
            let Some(hole) = piece.matches(encoding::is_hole).next().map(Partial::new) else { break };
            fields.tokens += 1;
            let key = bumpalo::format!(in self.arena, "{} #{}", fields.arg.span.start(), fields.tokens)
                .into_bump_str();
            let is_one = self.either_way(key);
            match is_one {
                Some(true) => {}
                Some(false) => {
                    self.end_field(fields);
                    fields.done.push(Arg { text: hole, ..Arg::anything(fields.arg.span) });
                    fields.pieces.push((hole, true));
                }
                None => return self.split(Partial::UNKNOWN, fields),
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
        let texts: smallvec::SmallVec<[Partial<'a>; 4]> = pieces.iter().map(|(text, _)| *text).collect();
        arg.text = self.glue(&texts, arg.span);
        // A program that was to print numbers or names may have printed none.
        if arg.many && self.origins.has_joined_tokens() && arg.text.is_token() && arg.text.may_be_empty() {
            arg.optional |= pieces.iter().all(|(_, live)| *live);
        }
        if pieces.iter().any(|(text, live)| *live && text.surely_contains(['*', '?', '['])) {
            arg = self.glob(&pieces, arg);
        } else if pieces.iter().any(|(text, live)| *live && text.has_glob()) && self.may_match_anew(arg.text)
        {
            arg.text = self.allowing_for_cuts(arg.text);
            self.list_folder(arg.text, arg.span);
            self.note_names(arg.text);
            arg.many = true;
        }
        if fields.done.last() != Some(&arg) || arg != Arg::anything(arg.span) {
            fields.done.push(arg);
        }
    }

    /// A glob without a match stays as it is, so a variable may hold the pattern itself. Whether that could match
    /// now that it is `text`, because it or the folder has changed.
    fn may_match_anew(&self, text: Partial<'a>) -> bool {
        !self.globs.has_only(self.glob_here(text)) || self.disk_changes.so_far().written
    }

    fn may_find_dashed_name(&mut self, span: Span) -> bool {
        self.note_look("-*".into(), None);
        !self.spend(self.recorder.findings().len() / 64, span)
            || self.globs_may_dash()
            || self.may_have_changed_name("-*")
    }

    /// Records the listing that expanding the glob takes.
    fn list_folder(&mut self, glob: Partial<'a>, span: Span) {
        if let Some(folder) =
            folder_of(glob).filter(|folder| !folder.starts_with('-') && !folder.contains(':'))
        {
            self.touch(Finding::new(EffectKind::Read, span), folder.into(), Reach::Names);
        }
    }

    fn glob(&mut self, pieces: &[(Partial<'a>, bool)], literal: Arg<'a>) -> Arg<'a> {
        if !self.spend(literal.text.len() / 16, literal.span) {
            return Arg::anything(literal.span);
        }
        let mut source = String::with_capacity(literal.text.len() + 8);
        for (text, live) in pieces {
            let text = if source.is_empty() { *text } else { without_leading_dot(*text) };
            for c in text.loosened(self.arena).encoded().chars() {
                if c == '\\' || (!live && matches!(c, '*' | '?' | '[' | ']' | '!' | '-')) {
                    source.push('\\');
                }
                source.push(c);
            }
        }
        let mut text = glob::parse(&source).into_owned();
        if !Partial::new(&text).has_glob() {
            return literal;
        }
        self.may_fail_in_zsh();
        // `--exclude=*.pem` matches nothing, and so stays as it is, unless a file's name starts with a dash.
        if literal.text.is_known()
            && literal.text.surely_starts_with('-')
            && !self.may_find_dashed_name(literal.span)
        {
            return literal;
        }
        // Under zsh, `**/` goes down any number of folders.
        text = text.replace(holes!(STAR, STAR, "/"), holes!(STAR, DEEP, "/"));
        let text = Partial::new_in(&text, self.arena);
        self.list_folder(text, literal.span);
        // A URL with a `?` is the usual case: it matches nothing, and so stays as it is.
        if !text.surely_contains(encoding::STAR)
            && folder_of(text).is_some_and(|it| self.is_absent(it.into()))
        {
            return literal;
        }
        self.note_names(text);
        Arg { text, many: true, ..literal }
    }
}

/// The folder in which the glob's first wildcard lies, if it names one.
fn folder_of(glob: Partial<'_>) -> Option<&str> {
    glob.known_prefix().rsplit_once('/').map(|(folder, _)| if folder.is_empty() { "/" } else { folder })
}
