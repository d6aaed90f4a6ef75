//! Names that hold a mark at which a program takes its word apart. A file may be called `@.env` or `HEAD:.env`.

use std::ops::ControlFlow;

use crate::analysis::{Analyzer, List};
use crate::automaton::{Arg, Reading};
use crate::model::encoding::{DEEP, REF};
use crate::model::{EffectKind, Partial, wildcard};
use crate::paths::{Extent, Place, Reach, Watcher, lexical, survey};

/// What options start with, besides a dash or a letter.
const OPTION_MARKS: [char; 6] = ['+', '@', '!', '(', ')', ','];

impl<'a> Analyzer<'a> {
    /// Whether a name that a hole in the word stands for may hold `mark`. With `is_first`, the mark counts only at
    /// the start of the word.
    pub fn may_hide_mark(&mut self, Arg { text, span, .. }: Arg<'a>, mark: char, is_first: bool) -> bool {
        if text.is_known() || (is_first && !text.known_prefix().is_empty()) {
            return false;
        }
        // git refuses a colon in the name of a branch.
        if text.surely_contains(DEEP) || (text.surely_contains(REF) && mark != ':') {
            return true;
        }
        if !text.has_file_names() && !text.has_tree() {
            return false;
        }
        let work = self.recorder.findings().len() / 64 + self.globs.sources_of(text).len();
        if !self.spend(work, span) {
            return true;
        }
        let is_first =
            is_first && (text.has_tree() || (text.starts_with_glob() && !self.globs.may_be_cut(text)));
        let before = if is_first { "" } else { "*" };
        let name = bumpalo::format!(in self.arena, "{}{}*", before, mark).into_bump_str();
        self.note_look(name.into(), None);
        // What may bring a name with a dash may bring any other.
        self.disk_changes.may_have_dash()
            || self.may_have_changed_name(name)
            || (self.setting.disk.is_present() && self.may_yield_name(text, name))
    }

    /// The call's words with an unknown one for each operand that may be an option without a dash, if there is any.
    /// To `find`, a file called `!` is an operator.
    pub fn with_hidden_options(&mut self, args: &[Arg<'a>], reading: &Reading<'a>) -> Option<&'a [Arg<'a>]> {
        if reading.frames.iter().all(|frame| frame.state.has_only_dashed_options()) {
            return None;
        }
        let mut changed = None;
        for (word, position) in
            reading.operands.iter().filter(|(word, _)| word.text.has_file_names() || word.text.has_tree())
        {
            // It is in doubt already.
            if word.text.has_any() {
                continue;
            }
            let is_an_initial =
                |mark: &char| reading.visible().any(|frame| frame.state.may_have_option_from(*mark));
            let mut marks = OPTION_MARKS.into_iter().filter(is_an_initial);
            if marks.any(|mark| self.may_hide_mark(*word, mark, true)) {
                let words = changed.get_or_insert_with(|| self.list(args.iter().copied()));
                if let Some(arg) = words.get_mut(*position) {
                    *arg = Arg::anything(arg.span);
                }
            }
        }
        changed.map(List::into_bump_slice)
    }

    /// Whether the tree in `text`, or else the glob that it comes from, may yield a name that matches `wanted`.
    fn may_yield_name(&self, text: Partial<'a>, wanted: &str) -> bool {
        if text.has_tree() {
            let (root, reach) = self.found_set(EffectKind::Read, text, Reach::Itself);
            return self.absolute(root).into_iter().any(|path| {
                let mut search = NameSearch { root: path.known_prefix(), wanted, is_found: false };
                survey(Place { path, reach }, false, self.setting.disk, &mut search);
                search.is_found
            });
        }
        let is_wanted = |name: &str| wildcard::matches(wanted, name);
        self.globs.sources_of(text).iter().any(|glob| self.may_match_name(*glob, &is_wanted))
    }
}

struct NameSearch<'s> {
    /// The names on the way there are no part of the word's holes.
    root: &'s str,
    wanted: &'s str,
    is_found: bool,
}

impl Watcher for NameSearch<'_> {
    fn see(&mut self, path: &str, extent: Extent) -> ControlFlow<()> {
        let mut names = lexical::names(lexical::within(path, self.root).unwrap_or(path));
        self.is_found |=
            matches!(extent, Extent::Beneath(_)) || names.any(|name| wildcard::matches(self.wanted, name));
        if self.is_found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn cares_beneath(&mut self, _: &str) -> bool {
        true
    }
}
