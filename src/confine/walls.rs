//! The walls that a policy's restrictions on paths give.

use std::path::{Path, PathBuf};

use super::planner::{ActiveRule, Planner};
use super::{Pattern, Permission, Wall};
use crate::Decision;
use crate::automaton::{Access, Subject};
use crate::judge::Move;
use crate::model::wildcard;
use crate::paths::{Anchor, Case, FileKind, PathPattern, lexical, normal_form};

impl Planner<'_> {
    pub fn add_walls(&mut self) {
        let moves = self.context.moves(self.policy);
        // `repository` builds the wall around `.git` itself.
        let installs = self.table("CONFINED_INSTALLS").iter().map(String::as_str).chain(["**/.git"]);
        let left_out: Vec<_> = installs.flat_map(PathPattern::parse).flatten().collect();
        let everything = [PathPattern::new(Anchor::Root, Vec::new())];
        for active in self.rules.clone().iter().filter(|active| active.rule.decision != Decision::Allow) {
            let Subject::Paths { access, paths, except, .. } = &active.rule.subject else { continue };
            let paths = if paths.is_empty() { &everything[..] } else { paths };
            let is_enforced = |pattern: &&PathPattern| match access {
                Access::Edit | Access::Secret => false,
                // A mount stops deleting only by stopping all changes, which is too much for a whole anchor.
                Access::Delete => !pattern.components.is_empty(),
                _ => !(active.is_built_in && left_out.contains(pattern)),
            };
            let paths: Vec<_> = paths.iter().filter(is_enforced).collect();
            let mut walls = self.walls_of(active, &paths, except, &moves);
            walls.retain(|wall| !wall.patterns.is_empty());
            for wall in &mut walls {
                wall.moves_new_aside = matches!(access, Access::Fence | Access::Guard | Access::Write);
            }
            let hides = matches!(access, Access::Fence | Access::Read);
            if hides { &mut self.plan.hidden } else { &mut self.plan.read_only }.extend(walls);
        }
    }

    /// One wall for the workspace and all that is not beneath `./`, and one for each other folder that `./` means.
    fn walls_of(
        &self,
        active: &ActiveRule<'_>,
        paths: &[&PathPattern],
        except: &[PathPattern],
        moves: &[Move<'_>],
    ) -> Vec<Wall> {
        let workspace = &self.plan.workspace;
        let mut own = Wall { origin: active.origin(), ..Wall::default() };
        for pattern in paths {
            own.patterns.push(self.anchored(pattern, workspace));
            own.patterns.extend(moves.iter().filter_map(|place| moved(pattern, place)));
        }
        for pattern in except {
            own.except.extend(self.granted(pattern));
            own.except.extend(moves.iter().filter_map(|place| moved(pattern, place)));
        }
        let mut walls = vec![own];
        let outer = if active.layer.is_project { &[][..] } else { &self.outer };
        for root in self.worktrees.iter().skip(1).chain(&self.claimed).chain(outer) {
            let beneath = paths.iter().filter(|pattern| pattern.anchor == Anchor::Workspace);
            let mut wall = Wall {
                origin: active.origin(),
                patterns: beneath.map(|pattern| self.anchored(pattern, root)).collect(),
                except: except.iter().map(|pattern| self.anchored(pattern, root)).collect(),
                ..Wall::default()
            };
            // The main checkout's `./.claude` does not cover a worktree in it that is the workspace.
            if self.worktrees.contains(root) && wall.patterns.iter().any(|it| it.covers(workspace)) {
                wall.except.push(Pattern::new(workspace, &[]));
            }
            walls.push(wall);
        }
        walls
    }

    /// The pattern with `workspace` for its `./`.
    pub fn anchored(&self, pattern: &PathPattern, workspace: &Path) -> Pattern {
        let names = &pattern.components;
        match pattern.anchor {
            Anchor::Home => Pattern::new(&self.home, names),
            Anchor::Workspace => Pattern::new(workspace, names),
            Anchor::Anywhere => Pattern::new("/", &[&["**".to_owned()], &names[..]].concat()),
            Anchor::Root => {
                // The folders on the way need no listing, which some do not permit.
                let mut folder = PathBuf::from("/");
                let mut rest = &names[..];
                while let [name, after @ ..] = rest
                    && !after.is_empty()
                    && wildcard::is_literal(name)
                    && self.file_system.kind(&folder.join(name)).is_ok_and(|kind| kind != FileKind::File)
                {
                    folder.push(name);
                    rest = after;
                }
                Pattern::new(folder, rest)
            }
        }
    }

    /// The pattern as a grant or an exception reads it: `./` is each worktree.
    pub fn granted(&self, pattern: &PathPattern) -> Vec<Pattern> {
        let count = if pattern.anchor == Anchor::Workspace { self.worktrees.len() } else { 1 };
        self.worktrees.iter().take(count).map(|root| self.anchored(pattern, root)).collect()
    }

    /// Names the guarded folders that the command could otherwise create. A line that hides no code gets none, so
    /// that `ls -a` shows the workspace as it is.
    pub fn add_placeholders(&mut self) {
        if !self.line.has_unseen_code {
            return;
        }
        for name in self.table("CONFINED_PLACEHOLDERS") {
            let path = self.plan.workspace.join(name);
            let Some(parent) = path.parent() else { continue };
            if self.plan.permission(parent) == Permission::Write
                && self.file_system.kind(parent).is_ok_and(|kind| kind == FileKind::Folder)
            {
                self.plan.placeholders.push(path);
            }
        }
    }
}

/// What the pattern covers at a place that a variable has moved. A pattern on a whole anchor names no place.
fn moved(pattern: &PathPattern, place: &Move<'_>) -> Option<Pattern> {
    if pattern.anchor != place.anchor || pattern.components.is_empty() {
        return None;
    }
    let usual = normal_form(place.usual, Case::Folded);
    let mut matched = 0;
    for (wanted, name) in pattern.folded.iter().zip(lexical::names(&usual)) {
        if wanted == "**" {
            break;
        }
        if !wildcard::matches(wanted, name) {
            return None;
        }
        matched += 1;
    }
    Some(Pattern::new(&place.moved, pattern.components.get(matched..)?))
}
