//! How the line itself changes the disk. The disk says nothing about what will be beneath a path to which
//! the line copies, unpacks, links or moves something. Such a path is *stale*, and an effect there is on
//! an unknown path.

use bumpalo::Bump;

use crate::analysis::{Analyzer, CallIndex, Finding, List, Target};
use crate::model::{EffectKind, Partial};
use crate::paths::{Case, Links, Place, Reach, lexical, normal_form};

const MOST_STALE_PATHS: usize = 128;

struct StalePath<'a> {
    /// Normalised and in lower case.
    path: Partial<'a>,
    /// The path itself may lead elsewhere, not only what is beneath it.
    link: bool,
    /// The first finding that can come after it.
    from: usize,
    call: Option<CallIndex>,
}

/// How the line has made the disk's answers stale.
#[derive(Clone, Copy, Default)]
pub struct Changes {
    pub written: bool,
    pub removed: bool,
}

pub struct DiskChanges<'a> {
    stale_paths: List<'a, StalePath<'a>>,
    summary: Summary,
}

#[derive(Clone, Copy, Default)]
struct Summary {
    so_far: Changes,
    before_call: Changes,
    /// Something runs in the background, so the order of the line says nothing.
    is_unordered: bool,
    may_have_dash: bool,
}

/// The changes at some point of the line.
#[derive(Clone, Copy)]
pub struct Checkpoint {
    stale_paths: usize,
    summary: Summary,
}

impl<'a> DiskChanges<'a> {
    pub fn new(arena: &'a Bump) -> Self {
        Self { stale_paths: List::new_in(arena), summary: Summary::default() }
    }

    pub fn so_far(&self) -> Changes {
        self.summary.so_far
    }

    /// The changes when the call at hand began.
    pub fn before_call(&self) -> Changes {
        self.summary.before_call
    }

    /// Whether the line may have made a name that starts with a dash.
    pub fn may_have_dash(&self) -> bool {
        self.summary.may_have_dash
    }

    /// Whether something runs in the background.
    pub fn is_unordered(&self) -> bool {
        self.summary.is_unordered
    }

    pub fn has_stale_paths(&self) -> bool {
        !self.stale_paths.is_empty()
    }

    pub fn start_call(&mut self) {
        self.summary.before_call = self.summary.so_far;
    }

    pub fn note_background_job(&mut self) {
        self.summary.is_unordered = true;
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint { stale_paths: self.stale_paths.len(), summary: self.summary }
    }

    pub fn roll_back(&mut self, checkpoint: Checkpoint) {
        self.stale_paths.truncate(checkpoint.stale_paths);
        self.summary = checkpoint.summary;
    }

    fn note_change(&mut self, kind: EffectKind, place: Place<'_>) {
        let moves = matches!(place.reach, Reach::Tree(_));
        self.summary.so_far.removed |= kind == EffectKind::Delete || moves;
        if kind == EffectKind::Write {
            let name = place.path.basename();
            self.summary.so_far.written = true;
            self.summary.may_have_dash |= matches!(place.reach, Reach::Beneath | Reach::CopyOf(_))
                || name.surely_starts_with('-')
                || name.starts_with_any()
                || name.starts_with_name();
        }
    }
}

impl<'a> Analyzer<'a> {
    pub fn may_precede_earlier_commands(&self) -> bool {
        self.disk_changes.is_unordered() || self.scope().is_unordered()
    }

    /// Notes a write or a deletion.
    pub fn note_change(&mut self, effect: Finding<'a>, place: Place<'a>) {
        self.disk_changes.note_change(effect.kind, place);
        if !self.may_precede_earlier_commands() {
            return;
        }
        self.note_race(effect, place);
        // A glob that was taken to yield no option may come to match this name.
        let is_option = || place.path.basename().strip_prefix('-').is_some_and(|rest| !rest.is_empty());
        if effect.kind == EffectKind::Write && is_option() {
            self.mark_stale(effect, place.path, true);
        }
    }

    /// Notes that the effect puts something at `text` whose content is not on disk yet.
    #[cold]
    pub fn mark_stale(&mut self, effect: Finding<'a>, text: Partial<'a>, link: bool) {
        let from = if self.may_precede_earlier_commands() { 0 } else { self.recorder.findings().len() };
        let call = if self.scope().is_repeated() { None } else { effect.call };
        for path in self.absolute(text) {
            for path in self.spellings(path) {
                self.disk_changes.stale_paths.push(StalePath { path, link, from, call });
            }
        }
        if self.disk_changes.stale_paths.len() > 2 * MOST_STALE_PATHS {
            self.give_up(effect.span, "is past the limit of 128 copied, linked or moved trees");
        }
    }

    /// Whether another call than `own` puts something at, in or around the tree at `path`.
    pub fn meets_stale_path(&self, path: Partial<'a>, own: Option<CallIndex>) -> bool {
        let others =
            || self.disk_changes.stale_paths.iter().filter(|stale| stale.call.is_none() || stale.call != own);
        others().next().is_some()
            && self
                .spellings(path)
                .any(|path| others().any(|stale| meets(path, Reach::Beneath, stale) != Meeting::Apart))
    }

    /// The path as it is named and as it resolves.
    fn spellings(&self, path: Partial<'a>) -> impl Iterator<Item = Partial<'a>> + use<'a> {
        let fold =
            |path: &str| Partial::new_in(&normal_form(&lexical::normalize(path), Case::Folded), self.arena);
        let known = path
            .known()
            .unwrap_or_else(|| path.known_prefix().rsplit_once('/').map_or("", |(folder, _)| folder));
        let rest = path.strip_prefix(known).unwrap_or_default();
        let real = self.setting.disk.resolve(known).ok().map(|real| fold(&(real.path + rest.encoded())));
        let named = fold(path.encoded());
        [Some(named), real.filter(|real| *real != named)].into_iter().flatten()
    }

    pub fn doubt_stale_paths(&mut self) {
        if !self.disk_changes.has_stale_paths() {
            return;
        }
        for index in 0..self.recorder.findings().len() {
            let Some(finding @ Finding { target: Target::Place(place), .. }) =
                self.recorder.findings().get(index).copied()
            else {
                continue;
            };
            if !self.spend(self.disk_changes.stale_paths.len() / 16, finding.span) {
                return;
            }
            let stale_paths = || {
                self.disk_changes.stale_paths.iter().filter(|stale| {
                    index >= stale.from && (stale.call.is_none() || stale.call != finding.call)
                })
            };
            // `a/../b` passes through `a`.
            let text = place.path.encoded();
            let passed =
                text.match_indices("/..").take(8).filter_map(|(at, _)| text.get(..at)).map(Partial::new);
            let passes = passed
                .flat_map(|path| self.spellings(path))
                .any(|path| stale_paths().any(|stale| meets(path, Reach::Beneath, stale) == Meeting::Inside));
            let lands = |path| stale_paths().any(|stale| meets(path, place.reach, stale) != Meeting::Apart);
            if passes || self.spellings(place.path).any(lands) {
                let note = "lies beneath something that this line copies, unpacks, links or moves";
                self.recorder.add(
                    finding
                        .on(Target::Place(Place { path: Partial::UNKNOWN, reach: Reach::Itself }))
                        .noting(note),
                );
            }
        }
    }
}

#[derive(PartialEq)]
enum Meeting {
    Apart,
    Inside,
    /// The effect's tree holds the stale path, and follows the links there.
    Around,
}

fn meets(path: Partial<'_>, reach: Reach<'_>, stale: &StalePath<'_>) -> Meeting {
    let follows = match reach {
        Reach::Tree(tree) => tree.links != Links::Ignored,
        Reach::Beneath | Reach::CopyOf(_) => true,
        Reach::Itself | Reach::Names | Reach::Listed(_) => false,
    };
    let (mut names, mut stale_names) = (
        path.split('/').filter(|name| !name.is_empty()),
        stale.path.split('/').filter(|name| !name.is_empty()),
    );
    loop {
        return match (names.next(), stale_names.next()) {
            (Some(name), Some(other)) if name.may_hide_slash() || other.may_hide_slash() => Meeting::Inside,
            (Some(name), Some(other)) if may_be_same(name, other) => continue,
            (Some(_), Some(_)) => Meeting::Apart,
            (Some(_), None) => Meeting::Inside,
            (None, None) if stale.link || follows => Meeting::Inside,
            (None, Some(_)) if follows => Meeting::Around,
            (None, _) => Meeting::Apart,
        };
    }
}

fn may_be_same(first: Partial<'_>, second: Partial<'_>) -> bool {
    if first.is_known() && second.is_known() {
        return first == second;
    }
    let fits = |pattern: Partial<'_>, name: Partial<'_>| {
        let (start, end) = (name.known_prefix(), name.known_suffix());
        start.starts_with(pattern.known_prefix()) && end.ends_with(pattern.known_suffix())
    };
    match (first.is_known(), second.is_known()) {
        (true, _) => fits(second, first),
        (_, true) => fits(first, second),
        _ => true,
    }
}
