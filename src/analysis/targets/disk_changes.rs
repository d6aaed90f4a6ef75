//! What the line itself copies, unpacks, links or moves. The disk says nothing about what will be
//! beneath those paths, so an effect there is on an unknown path.

use bumpalo::Bump;

use crate::analysis::{Analyzer, Finding, List, Target};
use crate::model::EffectKind;
use crate::model::partial::{self, UNKNOWN};
use crate::paths::{Case, Links, Place, Reach, lexical, normal_form};

const MOST_PLACED: usize = 128;

#[derive(Clone)]
struct Spot<'a> {
    /// Normalised and in lower case.
    path: &'a str,
    /// The path itself may lead elsewhere, not only what is beneath it.
    link: bool,
    /// The first finding that can come after it.
    from: usize,
    call: Option<usize>,
}

/// How the line has made the disk's answers stale.
#[derive(Clone, Copy, Default)]
pub struct Changes {
    pub written: bool,
    pub removed: bool,
}

#[derive(Clone)]
pub struct Placed<'a> {
    spots: List<'a, Spot<'a>>,
    /// Something runs in the background, so the order of the line says nothing.
    pub unordered: bool,
    /// Inside a pipeline.
    pub concurrent: bool,
    /// Inside a loop that is not unrolled.
    pub repeated: bool,
    pub so_far: Changes,
    /// The same when the call at hand began.
    pub before_call: Changes,
    /// The line may have made a name that starts with a dash.
    pub may_have_dash: bool,
}

impl<'a> Placed<'a> {
    pub fn new(arena: &'a Bump) -> Self {
        let spots = List::new_in(arena);
        Self {
            spots,
            unordered: false,
            concurrent: false,
            repeated: false,
            so_far: Changes::default(),
            before_call: Changes::default(),
            may_have_dash: false,
        }
    }

    pub fn has_placed(&self) -> bool {
        !self.spots.is_empty()
    }

    pub fn note_change(&mut self, kind: EffectKind, place: Place<'_>) {
        let moves = matches!(place.reach, Reach::Tree(_));
        self.so_far.removed |= kind == EffectKind::Delete || moves;
        if kind == EffectKind::Write {
            self.so_far.written = true;
            self.may_have_dash |= matches!(place.reach, Reach::Beneath | Reach::CopyOf(_))
                || lexical::basename(place.path).starts_with([
                    '-',
                    partial::ANY,
                    partial::NAME,
                    partial::DEEP,
                ]);
        }
    }
}

impl<'a> Analyzer<'a> {
    /// Notes that the effect `of` puts something at `text` whose content is not on disk yet.
    pub fn place(&mut self, of: Finding<'a>, text: &'a str, link: bool) {
        let placed = &self.placed;
        let from =
            if placed.unordered || placed.concurrent || placed.repeated { 0 } else { self.findings.len() };
        for path in self.absolute(text) {
            for path in self.spellings(path) {
                self.placed.spots.push(Spot {
                    path,
                    link,
                    from,
                    call: of.call.filter(|_| !self.placed.repeated),
                });
            }
        }
        if self.placed.spots.len() > 2 * MOST_PLACED {
            self.give_up(of.span, "is past the limit of 128 copied, linked or moved trees");
        }
    }

    /// Whether another call than `own` puts something at, in or around the tree at `path`.
    pub fn holds_placed(&self, path: &'a str, own: Option<usize>) -> bool {
        let others = || self.placed.spots.iter().filter(|spot| spot.call.is_none() || spot.call != own);
        others().next().is_some()
            && self
                .spellings(path)
                .any(|path| others().any(|spot| meets(path, Reach::Beneath, spot) != Meeting::Apart))
    }

    /// The path as it is named and as it resolves.
    fn spellings(&self, path: &'a str) -> impl Iterator<Item = &'a str> + use<'a> {
        let fold = |path: &str| &*self.arena.alloc_str(&normal_form(&lexical::normalize(path), Case::Folded));
        let cut = if partial::is_known(path) {
            path.len()
        } else {
            partial::known_prefix(path).rfind('/').unwrap_or(0)
        };
        let (known, rest) = path.split_at_checked(cut).unwrap_or((path, ""));
        let real = self.setting.disk.resolve(known).ok().map(|real| fold(&(real.path + rest)));
        let named = fold(path);
        [Some(named), real.filter(|real| *real != named)].into_iter().flatten()
    }

    pub fn doubt_placed_paths(&mut self) {
        if !self.placed.has_placed() {
            return;
        }
        for index in 0..self.findings.len() {
            let Some(finding @ Finding { target: Target::Place(place), .. }) =
                self.findings.get(index).copied()
            else {
                continue;
            };
            if !self.spend(self.placed.spots.len() / 16, finding.span) {
                return;
            }
            let spots = || {
                self.placed
                    .spots
                    .iter()
                    .filter(|spot| index >= spot.from && (spot.call.is_none() || spot.call != finding.call))
            };
            // `a/../b` passes through `a`.
            let passed = place.path.match_indices("/..").take(8).filter_map(|(at, _)| place.path.get(..at));
            let passes = passed
                .flat_map(|path| self.spellings(path))
                .any(|path| spots().any(|spot| meets(path, Reach::Beneath, spot) == Meeting::Inside));
            let lands = |path| spots().any(|spot| meets(path, place.reach, spot) != Meeting::Apart);
            if passes || self.spellings(place.path).any(lands) {
                let note = "lies beneath something that this line copies, unpacks, links or moves";
                self.findings.push(
                    finding.on(Target::Place(Place { path: UNKNOWN, reach: Reach::Itself })).noting(note),
                );
            }
        }
    }
}

#[derive(PartialEq)]
enum Meeting {
    Apart,
    Inside,
    /// The effect's tree holds the spot, and follows the links there.
    Around,
}

fn meets(path: &str, reach: Reach<'_>, spot: &Spot<'_>) -> Meeting {
    let follows = match reach {
        Reach::Tree(tree) => tree.links != Links::Ignored,
        Reach::Beneath | Reach::CopyOf(_) => true,
        Reach::Itself | Reach::Names | Reach::Listed(_) => false,
    };
    let (mut names, mut spot_names) = (
        path.split('/').filter(|name| !name.is_empty()),
        spot.path.split('/').filter(|name| !name.is_empty()),
    );
    loop {
        return match (names.next(), spot_names.next()) {
            (Some(name), Some(other))
                if [name, other]
                    .iter()
                    .any(|name| name.contains([partial::DEEP, partial::REF, partial::ANY])) =>
            {
                Meeting::Inside
            }
            (Some(name), Some(other)) if may_be_same(name, other) => continue,
            (Some(_), Some(_)) => Meeting::Apart,
            (Some(_), None) => Meeting::Inside,
            (None, None) if spot.link || follows => Meeting::Inside,
            (None, Some(_)) if follows => Meeting::Around,
            (None, _) => Meeting::Apart,
        };
    }
}

fn may_be_same(first: &str, second: &str) -> bool {
    if partial::is_known(first) && partial::is_known(second) {
        return first == second;
    }
    let fits = |pattern: &str, name: &str| {
        let (start, end) = (partial::known_prefix(name), partial::known_suffix(name));
        start.starts_with(partial::known_prefix(pattern)) && end.ends_with(partial::known_suffix(pattern))
    };
    match (partial::is_known(first), partial::is_known(second)) {
        (true, _) => fits(second, first),
        (_, true) => fits(first, second),
        _ => true,
    }
}
