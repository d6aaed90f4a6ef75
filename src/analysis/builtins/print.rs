//! `echo`, `printf` and `test`.

use crate::analysis::Analyzer;
use crate::analysis::shell::dialect::Dialect;
use crate::analysis::shell::flow::Outcome;
use crate::analysis::shell::state::Held;
use crate::analysis::shell::stream::{MOST_SHAPES, Stream};
use crate::automaton::Arg;
use crate::model::{Partial, wildcard};

impl<'a> Analyzer<'a> {
    pub(super) fn echo(&mut self, name: Arg<'a>, args: &'a [Arg<'a>]) -> Option<Outcome<'a>> {
        let (ending, words) = match args {
            [first, rest @ ..] if first.text == "-n" => ("", rest),
            _ => ("\n", args),
        };
        // Shells disagree about other options and about backslashes.
        let is_unclear = words.first().is_some_and(|first| first.text.surely_starts_with('-'))
            || words.iter().any(|word| word.text.surely_contains('\\'));
        let output = match words {
            _ if is_unclear || !self.scope().output_is_read() => Stream::Unknown,
            // A file's name may hold a backslash too.
            _ if self.scope().dialect() != Dialect::Bash
                && words.iter().any(|word| self.may_hold_odd_name(word.text)) =>
            {
                Stream::Unknown
            }
            // Several names would be one line, which is like none of them.
            [only] if only.many && only.text.is_token() && !ending.is_empty() => {
                Stream::Lines(self.arena.alloc([only.text]))
            }
            _ if words.iter().any(|word| word.many && !word.text.is_token()) => Stream::Unknown,
            _ => {
                if words.iter().any(|word| word.many) {
                    self.origins.note_joined_tokens();
                }
                let mut pieces = self.separated(words.iter().map(|word| word.text), " ");
                pieces.push(ending.into());
                Stream::Text(self.glue(&pieces, name.span))
            }
        };
        Some(self.ended(output))
    }

    pub(super) fn printf(&mut self, name: Arg<'a>, args: &'a [Arg<'a>]) -> Option<Outcome<'a>> {
        let first = args.first().map_or(Partial::EMPTY, |arg| arg.text);
        // Bash rejects any other option, and zsh prints it.
        if first.surely_starts_with('-') && !wildcard::compare("-v*", first).is_possible() && first != "--" {
            return Some(self.ended(Stream::Unknown));
        }
        let options = super::Options::parse(args, "v").filter(|options| options.has_only("v"))?;
        let Some((format, values)) = options.rest.split_first() else {
            return Some(self.ended(Stream::EMPTY));
        };
        let conversions = format.text.split('%').skip(1).map(|rest| {
            rest.known_prefix()
                .trim_start_matches(|c: char| "-+ #'.*$hlLjzt".contains(c) || c.is_ascii_digit())
        });
        if (conversions.clone().any(|rest| rest.starts_with('n')) || !format.text.has_only_digit_holes())
            && !values.is_empty()
        {
            self.opaque(format.span, "may assign to a variable through `%n`");
        }
        let output = match (format.text.known(), values) {
            (Some("%s\\n"), _) if values.iter().all(|value| !value.text.surely_contains('\n')) => {
                Stream::Lines(
                    self.list(values.iter().map(|value| value.text).take(MOST_SHAPES + 1)).into_bump_slice(),
                )
                .or(Stream::EMPTY, self.arena)
            }
            (Some("%s"), [only]) if !only.many => Stream::Text(only.text),
            _ if !format.text.split("\\n").any(|line| line.surely_contains(['%', '\\'])) => {
                Stream::Text(self.concat(&self.separated(format.text.split("\\n"), "\n")))
            }
            _ => Stream::Unknown,
        };
        if !options.has("v") {
            return Some(self.ended(output));
        }
        let variable = options.value('v').unwrap_or(name.with_text(""));
        let held = if let Stream::Text(text) = output { self.one(text) } else { Held::Unknown };
        self.assign_named(variable.text, held, variable.span);
        Some(self.ended(Stream::EMPTY))
    }

    pub(super) fn test(&mut self, name: Arg<'a>, args: &'a [Arg<'a>]) -> Option<Outcome<'a>> {
        let args = if name.text == "[" {
            args.split_last().filter(|(last, _)| last.text == "]").map_or(args, |(_, args)| args)
        } else {
            args
        };
        // With three words, a known operator in the middle settles their roles.
        let is_comparison = matches!(args, [left, operator, right] if !left.many && !right.many && operator.exact().is_some_and(|operator| {
            matches!(operator, "=" | "==" | "!=" | "<" | ">" | "-eq" | "-ne" | "-lt" | "-le" | "-gt" | "-ge")
        }));
        for (index, arg) in args.iter().enumerate().filter(|_| !is_comparison) {
            let next = args.get(index + 1).copied();
            if arg.many && arg.text.has_any() {
                self.opaque(arg.span, "may split into `-v` and a subscript, which bash evaluates");
            } else if let Some(next) = next {
                let operator = if arg.text.starts_with_any()
                    || (arg.text.surely_starts_with('-') && !arg.text.is_known())
                {
                    self.test_operand("-t".into(), next);
                    "-v".into()
                } else {
                    arg.text
                };
                self.test_operand(operator, next);
                if next.text.is_one_of(&["-nt", "-ot", "-ef"]) {
                    self.test_operand(next.text, *arg);
                }
            }
        }
        Some(self.ended(Stream::EMPTY))
    }
}
