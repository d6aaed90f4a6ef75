//! The builtins that change the shell's own state, or whose output matters. The others have specs.

mod control;
mod declare;
mod folders;
mod input;
mod print;

use crate::analysis::Analyzer;
use crate::analysis::shell::flow::Outcome;
use crate::analysis::shell::stream::Stream;
use crate::automaton::Arg;

/// A builtin's leading options, and the words after them.
struct Options<'a> {
    /// Each letter, with its value if it takes one.
    letters: smallvec::SmallVec<[(char, Option<Arg<'a>>); 4]>,
    rest: &'a [Arg<'a>],
}

impl<'a> Options<'a> {
    /// `None` if a word that is not known could be an option.
    fn parse(mut rest: &'a [Arg<'a>], with_value: &str) -> Option<Self> {
        let mut letters = smallvec::SmallVec::new();
        while let Some((arg, mut after)) = rest.split_first() {
            if arg.text.may_hide_option() {
                return None;
            }
            if !arg.text.surely_starts_with('-') {
                break;
            }
            let Some(bundle) = arg.exact()?.strip_prefix('-').filter(|bundle| !bundle.is_empty()) else {
                break;
            };
            let mut chars = bundle.chars();
            while let Some(letter) = chars.next().filter(|_| bundle != "-") {
                if !with_value.contains(letter) {
                    letters.push((letter, None));
                    continue;
                }
                let mut value = Some(arg.with_text(chars.as_str())).filter(|value| !value.text.is_empty());
                if let (None, Some((next, later))) = (value, after.split_first()) {
                    (value, after) = (Some(*next), later);
                }
                if value.is_some_and(|value| value.many && !value.text.is_token()) {
                    return None;
                }
                letters.push((letter, value));
                break;
            }
            rest = after;
            if bundle == "-" {
                break;
            }
        }
        Some(Self { letters, rest })
    }

    fn has(&self, letters: &str) -> bool {
        self.letters.iter().any(|(letter, _)| letters.contains(*letter))
    }

    fn has_only(&self, letters: &str) -> bool {
        self.letters.iter().all(|(letter, _)| letters.contains(*letter))
    }

    fn value(&self, wanted: char) -> Option<Arg<'a>> {
        self.letters.iter().rev().find(|(letter, _)| *letter == wanted).and_then(|(_, value)| *value)
    }
}

type Builtin<'a> = fn(&mut Analyzer<'a>, Arg<'a>, &'a [Arg<'a>]) -> Option<Outcome<'a>>;

impl<'a> Analyzer<'a> {
    /// Each returns `None` if its options cannot be known.
    pub fn builtin_named(name: &str) -> Option<Builtin<'a>> {
        Some(match name {
            "true" | ":" | "false" | "wait" => Self::status,
            "cd" | "pushd" | "popd" | "chdir" => Self::change_folder,
            "pwd" => Self::print_folder,
            "echo" => Self::echo,
            "printf" => Self::printf,
            "test" | "[" => Self::test,
            "read" => Self::read,
            "mapfile" | "readarray" => Self::mapfile,
            "getopts" => Self::getopts,
            "export" | "declare" | "typeset" | "local" | "readonly" => Self::declare,
            "unset" => Self::unset,
            "set" => Self::set,
            "shift" => Self::shift,
            "let" => Self::evaluate_each,
            "shopt" | "alias" | "hash" => Self::reconfigure,
            "eval" => Self::eval,
            "source" | "." => Self::source,
            "trap" => Self::trap,
            "exit" | "return" | "break" | "continue" => Self::escape,
            "command" | "builtin" | "exec" => Self::run_directly,
            _ => return None,
        })
    }

    /// Runs the command if it is one of these builtins.
    pub fn builtin(&mut self, args: &'a [Arg<'a>]) -> Option<Outcome<'a>> {
        let (name, rest) = args.split_first()?;
        let before = self.state;
        if self.scope().dialect().may_be_zsh() {
            self.start_in_zsh(*name, rest);
        }
        let run = Self::builtin_named(name.exact()?)?;
        self.record_builtin(args);
        // In a plain POSIX shell these fail, and leave the variables as they were.
        let may_fail = self.scope().dialect().may_be_posix()
            && name.text.is_one_of(&["declare", "typeset", "let", "printf", "mapfile", "readarray"]);
        let outcome =
            if may_fail { self.maybe(|this| run(this, *name, rest)) } else { run(self, *name, rest) };
        let outcome = outcome.unwrap_or_else(|| {
            let span = rest.iter().fold(name.span, |span, arg| span.to(arg.span));
            self.opaque(span, "may be given an option that is not known, and that bash evaluates");
            self.ended(Stream::Unknown)
        });
        Some(if self.scope().dialect().may_be_zsh() {
            self.finish_in_zsh(args, outcome, before)
        } else {
            outcome
        })
    }
}
