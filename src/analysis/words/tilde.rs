//! `~` at the start of a word, and after the `=` and each `:` of an assignment.

use smallvec::SmallVec;

use crate::analysis::Analyzer;
use crate::analysis::shell::state::Held;
use crate::analysis::shell::variables::is_name;
use crate::bash::Part;
use crate::model::{Partial, Span};

/// Pieces of a word, and whether globs in each are live.
type Pieces<'a> = SmallVec<[(Partial<'a>, bool); 2]>;

impl<'a> Analyzer<'a> {
    /// The bare text at `index` in a word, with its tildes expanded. With `is_value`, the word may be the
    /// right side of an assignment.
    pub fn tildes(&mut self, parts: &'a [Part<'a>], index: usize, is_value: bool, span: Span) -> Pieces<'a> {
        let mut pieces = Pieces::new();
        let Some(&Part::Bare(text)) = parts.get(index) else { return pieces };
        let mut done = 0;
        for at in memchr::memchr_iter(b'~', text.as_bytes()) {
            let (before, after) =
                (text.get(..at).unwrap_or_default(), text.get(at + 1..).unwrap_or_default());
            let is_first = index == 0 && at == 0;
            if !(is_first || before.ends_with([':', '=']))
                || at < done
                || !self.spend(1 + text.len() / 64, span)
            {
                continue;
            }
            let name = assigned_name(parts);
            let follows_name = index == 0 && name.is_some_and(|name| name.len() + 1 == at);
            let is_inner = follows_name || (before.ends_with(':') && (is_value || name.is_some()));
            let end = after.find(['/', ':']).or((index + 1 == parts.len()).then_some(after.len()));
            let Some(user) = end.and_then(|end| after.get(..end)).filter(|_| is_first || is_inner) else {
                continue;
            };
            // Whether these expand depends on the shell and on where the word stands.
            let is_disputed = is_inner || after.get(user.len()..).is_some_and(|rest| rest.starts_with(':'));
            if is_disputed && self.either_way("~") == Some(false) {
                continue;
            }
            pieces.extend([
                (before.get(done..).unwrap_or_default().into(), true),
                (self.tilde_folder(user), false),
            ]);
            done = at + 1 + user.len();
        }
        pieces.push((text.get(done..).unwrap_or_default().into(), true));
        pieces.retain(|(text, _)| !text.is_empty());
        pieces
    }

    fn tilde_folder(&mut self, user: &str) -> Partial<'a> {
        let name = match user {
            "" => "HOME",
            // dash leaves it as it is.
            "+" if self.scope().dialect().may_be_posix() => return Partial::UNKNOWN,
            // zsh takes the working directory itself, whatever was assigned.
            "+" if !self.scope().dialect().may_be_zsh()
                || self.state.variable("PWD").held == Held::Inherited =>
            {
                "PWD"
            }
            _ => return Partial::UNKNOWN,
        };
        match self.held(name) {
            // With `HOME` unset, bash asks the user database.
            Held::OneOf(values) if !values.contains(&Partial::EMPTY) => self.choose(name, values),
            _ => Partial::UNKNOWN,
        }
    }
}

/// What stands before the `=` of a word that looks like an assignment.
fn assigned_name<'a>(parts: &[Part<'a>]) -> Option<&'a str> {
    let Some(Part::Bare(start)) = parts.first() else { return None };
    let target = start.split_once('=')?.0;
    target.split(['[', '+']).next().is_some_and(is_name).then_some(target)
}
