//! An `allow` on a folder that is a link, such as macOS's `/tmp`, covers where that leads.
//!
//! That holds only for a link that the agent cannot have made: it lies outside the workspace, and no rule
//! lets the agent write to the folder that holds it.

use super::rules::Rules;
use crate::model::{EffectKind, Partial};
use crate::paths::{Anchor, Case, FileKind, Link, PathPattern, Place, Reach, lexical, normal_form};

impl Rules<'_> {
    /// The pattern's plain start and the folder that it leads to, if only the owner's links are on the way.
    pub(super) fn owners_link(&self, pattern: &PathPattern) -> Option<Link> {
        if !matches!(pattern.anchor, Anchor::Home | Anchor::Root) {
            return None;
        }
        let mut named = self.surroundings.folders(pattern.anchor, Case::Exact).next()?.to_owned();
        let plain = pattern.components.iter().take(pattern.literal_depth());
        plain.for_each(|name| lexical::push(&mut named, name));
        let (real, links) = self.disk.resolve_noting_links(&named).ok()?;
        let is_owners = !links.is_empty() && !links.iter().any(|link| self.may_fill(lexical::dirname(link)));
        (is_owners && real.kind == Some(FileKind::Folder)).then_some(Link { named, real: real.path })
    }

    /// Whether path rules may grant making a link at `place`. A rule on that very path does not, or the agent
    /// could point the rule anywhere.
    pub(super) fn may_grant_link(&self, place: Place<'_>) -> bool {
        let path = lexical::normalize(place.path.encoded());
        let folder = lexical::dirname(&path);
        let is_inside = self.disk.resolve(folder).is_ok_and(|real| self.is_in_checkout(&real.path));
        let folder = Place { path: Partial::new(folder), reach: Reach::Itself };
        is_inside || self.path_grant(EffectKind::Write, folder, false).is_some()
    }

    /// Whether the agent may put a link into the folder, which has no links in its path.
    fn may_fill(&self, folder: &str) -> bool {
        self.is_in_checkout(folder) || self.grants_write_as_named(folder)
    }

    fn is_in_checkout(&self, path: &str) -> bool {
        let folded = normal_form(path, Case::Folded);
        let own = self.surroundings.roots(Anchor::Workspace).iter();
        let mut checkouts = own.chain(self.surroundings.other_roots().all());
        checkouts.any(|root| lexical::within(&folded, root.folder(Case::Folded)).is_some())
    }
}
