//! How zsh expands words: whole arrays, no splitting, and `~`, `=` and braces after the other expansions.

use crate::analysis::Analyzer;
use crate::analysis::shell::state::Held;
use crate::analysis::words::expand::Expanded;
use crate::analysis::words::fields::BLANKS;
use crate::automaton::Arg;
use crate::bash::{Operation, Parameter, Part, Subscript, Word};
use crate::model::{Partial, Span};

impl<'a> Analyzer<'a> {
    /// Whether this is zsh's pass, and zsh makes of the word something that is not followed.
    pub fn is_unknown_in_zsh(&mut self, parts: &[Part<'a>], span: Span) -> bool {
        let differs =
            |part: &Part<'_>| matches!(part, Part::Parameter { parameter, .. } if parameter.continues_in_zsh);
        parts.iter().any(differs) && self.reads_as_zsh(span)
    }

    /// What the parameter yields in this pass, where bash yields `value`.
    pub fn parameter_in_zsh(
        &mut self,
        parameter: &'a Parameter<'a>,
        quoted: bool,
        value: Expanded<'a>,
    ) -> Expanded<'a> {
        let span = parameter.span;
        if parameter.indirect
            || matches!(
                parameter.operation,
                Operation::ChangeCase { .. } | Operation::Transform(_) | Operation::Names
            )
        {
            self.may_fail_in_zsh();
        }
        let name = if parameter.name == "*" { "@" } else { parameter.name };
        let is_whole_array = match parameter.subscript {
            None if parameter.name == "*" => !quoted,
            None => name != "@",
            Some(Subscript::Joined) => !quoted,
            Some(_) => false,
        };
        match (self.held(name), parameter.operation) {
            (_, Operation::Length) => value,
            // In a function, `$0` is the function's name.
            _ if name == "0" && self.scope().is_in_function() && self.reads_as_zsh(span) => {
                Expanded::Text(Partial::UNKNOWN)
            }
            (Held::Array(items), operation) if is_whole_array && self.reads_as_zsh(span) => match operation {
                Operation::Value if quoted => Expanded::Text(self.flatten(Expanded::Words(items), span)),
                Operation::Value => Expanded::Words(items),
                _ => Expanded::Words(self.arena.alloc([Arg::anything(span)])),
            },
            _ => value,
        }
    }

    /// What `${name[subscript]}` yields, if this is zsh's pass. It counts from 1, and has ranges and flags.
    pub fn element_in_zsh(
        &mut self,
        name: &'a str,
        subscript: Partial<'_>,
        span: Span,
    ) -> Option<Expanded<'a>> {
        let Held::Array(items) = self.held(name) else { return None };
        if subscript.surely_contains([',', '(']) {
            return self.reads_as_zsh(span).then(|| Expanded::Words(self.arena.alloc([Arg::anything(span)])));
        }
        // With any other subscript, bash's pass has taken each element.
        let number = subscript.known()?.parse::<usize>().ok()?;
        self.reads_as_zsh(span).then(|| match number.checked_sub(1) {
            Some(index) => Expanded::Text(self.element(name, items, Some(index), span)),
            None => Expanded::Text(Partial::EMPTY),
        })
    }

    /// Whether this is zsh's pass, and it keeps whole an unquoted parameter that bash splits or globs.
    pub fn keeps_whole_in_zsh(&mut self, value: Expanded<'a>, span: Span) -> bool {
        let falls_apart =
            |text: Partial<'_>| text.surely_contains(BLANKS) || text.surely_contains(['*', '?', '[']);
        let differs = match value {
            Expanded::Text(text) => falls_apart(text),
            Expanded::Lines(lines) => lines.iter().any(|line| falls_apart(*line) || !line.is_token()),
            Expanded::Words(words) => words.iter().any(|word| falls_apart(word.text)),
            Expanded::EmptyWord => false,
        };
        differs && self.reads_as_zsh(span)
    }

    /// Whether this is zsh's pass, and it expands a `~` or `=` that bash leaves in the bare text at `index`.
    /// It looks for them only once quotes are gone and variables are in, so `before` is the word so far.
    pub fn expands_prefix_in_zsh<'t>(
        &mut self,
        parts: &[Part<'a>],
        index: usize,
        before: impl Iterator<Item = Partial<'t>>,
        span: Span,
    ) -> bool {
        let Some(Part::Bare(text)) = parts.get(index) else { return false };
        let is_last = index + 1 == parts.len();
        let differs = match text.as_bytes() {
            // No command's name starts with `=`.
            [b'=', b'=', ..] => false,
            [b'='] => !is_last,
            [b'=', ..] => true,
            [b'~', ..] if index == 0 => !is_last && !text.contains('/'),
            [b'~', ..] => true,
            _ => false,
        };
        if text.starts_with('=') && *text != "=" && index == 0 {
            self.may_fail_in_zsh();
        }
        // `$commit~1` and `$number=x` are errors if nothing stands before them.
        let is_path =
            text.starts_with("~") && !text.trim_start_matches('~').starts_with(|c: char| c.is_ascii_digit());
        let may_be_empty = |piece: Partial<'_>| piece.is_empty() || (is_path && piece.may_be_empty());
        differs && before.take(64).all(may_be_empty) && self.reads_as_zsh(span)
    }

    /// The same for the value in a word of a declaration, which is `start` and then `rest`.
    pub fn expands_value_in_zsh(&mut self, start: &'a str, rest: &[Part<'a>], span: Span) -> bool {
        let parts = self.list([Part::Bare(start)].into_iter().chain(rest.first().copied()));
        self.expands_prefix_in_zsh(&parts, 0, std::iter::empty(), span)
    }

    /// The same where the quotes are gone. zsh expands such a value however the builtin is named, as in `$cmd x=~/a`.
    pub fn may_expand_declared_in_zsh(&mut self, value: Partial<'_>, span: Span) -> bool {
        value.split(':').any(|item| item.surely_starts_with(['~', '='])) && self.reads_as_zsh(span)
    }

    /// The same for what follows a `:` in the value of an assignment.
    pub fn expands_list_in_zsh(&mut self, parts: &[Part<'a>], span: Span) -> bool {
        let mut follows_colon = false;
        let differs = parts.iter().enumerate().any(|(index, part)| {
            let (Part::Bare(text) | Part::Quoted(text)) = part else { return false };
            let runs_on = index + 1 < parts.len()
                && text.rsplit_once(":~").is_some_and(|(_, user)| !user.contains(['/', ':']));
            let found = text.contains(":=") || runs_on || (follows_colon && text.starts_with(['~', '=']));
            follows_colon = text.ends_with(':') || (follows_colon && text.is_empty());
            found && matches!(part, Part::Bare(_))
        });
        differs && self.reads_as_zsh(span)
    }

    /// The same for an item of an array, in which bash expands no `~` after a `:`.
    pub fn expands_item_in_zsh(&mut self, item: &Word<'a>) -> bool {
        let has_tilde = item.parts.iter().any(|part| matches!(part, Part::Bare(text) if text.contains(":~")));
        (has_tilde && self.reads_as_zsh(item.span)) || self.expands_list_in_zsh(item.parts, item.span)
    }

    /// Whether this is zsh's pass, and it reads a range in the word otherwise than bash, which made `args`
    /// of it. Its ranges may come from quotes and variables, and run over any characters.
    pub fn has_range_in_zsh(&mut self, parts: &[Part<'a>], args: &[Arg<'a>], span: Span) -> bool {
        let bare =
            || parts.iter().filter_map(|part| if let Part::Bare(text) = part { Some(*text) } else { None });
        let differs = bare().any(|text| text.contains('{'))
            && (bare().map(Partial::new).flat_map(braced).any(is_odd_range)
                || args.iter().flat_map(|arg| braced(arg.text)).any(may_be_range));
        differs && self.reads_as_zsh(span)
    }
}

/// What stands in each innermost pair of braces.
fn braced(text: Partial<'_>) -> impl Iterator<Item = Partial<'_>> {
    text.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0))
}

fn may_be_range(inside: Partial<'_>) -> bool {
    let mut chars = inside.encoded().chars();
    let is_characters = chars.next().is_some() && chars.next_back().is_some() && chars.as_str() == "..";
    is_characters
        || (inside.surely_contains("..")
            && (!inside.is_known() || inside.split("..").all(Partial::is_number)))
}

/// A range that bash expands, and whose sign or step means something else to zsh.
fn is_odd_range(inside: Partial<'_>) -> bool {
    let is_plain = |number: Partial<'_>| {
        number.known_prefix().starts_with(|c| matches!(c, '1'..='9')) && number.is_number()
    };
    match inside.split("..").take(4).collect::<smallvec::SmallVec<[_; 4]>>().as_slice() {
        [first, last] => first.is_number() && last.is_number() && inside.surely_contains('+'),
        [first, last, step] => {
            step.is_number()
                && !(is_plain(*step) && first.is_number() && last.is_number() && !inside.surely_contains('+'))
        }
        _ => false,
    }
}
