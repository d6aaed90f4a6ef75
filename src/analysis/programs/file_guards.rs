//! Guards that ask about files, such as the settings that a program obeys.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::ControlFlow;

use super::clauses::Invocation;
use super::values::ClauseValue;
use crate::analysis::{Analyzer, CallIndex, List, Target};
use crate::automaton::{Clause, Condition, Guard, Scope, Source, Step, Value};
use crate::model::{EffectKind, Partial, Truth, encoding, search, wildcard};
use crate::paths::{Disk, Extent, FileKind, Place, Reach, Watcher, glob, lexical, survey};

/// Whether a clause applies, and the file that makes it so.
pub struct Applies<'a> {
    pub truth: Truth,
    pub file: Option<Partial<'a>>,
}

#[derive(Clone, Copy)]
enum Question<'q> {
    Exists,
    /// Whether a line matches one of these patterns.
    Holds(&'q LinePatterns<'q>),
}

/// Most of the files do not exist, so the patterns are brought into form only once there is text to compare.
struct LinePatterns<'q> {
    written: &'q [&'q str],
    squeezed: OnceCell<Vec<String>>,
}

impl<'q> LinePatterns<'q> {
    fn new(written: &'q [&'q str]) -> Self {
        Self { written, squeezed: OnceCell::new() }
    }

    fn get(&self) -> &[String] {
        self.squeezed
            .get_or_init(|| self.written.iter().map(|text| line_pattern(Partial::new(text))).collect())
    }
}

impl Question<'_> {
    /// The answer for the file at `path` as it is on disk now.
    fn ask(self, path: Partial<'_>, disk: &Disk<'_>) -> Truth {
        let Some(known) = path.known() else {
            let mut matches = Matches { question: self, disk, name: path.basename(), passes: false };
            survey(Place { path, reach: Reach::Itself }, false, disk, &mut matches);
            return Truth::Maybe.and(matches.passes.into());
        };
        let answer = match self {
            Self::Exists if known.ends_with('/') => {
                disk.resolve(known).map(|real| (real.kind == Some(FileKind::Folder)).into())
            }
            Self::Exists => disk.resolve(known).map(|real| real.kind.is_some().into()),
            Self::Holds(patterns) => disk
                .read_text(known)
                .map(|text| text.map_or(Truth::No, |text| has_line(&text, patterns.get()))),
        };
        answer.unwrap_or(Truth::Maybe)
    }
}

impl<'a> Analyzer<'a> {
    /// Weighs the clause's guards. The disk is asked only where the call's words leave that open.
    pub fn applies(&mut self, call: &Invocation<'a>, clause: &'a Clause, scope: Scope) -> Applies<'a> {
        let mut applies = Applies { truth: call.reading.holds(&clause.guards, scope), file: None };
        if applies.truth == Truth::No || !clause.depends_on_files() {
            return applies;
        }
        applies.truth = Truth::yes_or_maybe(scope.certain);
        for guard in &clause.guards {
            let passes = guard.passes(|condition, every| {
                let (truth, file) = match condition {
                    Condition::Exists(files) => self.any_file(call, guard, files, scope, Question::Exists),
                    Condition::Holds { files, patterns } => {
                        let patterns = LinePatterns::new(self.line_patterns(call, patterns, scope));
                        self.any_file(call, guard, files, scope, Question::Holds(&patterns))
                    }
                    Condition::Shows { texts, patterns } => (self.shows(call, texts, patterns, scope), None),
                    _ => (call.reading.condition(condition, every, scope), None),
                };
                if !guard.unless {
                    applies.file = applies.file.or(file);
                }
                truth
            });
            applies.truth = applies.truth.and(passes);
            if applies.truth == Truth::No {
                break;
            }
        }
        applies
    }

    /// The patterns after `holds`. A spec's plain text is one as it stands.
    fn line_patterns(&mut self, call: &Invocation<'a>, patterns: &'a Value, scope: Scope) -> &'a [&'a str] {
        let is_plain = |text: &String| text.is_ascii() && !text.starts_with('~') && !text.contains('<');
        let texts = match &patterns.source {
            Source::Text(texts) if patterns.steps.is_empty() && texts.iter().all(is_plain) => {
                self.list(texts.iter().map(String::as_str))
            }
            _ => {
                let values = self.values(call.reading, patterns, scope);
                self.list(values.iter().map(|value| value.arg.text.encoded()))
            }
        };
        texts.into_bump_slice()
    }

    /// Whether the known part of a text, or of one of its lines, matches a pattern.
    fn shows(&mut self, call: &Invocation<'a>, texts: &'a Value, patterns: &'a Value, scope: Scope) -> Truth {
        let patterns = self.values(call.reading, patterns, scope);
        let patterns: Vec<_> = patterns.iter().map(|value| line_pattern(value.arg.text)).collect();
        Truth::any(self.values(call.reading, texts, scope).iter().map(|value| {
            if !self.spend(value.arg.text.len() / 4, call.effect.span) {
                return Truth::Maybe;
            }
            let text = value.arg.text.display();
            let pieces = text.lines().chain([&*text]);
            Truth::any(pieces.map(|piece| wildcard::compare_any(&patterns, &squeezed(piece))))
        }))
    }

    /// Whether the answer is yes for one of the files, and the file that comes nearest.
    fn any_file(
        &mut self,
        call: &Invocation<'a>,
        guard: &Guard,
        files: &'a Value,
        scope: Scope,
        question: Question<'_>,
    ) -> (Truth, Option<Partial<'a>>) {
        let mut best = (Truth::No, None);
        let asks_nothing = matches!(question, Question::Holds(patterns) if patterns.written.is_empty());
        if asks_nothing || self.cannot_be_there(call, files) {
            return best;
        }
        for value in self.values(call.reading, files, scope) {
            // The value is one of these paths, so only an answer for all of them is certain.
            let mut for_all = value.certain;
            for path in self.absolute(value.arg.text) {
                if !self.spend(1 + self.recorder.findings().len() / 64, call.effect.span) {
                    return (Truth::Maybe, None);
                }
                self.note_look(path, call.effect.call);
                let on_disk = question.ask(path, self.setting.disk);
                let is_stale = |kind| self.may_have_changed(path, kind, call.effect.call);
                let truth = match (on_disk, question) {
                    (Truth::No, _) | (Truth::Yes, Question::Holds(_)) if is_stale(EffectKind::Write) => {
                        Truth::Maybe
                    }
                    (Truth::Yes, _) if is_stale(EffectKind::Delete) => Truth::Maybe,
                    _ => on_disk,
                };
                // Each `cd` may fail, so `certainly` would otherwise never hold after one.
                let is_written = value.certain && value.arg.text.is_known();
                if guard.needs_certainty() && is_written && truth.is_certain() {
                    return (Truth::Yes, Some(path));
                }
                for_all &= truth.is_certain();
                if truth.is_certain() || (truth.is_possible() && best.1.is_none()) {
                    best = (Truth::Maybe, Some(path));
                }
            }
            if for_all {
                return (Truth::Yes, best.1);
            }
        }
        best
    }

    /// Whether the files are absent without a look at each. Where there is no file system, one that a spec names
    /// in a known folder is there only if the line writes it.
    fn cannot_be_there(&mut self, call: &Invocation<'a>, files: &'a Value) -> bool {
        let is_ordinary = |folder: &Partial<'_>| {
            folder.known().is_some_and(|it| {
                lexical::is_normal(it) && !it.starts_with("/proc") && !it.starts_with("/dev")
            })
        };
        if self.setting.disk.is_present() || !self.state.folders.iter().all(is_ordinary) {
            return false;
        }
        let is_near = |step: &Step| matches!(step, Step::Near(starts) if plain_names(starts).is_some());
        let Some(names) = plain_names(&files.source).filter(|_| files.steps.iter().all(is_near)) else {
            return false;
        };
        let own = call.effect.call;
        self.spend(names.len() * (self.recorder.findings().len() / 64), call.effect.span)
            && names.iter().map(Partial::from).all(|name| {
                self.note_look(name, own);
                !self.may_have_changed(name, EffectKind::Write, own)
            })
    }

    /// Where the line has had this effect so far, apart from the call `own`.
    fn changes(&self, kind: EffectKind, own: Option<CallIndex>) -> impl Iterator<Item = Place<'a>> {
        let others =
            self.recorder.findings().iter().filter(move |finding| own.is_none() || finding.call != own);
        let earlier = others.filter_map(move |finding| match finding.target {
            Target::Place(place) if finding.kind == kind => Some(place),
            _ => None,
        });
        earlier.chain(self.races.foreseen(kind))
    }

    pub(super) fn may_have_changed(
        &self,
        path: Partial<'_>,
        kind: EffectKind,
        own: Option<CallIndex>,
    ) -> bool {
        self.changes(kind, own).any(|place| may_change(place, path))
    }

    /// Whether the line may have written or deleted a file of this name.
    pub fn may_have_changed_name(&self, name: &str) -> bool {
        let mut changes = self.changes(EffectKind::Write, None).chain(self.changes(EffectKind::Delete, None));
        changes.any(|place| may_be_named(place.path, name.into()))
    }

    /// The step `near`: each name in the working directory, in these folders, and in every folder above one.
    ///
    /// The home folder and those above it are left out, as the settings there are the user's own.
    pub fn near(
        &mut self,
        names: &[ClauseValue<'a>],
        starts: &[ClauseValue<'a>],
    ) -> List<'a, ClauseValue<'a>> {
        let mut folders = List::with_capacity_in(4, self.arena);
        for start in starts.iter().map(|start| start.arg.text).chain([".".into()]) {
            for path in self.absolute(start) {
                self.add_folders_around(path, &mut folders);
            }
        }
        let mut paths = List::with_capacity_in(names.len() * folders.len(), self.arena);
        for name in names {
            for folder in &folders {
                let text = self.concat(&[*folder, "/".into(), name.arg.text]);
                paths.push(ClauseValue { arg: name.arg.with_text(text), ..*name });
            }
        }
        paths
    }

    fn add_folders_around(&self, path: Partial<'a>, folders: &mut List<'a, Partial<'a>>) {
        let path = path.loosened(self.arena);
        let real = match self.resolve(path) {
            Some(real) => Partial::new_in(&real.path, self.arena),
            None if !path.is_known() && !path.has_any() && !path.surely_climbs() => {
                path.normalized(self.arena)
            }
            _ => return folders.push(Partial::UNKNOWN),
        };
        let is_users = |folder: &&str| lexical::within(self.setting.home, folder).is_some();
        for folder in
            lexical::ancestors(real.encoded()).take_while(|folder| !is_users(folder)).map(Partial::new)
        {
            if !folders.contains(&folder) {
                folders.push(folder);
            }
        }
    }
}

/// The source's texts, if each is a relative path that stands for nothing else.
fn plain_names(source: &Source) -> Option<&[String]> {
    let is_plain = |text: &String| {
        text.is_ascii()
            && !text.starts_with(['/', '~'])
            && !search::has_any_of(text, *b"<*")
            && !lexical::climbs(text)
    };
    match source {
        Source::Text(texts) if texts.iter().all(is_plain) => Some(texts),
        _ => None,
    }
}

/// Tests each file that a partly known path may be.
struct Matches<'t> {
    question: Question<'t>,
    disk: &'t Disk<'t>,
    /// The path's last name.
    name: Partial<'t>,
    passes: bool,
}

impl Watcher for Matches<'_> {
    fn see(&mut self, path: &str, extent: Extent) -> ControlFlow<()> {
        let path = Partial::new(path);
        self.passes |= match extent {
            Extent::Beneath(_) => true,
            // The survey also shows the folder in which the first hole lies.
            Extent::Certain
                if !glob::compare(self.name.encoded(), path.basename().encoded(), false).is_possible() =>
            {
                false
            }
            Extent::Certain | Extent::Possible => {
                !path.is_known() || self.question.ask(path, self.disk).is_possible()
            }
        };
        if self.passes { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn cares_beneath(&mut self, _: &str) -> bool {
        true
    }
}

/// Whether a write or deletion at `place` may be one of `file`. A relative `file` may lie in any folder.
pub fn may_change(place: Place<'_>, file: Partial<'_>) -> bool {
    let changed = || lexical::normalize(place.path.encoded());
    let is_deep = !matches!(place.reach, Reach::Itself | Reach::Names);
    let is_above = is_deep
        && (!file.surely_starts_with('/') || file.is_surely_within(Partial::from(&changed()).known_prefix()));
    // By its name alone, as a link may give the file another folder.
    is_above || may_be_named(place.path, file.basename())
}

/// Whether the last name of `path` could be `name`.
fn may_be_named(path: Partial<'_>, name: Partial<'_>) -> bool {
    let last = path.basename();
    let is_plain = |text: Partial<'_>| text.encoded().is_ascii() && !text.surely_contains('*');
    if is_plain(name) && is_plain(last) {
        return name.encoded().eq_ignore_ascii_case(last.encoded());
    }
    last.has_any() || wildcard::compare(&in_lower_case(name), &*in_lower_case(last)).is_possible()
}

fn in_lower_case(name: Partial<'_>) -> Cow<'_, str> {
    let name = name.encoded();
    if search::is_small_ascii(name) { name.into() } else { name.to_lowercase().into() }
}

fn line_pattern(text: Partial<'_>) -> String {
    squeezed(text.encoded()).replace(encoding::is_hole, "*")
}

/// Text as `holds` compares it: in lower case, and without blanks and quotes.
fn squeezed(text: &str) -> String {
    let is_kept = |c: &char| !c.is_whitespace() && !matches!(c, '"' | '\'' | '\u{feff}');
    text.chars().filter(is_kept).flat_map(char::to_lowercase).collect()
}

/// Whether a line of a settings file matches. An escape or another encoding could spell anything.
fn has_line(text: &str, patterns: &[String]) -> Truth {
    let has_escape = |line: &str| {
        line.as_bytes().windows(4).any(|window| {
            matches!(window, [b'\\', b'u' | b'x', first, second] if first.is_ascii_hexdigit() && second.is_ascii_hexdigit())
        })
    };
    let lines = text.split(['\n', '\r']).map(squeezed).filter(|line| !line.starts_with('#'));
    Truth::any(lines.map(|line| match wildcard::compare_any(patterns, &line) {
        Truth::No if line.contains('\0') || has_escape(&line) => Truth::Maybe,
        truth => truth,
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_compared_without_its_layout() {
        for (text, expected) in [
            ("[build]\r\n  \"Rustc-Wrapper\" = 'x'", Truth::Yes),
            ("\u{feff}build = { rustc-wrapper = \"x\" }", Truth::Yes),
            ("# rustc-wrapper = \"x\"\njobs = 2\n", Truth::No),
            ("\"rustc\\u002dwrapper\" = \"x\"", Truth::Maybe),
            ("r\0u\0s\0", Truth::Maybe),
        ] {
            assert_eq!(has_line(text, &["*rustc-wrapper=*".to_owned()]), expected, "{text}");
        }
    }
}
