//! `cd` and its kin.

use super::Options;
use crate::analysis::shell::flow::Outcome;
use crate::analysis::shell::state::{Held, Variable, join_folders};
use crate::analysis::shell::stream::Stream;
use crate::analysis::{Analyzer, Finding};
use crate::automaton::Arg;
use crate::model::{EffectKind, Partial};
use crate::paths::Reach;

impl<'a> Analyzer<'a> {
    pub(super) fn change_folder(&mut self, name: Arg<'a>, args: &'a [Arg<'a>]) -> Option<Outcome<'a>> {
        let before = self.state;
        // No option of these evaluates anything, so an unknown one only makes the folder unknown.
        let options = Options::parse(args, "");
        let (rest, logical) =
            options.as_ref().map_or((args, true), |options| (options.rest, !options.has("P")));
        let is_cd = name.text.is_one_of(&["cd", "chdir"]);
        let home = match self.held("HOME") {
            Held::OneOf([home]) if !home.is_empty() => *home,
            _ => Partial::UNKNOWN,
        };
        let mut folders: &[Partial<'a>] = &[];
        let earlier =
            if before.earlier_folders.is_empty() { &[Partial::UNKNOWN] } else { before.earlier_folders };
        let rotates = !is_cd
            && (rest.len() < args.len() || rest.first().is_none_or(|arg| arg.text.surely_starts_with('+')));
        let targets = rest.iter().take(2).map(|arg| (arg.text, arg.span));
        for (text, span) in
            targets.chain(Some((home, name.span)).filter(|_| is_cd && rest.iter().all(|arg| arg.optional)))
        {
            if text == "-" || rotates {
                folders = join_folders(folders, earlier, self.arena);
                continue;
            }
            self.touch(Finding::new(EffectKind::Read, span), text, Reach::Names);
            // zsh takes two words as a replacement in the current path.
            let text = if rest.len() > 1 || (options.is_none() && !text.starts_with_hole()) {
                Partial::UNKNOWN
            } else {
                text
            };
            folders = join_folders(
                folders,
                self.folders_at(if text.is_empty() { ".".into() } else { text }, logical),
                self.arena,
            );
        }
        // zsh takes `+1` and `-1` for entries of the stack, an option that it lacks for a folder, and
        // `pushd` alone for `cd`.
        let is_odd = |arg: &Arg<'_>| {
            arg.text.surely_starts_with(['+', '-']) && !arg.text.is_one_of(&["-", "--", "-L", "-P"])
        };
        let pushes = name.text == "pushd" && (rest.is_empty() || rest.len() < args.len());
        if self.scope().dialect().may_be_zsh() && (pushes || (is_cd && args.iter().any(is_odd))) {
            folders = join_folders(folders, &[Partial::UNKNOWN], self.arena);
        }
        if rotates {
            folders = join_folders(
                join_folders(folders, earlier, self.arena),
                if args.is_empty() { &[] } else { before.folders },
                self.arena,
            );
        }
        // A missing `earlier` folder stays unknown only until the line itself has moved.
        self.state.earlier_folders = join_folders(before.earlier_folders, before.folders, self.arena);
        if rotates {
            self.state.earlier_folders = join_folders(self.state.earlier_folders, folders, self.arena);
        }
        self.state.folders = folders;
        if before.variable("PWD").held != Held::Inherited {
            self.state.set(Variable::inherited("PWD"), self.arena);
        }
        let output =
            if is_cd && rest.iter().all(|arg| arg.text != "-") { Stream::EMPTY } else { Stream::Unknown };
        Some(Outcome { success: Some(self.state), failure: Some(before), output })
    }

    pub(super) fn print_folder(&mut self, _: Arg<'a>, args: &'a [Arg<'a>]) -> Option<Outcome<'a>> {
        if args.iter().any(|arg| !arg.text.is_one_of(&["-L", "-P"])) {
            return Some(self.ended(Stream::Unknown));
        }
        let mut folder = self.choose("PWD", self.state.folders);
        // The physical path names the same files, until something is cut off it.
        if args.iter().any(|arg| arg.text != "-L") && folder.is_known() {
            folder = self.real_path(folder);
        }
        Some(self.ended(Stream::Text(self.concat(&[folder, "\n".into()]))))
    }
}
