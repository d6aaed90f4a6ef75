//! What zsh's builtins do beyond bash's of the same name, and those that only zsh has.

use super::DIFFERS;
use crate::analysis::shell::flow::Outcome;
use crate::analysis::shell::state::{Held, State, Variable};
use crate::analysis::shell::stream::Stream;
use crate::analysis::shell::variables::variable_name;
use crate::analysis::{Analyzer, Finding};
use crate::automaton::Arg;
use crate::model::{EffectKind, Partial, Span, encoding};

/// Whether only zsh has this builtin or reserved word, and it sets variables or runs text.
fn changes_shell(name: Partial<'_>) -> bool {
    matches!(
        name.known().unwrap_or_default(),
        "-" | "bye"
            | "float"
            | "foreach"
            | "functions"
            | "getln"
            | "integer"
            | "private"
            | "sched"
            | "unfunction"
            | "unhash"
            | "vared"
            | "zformat"
            | "zparseopts"
            | "zregexparse"
            | "zstyle"
    ) || (name.surely_contains('=') && is_assignment(name))
}

/// To zsh, a name may be a number or hold any letter.
fn is_assignment(word: Partial<'_>) -> bool {
    let name = word.split_once(['=']).and_then(|(target, _)| target.split(['[', '+']).next()?.known());
    name.is_some_and(|name| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_'))
}

/// Whether one of the leading options has one of these letters.
fn has_option(args: &[Arg<'_>], letters: &[char]) -> bool {
    args.iter()
        .take_while(|arg| arg.text.surely_starts_with('-') && arg.text != "--")
        .any(|arg| arg.text.surely_contains(letters))
}

/// The names that a declaration has neither a value nor an option for.
fn printed_names<'s, 'a>(args: &'s [Arg<'a>]) -> impl Iterator<Item = (&'a str, Span)> + 's {
    let has_options =
        args.first().is_some_and(|first| first.text.surely_starts_with('-') && first.text != "--");
    let args = if has_options { &[] } else { args };
    args.iter().filter_map(|arg| Some((variable_name(arg.text)?, arg.span)))
}

impl<'a> Analyzer<'a> {
    fn is_function(&self, name: Partial<'_>) -> bool {
        self.state.functions.iter().any(|function| name == function.name)
    }

    /// Records what zsh does besides, before a command that is no function is run as bash runs it.
    pub fn start_in_zsh(&mut self, name: Arg<'a>, args: &'a [Arg<'a>]) {
        let span = args.last().map_or(name.span, |last| name.span.to(last.span));
        let differs = match name.text.known().unwrap_or_default() {
            "printf" => return self.evaluate_printed_numbers(args),
            "exit" | "return" | "break" | "continue" | "logout" => {
                return args.iter().for_each(|arg| self.evaluate_in_zsh(arg.text, arg.span));
            }
            // It also shifts the arrays that it is given by name.
            "shift" => !args.iter().all(|arg| arg.text.is_number()),
            "read" => return self.read_in_zsh(args, span),
            "declare" | "typeset" | "local" => return self.print_declared(args),
            // `-n` is refused, and `-p` only prints.
            "export" | "readonly" => {
                has_option(args, &['n', 'p']) && args.iter().any(|arg| !arg.text.surely_starts_with('-'))
            }
            // `-T` lets `cd` go to a variable's value, and a lone `-` or `+` ends the options.
            "set" => {
                has_option(args, &['T']) || args.last().is_some_and(|last| last.text.is_one_of(&["-", "+"]))
            }
            "print" => {
                has_option(args, &['v', 'f', 'P'])
                    || args.first().is_some_and(|first| first.text.may_hide_option())
            }
            // The command after these may be the shell's own, and after `noglob` its globs are text.
            "noglob" | "nocorrect" => {
                args.first().is_some_and(|first| self.runs_in_shell(first.text))
                    || (name.text == "noglob" && args.iter().any(|arg| arg.text.has_glob()))
            }
            _ => changes_shell(name.text),
        };
        if differs {
            self.opaque(span, DIFFERS);
        }
    }

    /// Whether zsh runs the command of this name itself, in a way that may matter later.
    pub fn runs_in_shell(&self, name: Partial<'_>) -> bool {
        name.known().and_then(Self::builtin_named).is_some()
            || self.is_function(name)
            || changes_shell(name)
            || matches!(
                name.known().unwrap_or_default(),
                "noglob" | "nocorrect" | "print" | "time" | "coproc" | "!" | "{" | "[["
            )
    }

    /// Given only redirections, zsh runs `cat` or a pager, which may be functions.
    #[cold]
    pub fn run_null_command_in_zsh(&mut self, span: Span) {
        if self.scope().dialect().may_be_zsh()
            && ["cat", "more", "pager", "less"].iter().any(|name| self.is_function(name.into()))
        {
            self.opaque(span, DIFFERS);
        }
    }

    /// Whether the word is a command line that zsh left whole, and that so names no program.
    pub fn is_unsplit_command(&self, name: Arg<'a>) -> bool {
        self.has_read_as_zsh()
            && name.exact().is_some_and(|text| {
                text.contains([' ', '\t', '\n']) && (!text.contains('/') || self.is_absent(text.into()))
            })
    }

    /// The outcome in either shell of a builtin that has run as in bash, from the state `before`.
    pub fn finish_in_zsh(
        &mut self,
        args: &[Arg<'a>],
        outcome: Outcome<'a>,
        before: State<'a>,
    ) -> Outcome<'a> {
        let Some((name, rest)) = args.split_first() else { return outcome };
        match name.text.known().unwrap_or_default() {
            // zsh has no `mapfile`, and its `command` runs only programs.
            "mapfile" | "readarray" | "wait" => self.or_unchanged_in_zsh(outcome, before),
            "command" if rest.iter().any(|arg| arg.text.known().and_then(Self::builtin_named).is_some()) => {
                let is_same = rest.first().is_some_and(|first| first.text.is_one_of(&["echo", "printf"]))
                    || rest.first().is_some_and(|first| {
                        !first.text.surely_starts_with('-') && !self.runs_in_shell(first.text)
                    });
                let output = if is_same { outcome.output } else { Stream::Unknown };
                self.or_unchanged_in_zsh(Outcome { output, ..outcome }, before)
            }
            // In a function it declares a local.
            "readonly" if self.scope().is_in_function() => self.or_unchanged_in_zsh(outcome, before),
            "declare" | "typeset" | "local" | "export" | "readonly" => {
                let may_be_set =
                    |name| !self.scope().is_in_function() || before.variable(name).held != Held::Inherited;
                let prints = !name.text.is_one_of(&["export", "readonly"])
                    && printed_names(rest).any(|(name, _)| may_be_set(name));
                let outcome = if prints { Outcome { output: Stream::Unknown, ..outcome } } else { outcome };
                let is_refused = rest
                    .iter()
                    .any(|arg| arg.text.split('=').next().is_some_and(|name| name.surely_ends_with('+')))
                    || (has_option(rest, &['g', 'x']) && !name.text.is_one_of(&["declare", "typeset"]));
                if is_refused {
                    self.may_fail_in_zsh();
                    return self.or_unchanged_in_zsh(outcome, before);
                }
                outcome
            }
            _ => outcome,
        }
    }

    /// Outside a function, `typeset name` prints a variable that is set.
    fn print_declared(&mut self, args: &'a [Arg<'a>]) {
        if !self.scope().is_in_function() {
            for (name, span) in printed_names(args) {
                self.reveal_variable(Finding::new(EffectKind::Reveal, span), name.into());
            }
        }
    }

    /// Only `-d`, `-r`, `-s` and `-u` mean the same. `-n` takes no value, and `-t` evaluates its own.
    fn read_in_zsh(&mut self, args: &'a [Arg<'a>], span: Span) {
        let mut words = args.iter();
        while let Some(option) =
            words.next().filter(|arg| arg.text.surely_starts_with('-') && arg.text != "--")
        {
            let start = option.text.known_prefix();
            let flags = start.len() - start.trim_start_matches(['-', 'r', 's']).len();
            if flags == option.text.len() {
                continue;
            }
            let Some(letter) = start.get(flags..=flags) else { return self.opaque(span, DIFFERS) };
            let attached =
                start.get(..=flags).and_then(|read| option.text.strip_prefix(read)).unwrap_or_default();
            let value = if attached.is_empty() {
                words.next().map_or(Partial::EMPTY, |arg| arg.text)
            } else {
                attached
            };
            match letter {
                // It refuses the last four, which bash's pass covers as a failure.
                "d" | "u" | "a" | "i" | "N" | "p" => {}
                "t" if value
                    .encoded()
                    .chars()
                    .all(|c| c.is_ascii_digit() || c == '.' || c == encoding::NUMBER) => {}
                // The number names a positional parameter.
                "n" if value.is_number() => {
                    self.state.set(Variable { held: Held::Unknown, ..Variable::inherited("@") }, self.arena)
                }
                _ => return self.opaque(span, DIFFERS),
            }
        }
    }

    /// `printf` evaluates each value that it prints as a number, or takes for a width.
    fn evaluate_printed_numbers(&mut self, args: &'a [Arg<'a>]) {
        let args = match args {
            [option, _, rest @ ..] if option.text == "-v" => rest,
            [option, rest @ ..] if option.text.surely_starts_with("-v") => rest,
            _ => args,
        };
        let args = args.split_first().filter(|(first, _)| first.text == "--").map_or(args, |(_, rest)| rest);
        let Some((format, values)) = args.split_first() else { return };
        let numeric = numeric_values(format.text).filter(|_| !format.many && !format.optional);
        if numeric.as_ref().is_some_and(|is_numeric| !is_numeric.contains(&true)) {
            return;
        }
        if format.text.surely_starts_with('-') && !values.is_empty() {
            return self.opaque(format.span, DIFFERS);
        }
        let mut is_aligned = true;
        for (index, value) in values.iter().enumerate() {
            is_aligned &= !value.many;
            // The format is used again for as long as there are values.
            let is_text = numeric.as_ref().is_some_and(|is_numeric| {
                is_aligned && is_numeric.get(index % is_numeric.len()) == Some(&false)
            });
            // After a quote comes a character whose code is printed.
            if !is_text && (value.many || !value.text.surely_starts_with(['\'', '"'])) {
                self.evaluate_in_zsh(value.text, value.span);
            }
            is_aligned &= !value.optional;
        }
    }
}

/// For each value that the format takes, whether it is a number. `None` if that cannot be said.
fn numeric_values(format: Partial<'_>) -> Option<Vec<bool>> {
    if !format.has_only_digit_holes() {
        return None;
    }
    let (mut is_numeric, mut chars) = (Vec::new(), format.encoded().chars());
    while chars.any(|c| c == '%') {
        loop {
            match chars.next() {
                Some('*') => is_numeric.push(true),
                Some(c) if c.is_ascii_digit() || c == encoding::NUMBER || "-+ #'.hlL".contains(c) => {}
                Some('s' | 'b' | 'q' | 'c') => break is_numeric.push(false),
                Some('d' | 'i' | 'o' | 'u' | 'x' | 'X' | 'e' | 'E' | 'f' | 'g' | 'G') => {
                    break is_numeric.push(true);
                }
                Some('%') | None => break,
                Some(_) => return None,
            }
        }
    }
    // A backslash may take a `%` for itself.
    (!format.surely_contains("\\%")).then_some(is_numeric)
}
