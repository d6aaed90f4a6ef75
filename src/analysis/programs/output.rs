//! What a call prints, by its spec's `prints` clauses.

use super::clauses::Invocation;
use super::values::RANDOM;
use crate::analysis::Analyzer;
use crate::analysis::shell::stream::Stream;
use crate::automaton::{Action, Output, Scope, Step, Value};
use crate::model::encoding::holes;
use crate::model::{Partial, Truth};
use crate::paths::lexical;

/// A line as `grep -n` prints it.
const NUMBERED_LINE: Partial<'_> = Partial::new(holes!(NUMBER, ":", ANY));

impl<'a> Analyzer<'a> {
    /// `wrapped` is what the commands that the call runs print.
    pub fn printed(&mut self, call: &mut Invocation<'a>, wrapped: Option<Stream<'a>>) -> Stream<'a> {
        let reading = call.reading;
        let declared = reading.clauses().find_map(|(clause, scope)| match &clause.action {
            Action::Prints { output, value } => {
                Some((reading.holds(&clause.guards, scope), *output, value.as_ref(), scope))
                    .filter(|found| found.0.is_possible())
            }
            _ => None,
        });
        let own = match declared {
            Some((Truth::Yes, output, value, scope)) => self.output(call, output, value, scope),
            None => return wrapped.unwrap_or(Stream::Unknown),
            Some(_) => Stream::Unknown,
        };
        wrapped.map_or(own, |wrapped| own.or(wrapped, self.arena))
    }

    fn output(
        &mut self,
        call: &mut Invocation<'a>,
        output: Output,
        value: Option<&'a Value>,
        scope: Scope,
    ) -> Stream<'a> {
        match output {
            Output::Number => return Stream::Lines(&[Partial::NUMBER]),
            Output::Hash => return Stream::Lines(&[Partial::HASH]),
            Output::Word => return Stream::Lines(&[Partial::WORD]),
            Output::Ref => return Stream::Lines(&[Partial::REF]),
            Output::Stdin => {
                return match self.state.stdin.loosened(self.arena) {
                    Stream::Lines(_) => self.input_lines().map_or(Stream::Unknown, Stream::Lines),
                    other => other,
                };
            }
            Output::Input if self.state.stdin == Stream::Inherited => return Stream::Unknown,
            Output::Input => return self.state.stdin,
            Output::Numbered => return Stream::Lines(&[NUMBERED_LINE]),
            Output::Digits => {
                let lines = self.state.stdin.lines(self.arena);
                let is_numbers = lines.is_some_and(|lines| {
                    lines.iter().all(|line| line.is_number() && !line.surely_contains('-'))
                });
                return if is_numbers { Stream::Lines(&[Partial::NUMBER]) } else { Stream::Unknown };
            }
            Output::Nothing => return Stream::EMPTY,
            Output::Unknown => return Stream::Unknown,
            Output::Workspace => {
                let folder = self.choose("PWD", self.state.folders);
                return self
                    .repository_root(folder)
                    .map_or(Stream::Unknown, |root| Stream::Text(self.concat(&[root, "\n".into()])));
            }
            _ => {}
        }
        let Some(values) = value
            .map(|value| self.values(call.reading, value, scope))
            .filter(|values| (1..=32).contains(&values.len()))
        else {
            return Stream::Unknown;
        };
        if output == Output::Before {
            return self.first_fields(
                values.first().and_then(|value| value.arg.exact()).filter(|_| values.len() == 1),
            );
        }
        let mut lines = self.list([]);
        for value in &values {
            let text = value.arg.text;
            match output {
                Output::Absolute => {
                    lines.extend(self.absolute(text).iter().map(|path| self.printed_real_path(*path)))
                }
                Output::Basename => {
                    lines.push(if text.has_any() { Partial::UNKNOWN } else { self.name_of(text) })
                }
                Output::Dirname => lines.push(self.folder_of(text)),
                // Many programs leave out the `./`, so a name may be taken for an option.
                Output::Tree if text == "." && self.setting.disk.is_present() && self.globs_may_dash() => {
                    return Stream::Unknown;
                }
                Output::Tree => lines.push(self.tree_word(call, text)),
                Output::Entries
                    if self.matches_of(text).is_some_and(|all| {
                        all.iter().all(|name| self.is_file(*name) || self.is_absent_glob(*name))
                    }) || self.is_file(text) =>
                {
                    lines.push(text);
                }
                Output::Entries => {
                    self.note_names(self.concat(&[text, "/".into(), Partial::NAME]));
                    lines.extend([Partial::NAME, text].into_iter().take(if text == "." { 1 } else { 2 }))
                }
                _ => lines.push(text),
            }
        }
        let is_one = values.iter().all(|value| value.certain && !value.arg.many)
            && !matches!(output, Output::Tree | Output::Entries);
        let makes_name = || {
            let mut steps = value.into_iter().flat_map(|value| &value.steps);
            steps.any(|step| matches!(step, Step::As(frame) if frame.ends_with(RANDOM)))
        };
        // A filter such as `grep -l` may leave a path out, and `realpath` fails beneath a missing folder.
        let is_printed = values.iter().all(|value| match output {
            // A program is taken not to fail to make a new name in a folder that is there.
            Output::Path if !value.is_literal && makes_name() => self.is_present(value.arg.text.dirname()),
            Output::Path => value.is_literal,
            Output::Absolute => {
                let folder = value.arg.text.dirname();
                !value.arg.text.is_empty() && self.is_present(folder) && !self.is_file(folder)
            }
            _ => true,
        });
        match lines.as_slice() {
            [only] if is_one && is_printed => Stream::Text(self.concat(&[*only, "\n".into()])),
            _ if lines.iter().any(|line| line.has_any() || line.surely_contains('\n')) => Stream::Unknown,
            _ => Stream::Lines(lines.into_bump_slice()),
        }
    }

    /// Whether this is the glob itself, which [`Self::matches_of`] gives when nothing matches.
    fn is_absent_glob(&self, name: Partial<'_>) -> bool {
        !name.is_known() && !self.disk_changes.before_call().written
    }

    /// Each line of the input up to `separator`, where that is certainly a number.
    fn first_fields(&self, separator: Option<&str>) -> Stream<'a> {
        let starts_with_number = |line: &Partial<'_>| {
            separator
                .and_then(|separator| line.split_once(separator))
                .is_some_and(|(field, _)| field == Partial::NUMBER)
        };
        let is_numbers =
            self.state.stdin.lines(self.arena).is_some_and(|lines| lines.iter().all(starts_with_number));
        if is_numbers { Stream::Lines(&[Partial::NUMBER]) } else { Stream::Unknown }
    }

    /// What `realpath` prints.
    fn printed_real_path(&self, path: Partial<'a>) -> Partial<'a> {
        if self.disk_changes.has_stale_paths() { Partial::UNKNOWN } else { self.real_path(path) }
    }

    fn folder_of(&self, text: Partial<'a>) -> Partial<'a> {
        let loose = text.loosened(self.arena);
        match loose.basename() {
            name if name.has_any() => Partial::UNKNOWN,
            name if name.has_subpath() => self.concat(&[loose.dirname(), "/".into(), Partial::DEEP]),
            _ => loose.dirname(),
        }
    }

    /// The nearest folder around `folder` that holds a `.git`; `None` if there is none.
    pub fn repository_root(&self, folder: Partial<'a>) -> Option<Partial<'a>> {
        let disk = self.setting.disk;
        if !disk.is_present() {
            return folder.is_surely_within(self.setting.workspace).then_some(self.setting.workspace.into());
        }
        let Some(real) = self.resolve(folder) else {
            return Some(Partial::UNKNOWN);
        };
        let mut root = real.path;
        while !root.is_empty() {
            match disk.kind(&lexical::join(&root, ".git")) {
                Ok(Some(_)) => return Some(Partial::new_in(&root, self.arena)),
                Ok(None) => lexical::pop(&mut root),
                Err(_) => return Some(Partial::UNKNOWN),
            }
        }
        None
    }
}
