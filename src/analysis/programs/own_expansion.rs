//! What a program makes of a path by itself, after the shell is done with it.

use smallvec::SmallVec;

use super::values::ClauseValue;
use crate::analysis::shell::state::Held;
use crate::analysis::shell::variables::variable_name;
use crate::analysis::{Analyzer, List};
use crate::automaton::{Action, Expansion, Reading};
use crate::model::{Partial, encoding};
use crate::paths::{glob, lexical};

impl<'a> Analyzer<'a> {
    /// The values, and each other path that the program may take one for.
    pub fn with_own_expansions(
        &mut self,
        reading: &Reading<'a>,
        mut values: List<'a, ClauseValue<'a>>,
    ) -> List<'a, ClauseValue<'a>> {
        if reading.input.is_some() {
            for value in values.clone().iter().filter(|value| !value.is_literal) {
                let paths = self.tidied_paths(value.arg.text);
                values.extend(
                    paths.iter().map(|path| ClauseValue { arg: value.arg.with_text(*path), ..*value }),
                );
            }
        }
        for index in 0..values.len() {
            let Some(value) = values.get(index).copied().filter(|value| !value.is_literal) else { continue };
            let paths = self.own_expansions(reading, value.arg.text);
            values.extend(paths.iter().map(|path| ClauseValue { arg: value.arg.with_text(*path), ..value }));
        }
        values
    }

    /// The paths that the program may take `text` for, besides the text as it stands.
    ///
    /// Most languages have a call that expands `~` and variables, so every program is taken to use it
    /// unless its spec says otherwise.
    fn own_expansions(&mut self, reading: &Reading<'a>, text: Partial<'a>) -> SmallVec<[Partial<'a>; 2]> {
        let mut paths = SmallVec::new();
        if !text.surely_starts_with('~') && !text.surely_contains(['$', '*', '?', '[', '{']) {
            return paths;
        }
        let expands = |wanted| {
            reading.clauses().any(|(clause, scope)| {
                let holds = || reading.holds(&clause.guards, scope);
                matches!(clause.action, Action::Expands(expansion) if expansion == wanted)
                    && if wanted == Expansion::Nothing { holds().is_certain() } else { holds().is_possible() }
            })
        };
        let (variables, globs) = (expands(Expansion::Variables), expands(Expansion::Globs));
        if expands(Expansion::Nothing) && !variables && !globs {
            return paths;
        }
        let with_variables = self.with_variables(text, variables);
        let expanded = self.with_home(with_variables);
        if expanded != text {
            paths.push(expanded);
        }
        if globs && expanded.surely_contains(['*', '?', '[', '{']) {
            for glob in self.own_globs(expanded) {
                self.note_names(glob);
                paths.push(glob);
            }
        }
        paths
    }

    fn with_home(&mut self, text: Partial<'a>) -> Partial<'a> {
        let Some(rest) = text.strip_prefix('~') else { return text };
        let user = rest.split_once('/').map_or(rest, |(user, _)| user);
        match self.held("HOME") {
            Held::OneOf(homes) if user.is_empty() => {
                let home = self.choose("HOME", homes);
                self.keep(lexical::expand_home(text.encoded(), home.encoded()))
            }
            // A name such as `~lock.txt` is a file's.
            _ if user == rest && !user.is_empty() => text,
            _ => Partial::UNKNOWN,
        }
    }

    /// With `all`, a variable whose value is not known is expanded too. Otherwise its `$` is part of a name.
    fn with_variables(&mut self, text: Partial<'a>, all: bool) -> Partial<'a> {
        let mut after_dollars = text.split('$');
        let mut pieces = self.list(after_dollars.next());
        for piece in after_dollars {
            let start = piece.known_prefix();
            let bare =
                start.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default();
            let braced = piece.strip_prefix('{').and_then(|rest| rest.split_once('}'));
            let (name, rest) = braced.unwrap_or((bare.into(), piece.strip_prefix(bare).unwrap_or(piece)));
            match variable_name(name).map(|name| (name, self.held(name))) {
                Some((name, Held::OneOf(values))) => pieces.extend([self.choose(name, values), rest]),
                _ if all && !name.is_empty() => pieces.extend([Partial::UNKNOWN, rest]),
                _ => pieces.extend(["$".into(), piece]),
            }
        }
        self.concat(&pieces)
    }

    /// Programs differ from the shell: their `*` may match a leading dot, and `**` or braces may span folders.
    #[cold]
    fn own_globs(&self, text: Partial<'a>) -> SmallVec<[Partial<'a>; 2]> {
        let text = text.encoded();
        let spans_folders = [text.find("**"), text.find('{')].into_iter().flatten().min();
        if let Some(at) = spans_folders {
            let before = text.get(..at).unwrap_or_default();
            let plain = before.split(['*', '?', '[']).next().unwrap_or_default();
            let folder = plain.rfind('/').and_then(|slash| plain.get(..=slash)).unwrap_or("./");
            let ending = text.rsplit(['*', '?', ']', '}', '/']).next().unwrap_or_default();
            let leaves = text.contains("..") || text.contains("{/") || text.contains(",/");
            return SmallVec::from_slice(&[if leaves {
                Partial::UNKNOWN
            } else {
                self.concat(&[folder.into(), Partial::DEEP, ending.into()])
            }]);
        }
        let plain = self.keep(glob::parse(text));
        let (folder, name) = plain.split_name();
        let mut paths = SmallVec::from_slice(&[plain]);
        if let Some(rest) = name.strip_prefix(encoding::STAR) {
            // The class keeps `..` out.
            let hidden = self.keep(glob::parse(".[!.]*"));
            paths.push(self.concat(&[folder, hidden, rest]));
            if !rest.known_prefix().is_empty() {
                paths.push(self.concat(&[
                    folder,
                    if rest.surely_starts_with('.') { Partial::EMPTY } else { ".".into() },
                    rest,
                ]));
            }
        } else if let Some(rest) = name.strip_prefix(encoding::ONE) {
            paths.push(self.concat(&[folder, ".".into(), rest]));
        }
        paths
    }
}
