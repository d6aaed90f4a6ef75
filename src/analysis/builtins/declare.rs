//! The builtins that set variables and shell options.

use super::Options;
use crate::analysis::shell::flow::Outcome;
use crate::analysis::shell::state::{Function, Held, Variable};
use crate::analysis::shell::stream::Stream;
use crate::analysis::shell::variables::variable_name;
use crate::analysis::{Analyzer, Finding, Target};
use crate::automaton::Arg;
use crate::model::encoding::NUMBER;
use crate::model::{EffectKind, Partial};

/// Options of `set` that do not change how later words are read.
const PLAIN_LETTERS: &str = "euxvECTmbh";
const PLAIN_OPTIONS: [&str; 11] = [
    "errexit",
    "nounset",
    "xtrace",
    "verbose",
    "pipefail",
    "errtrace",
    "functrace",
    "noclobber",
    "monitor",
    "notify",
    "hashall",
];

impl<'a> Analyzer<'a> {
    pub(super) fn declare(&mut self, builtin: Arg<'a>, args: &'a [Arg<'a>]) -> Option<Outcome<'a>> {
        let options = Options::parse(args, "")?;
        let exports = (builtin.text == "export" && !options.has("n")) || options.has("x");
        if options.has("fF") {
            if exports {
                self.opaque(builtin.span, "hands a function to other shells");
            }
            return Some(self.ended(Stream::Unknown));
        }
        if options.rest.is_empty()
            || (options.has("p") && builtin.text != "export" && builtin.text != "readonly")
        {
            let finding = Finding::new(EffectKind::Reveal, builtin.span);
            options.rest.iter().for_each(|name| self.reveal_variable(finding, name.text));
            if options.rest.is_empty() {
                self.record(finding);
            }
            return Some(self.ended(Stream::Unknown));
        }
        if options.letters.iter().any(|(letter, _)| {
            !"aAgprx".contains(*letter) && (builtin.text, *letter) != ("export".into(), 'n')
        }) {
            self.opaque(
                builtin.span,
                "gives a variable an attribute by which bash evaluates or alters its values",
            );
        }
        let declared = self.handover.take_declared();
        for arg in options.rest {
            let (target, value) =
                arg.text.split_once('=').map_or((arg.text, None), |(target, value)| (target, Some(value)));
            let named = target.trim_end_matches('+');
            let Some(name) = variable_name(named) else {
                self.assign_named(named, Held::Unknown, arg.span);
                continue;
            };
            let is_local = !builtin.text.is_one_of(&["export", "readonly"]) && !options.has("g");
            let old = self.state.variable(name);
            let mut held = value.map(|value| {
                // Behind `command` the word is a glob, and if nothing matches, the value is still one.
                let is_unknown = arg.many || self.may_expand_declared_in_zsh(value, arg.span);
                let own = if is_unknown { Held::Unknown } else { self.one(value) };
                declared.iter().find(|(span, _)| *span == arg.span).map_or(own, |(_, held)| *held)
            });
            // For an array, bash reads a value in parentheses as a list of words, and expands them.
            let may_be_array = options.has("aA") || matches!(old.held, Held::Array(_) | Held::Unknown);
            let may_be_list = |values: &[Partial<'_>]| {
                values.iter().any(|value| value.surely_starts_with('(') || value.starts_with_any())
            };
            if may_be_array
                && held.is_some_and(
                    |held| matches!(held, Held::OneOf(values) | Held::Lines(values) if may_be_list(values)),
                )
            {
                self.opaque(arg.span, "may be read again as an array");
            }
            if options.has("aA") && !matches!(held, Some(Held::Array(_))) || options.has("A") {
                held = Some(Held::Unknown);
            }
            if let Some(value) = held.filter(|_| target.surely_ends_with('+')) {
                held = Some(self.appended(name, value, arg.span).join(value, self.arena));
            }
            let is_in_function = self.scope().is_in_function();
            if is_in_function && is_local {
                self.hide_by_local(old);
                held = held.or(Some(old.held.join(Held::OneOf(&[Partial::EMPTY]), self.arena)));
            } else if builtin.text == "local" || (options.has("g") && is_in_function) {
                // Outside a function `local` fails, and inside one `-g` passes over a local.
                held = held.map(|held| held.join(old.held, self.arena));
            }
            if let Some(held) = held {
                self.assign(name, held, arg.span);
            }
            let variable = self.state.variable(name);
            if exports
                && (held.is_none()
                    || !old.exported
                        && !self.deferred.exports_all()
                        && !self.in_table("STEERING_VARIABLES", name).is_possible())
            {
                self.export(Finding::new(EffectKind::Env, arg.span), name.into(), variable.held);
            }
            let read_only = variable.read_only || options.has("r") || builtin.text == "readonly";
            let exported = exports || (variable.exported && !options.has("n"));
            // In zsh, a local is not exported for hiding a variable that is.
            let hides_export = is_in_function && is_local && old.exported && !exports;
            if options.has("n") || (hides_export && self.scope().dialect().may_be_zsh()) {
                self.may_lose_environment();
            }
            self.state.set(Variable { exported, read_only, ..variable }, self.arena);
            self.spend(1 + self.state.variables.len() / 8, arg.span);
        }
        Some(self.ended(Stream::EMPTY))
    }

    pub(super) fn unset(&mut self, _: Arg<'a>, args: &'a [Arg<'a>]) -> Option<Outcome<'a>> {
        let options = Options::parse(args, "")?;
        // With any other option it fails, or does not touch a plain variable.
        if options.letters.iter().any(|(letter, _)| !"fv".contains(*letter)) {
            return None;
        }
        for arg in options.rest {
            let functions = self.state.functions.iter().map(|function| Function {
                certain: function.certain && arg.text.known().is_some_and(|name| name != function.name),
                ..*function
            });
            self.state.functions = self.list(functions).into_bump_slice();
            // Unsetting a local can uncover the variable behind it.
            let held =
                if self.scope().is_in_function() { Held::Unknown } else { Held::OneOf(&[Partial::EMPTY]) };
            if options.has("f") || arg.text == "IFS" {
            } else if let Some(name) = variable_name(arg.text)
                && !self.in_table("STEERING_VARIABLES", arg.text).is_possible()
            {
                self.store(Variable { held, exported: false, ..self.state.variable(name) }, arg.span);
            } else {
                self.assign_named(arg.text, held, arg.span);
            }
        }
        Some(self.ended(Stream::EMPTY))
    }

    /// After `set -a`, programs see every variable that is assigned, also those of a file that is sourced.
    fn set_export_all(&mut self, option: &Arg<'a>) {
        if option.text.surely_starts_with('-') {
            self.deferred.export_all();
            self.record(Finding::new(EffectKind::Env, option.span).on(Target::Name(Partial::UNKNOWN)));
        }
    }

    pub(super) fn set(&mut self, builtin: Arg<'a>, mut args: &'a [Arg<'a>]) -> Option<Outcome<'a>> {
        if args.iter().all(|arg| arg.optional) {
            self.record(Finding::new(EffectKind::Reveal, builtin.span));
        }
        // After `-e` or `-u`, any later command may end a subshell.
        if args.first().is_some_and(|first| first.text.surely_starts_with('-') && first.text != "--") {
            self.may_abandon();
        }
        let (mut assigns, mut may_keep) = (false, false);
        while let [first, rest @ ..] = args {
            let Some(letters) = first.text.strip_prefix(['-', '+']) else {
                assigns = true;
                may_keep = args.iter().all(|arg| arg.optional);
                // A number may be negative, and zsh has options that are digits.
                let may_be_option = |arg: &Arg<'_>| {
                    arg.text.may_hide_option() || arg.text.surely_starts_with(['-', '+', NUMBER])
                };
                let may_be_first = args.iter().take_while(|arg| arg.optional).count() + 1;
                if args.iter().take(may_be_first).any(may_be_option) {
                    return None;
                }
                break;
            };
            args = rest;
            if first.text.is_one_of(&["--", "-"]) {
                assigns = first.text == "--" || !rest.is_empty();
                may_keep = first.text == "-" && rest.iter().all(|arg| arg.optional);
                break;
            }
            let Some(letters) = letters.known() else {
                self.opaque(first.span, "changes how bash reads what follows");
                continue;
            };
            for letter in letters.chars() {
                let is_plain = match (letter, args) {
                    ('a', _) => {
                        self.set_export_all(first);
                        true
                    }
                    ('o', [option, rest @ ..]) if option.text == "allexport" => {
                        args = rest;
                        self.set_export_all(first);
                        true
                    }
                    ('o', [option, rest @ ..]) => {
                        args = rest;
                        option.text.is_one_of(&PLAIN_OPTIONS)
                    }
                    _ => letter == 'o' || PLAIN_LETTERS.contains(letter),
                };
                if !is_plain {
                    self.opaque(first.span, "changes how bash reads what follows");
                }
            }
        }
        if assigns {
            let old = if may_keep { self.held("@") } else { Held::Array(args) };
            let held = old.join(Held::Array(args), self.arena);
            self.state.set(Variable { held, ..Variable::inherited("@") }, self.arena);
        }
        Some(self.ended(if args.is_empty() && !assigns { Stream::Unknown } else { Stream::EMPTY }))
    }

    pub(super) fn shift(&mut self, _: Arg<'a>, args: &'a [Arg<'a>]) -> Option<Outcome<'a>> {
        let count =
            args.first().map_or(Some(1), |count| count.exact()?.parse().ok()).filter(|_| args.len() < 2);
        let held = match (self.held("@"), count) {
            (Held::Array(items), Some(count))
                if items.iter().take(count).all(|item| !item.many && !item.optional) =>
            {
                Held::Array(items.get(count..).unwrap_or(items))
            }
            (held @ Held::Array(_), _) => held.join(Held::Array(&[]), self.arena),
            _ => Held::Unknown,
        };
        self.state.set(Variable { held, ..Variable::inherited("@") }, self.arena);
        Some(self.ended(Stream::EMPTY))
    }

    pub(super) fn evaluate_each(&mut self, _: Arg<'a>, args: &'a [Arg<'a>]) -> Option<Outcome<'a>> {
        args.iter().for_each(|arg| self.evaluate(arg.text, arg.span));
        Some(self.ended(Stream::EMPTY))
    }

    /// `shopt`, `alias` and `hash`, which only list unless they are told to set something.
    pub(super) fn reconfigure(&mut self, builtin: Arg<'a>, args: &'a [Arg<'a>]) -> Option<Outcome<'a>> {
        let options = Options::parse(args, "")?;
        let sets = match builtin.text.known().unwrap_or_default() {
            "shopt" => options.has("su") && !options.rest.is_empty(),
            "hash" => options.has("p"),
            _ => false,
        };
        if let Some(arg) =
            options.rest.iter().find(|arg| sets || arg.text.surely_contains('=') || !arg.text.is_known())
        {
            self.opaque(builtin.span.to(arg.span), "changes how bash reads what follows");
        }
        Some(self.ended(Stream::Unknown))
    }
}
