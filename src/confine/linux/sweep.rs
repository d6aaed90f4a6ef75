//! Moving aside the restricted files that a command created, since no mount can cover what does not exist.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::placeholders::is_placeholder;
use crate::confine::plan::is_within;
use crate::confine::search::{Match, MatchKind, Search};
use crate::confine::{Folder, Pattern, Permission, Plan, Wall};
use crate::model::printable;
use crate::policy::RealFileSystem;

const SUFFIX: &str = ".tollgate-aside";

/// No confined process may be left.
pub fn move_new_aside(mut plan: Plan, notices: &mut Vec<String>) {
    drop_unreachable(&mut plan);
    let plan = &plan;
    let walls: Vec<&Wall> = plan.hidden.iter().chain(&plan.read_only).collect();
    let known: HashSet<&PathBuf> =
        walls.iter().flat_map(|wall| wall.found.iter().chain(&wall.pinned)).collect();
    // Without a budget there is no error.
    let matches = Search::unbounded(&RealFileSystem).matches(plan).unwrap_or_default();
    let mut created = BTreeMap::new();
    for found in matches.iter().filter(|found| walls[found.wall].moves_new_aside) {
        if let Some(path) = culprit(found, &known).filter(|path| plan.permission(path) == Permission::Write) {
            created.entry(path).and_modify(|wall| *wall = found.wall.min(*wall)).or_insert(found.wall);
        }
    }
    for (path, wall) in created {
        // It has gone if its folder was moved before it.
        if fs::symlink_metadata(path).is_ok_and(|status| !is_placeholder(path, &status))
            && !plan.placeholders.iter().any(|held| path.starts_with(held) && is_mount_point(held))
        {
            let moved = if wall < plan.hidden.len() { move_beneath_own_name(path) } else { move_aside(path) };
            let result = match moved {
                Ok(aside) => format!("It was moved aside to {}", aside.display()),
                Err(cause) => format!("IT IS STILL THERE, as it cannot be moved: {cause}"),
            };
            let created = format!("{} was created while the command ran", path.display());
            notices.push(format!(
                "{}, against {}. {}",
                printable(&created),
                walls[wall].origin,
                printable(&result)
            ));
        }
    }
}

/// Takes out what cannot lead to anything writable, such as most patterns in the home folder.
fn drop_unreachable(plan: &mut Plan) {
    let searched = std::mem::take(&mut plan.search.folders_for_hidden);
    plan.search.folders_for_hidden = searched.into_iter().filter(|folder| plan.opens(folder)).collect();
    let may_lead_in = |pattern: &Pattern| {
        let first = pattern.names.first().filter(|name| name.is_ascii() && !name.contains('*'));
        plan.writable.iter().any(|Folder { path, .. }| {
            let takes_way =
                |way: &OsStr| first.is_none_or(|name| !way.is_ascii() || way.eq_ignore_ascii_case(name));
            is_within(&pattern.folder, path)
                || (is_within(path, &pattern.folder)
                    && path.iter().nth(pattern.folder.iter().count()).is_none_or(takes_way))
        })
    };
    // A link on the way can lead anywhere.
    for wall in plan.hidden.iter_mut().chain(&mut plan.read_only).filter(|wall| wall.pinned.is_empty()) {
        wall.patterns.retain(may_lead_in);
    }
}

/// What is new about the match. Behind a new link lies something that the command did not make.
fn culprit<'m>(found: &'m Match, known: &HashSet<&PathBuf>) -> Option<&'m Path> {
    let itself = matches!(found.kind, MatchKind::Covered { .. }).then_some(&found.path);
    found.links.iter().chain(itself).find(|path| !known.contains(path)).map(PathBuf::as_path)
}

fn is_mount_point(path: &Path) -> bool {
    use rustix::fs::{AtFlags, CWD, StatxAttributes, StatxFlags, statx};
    statx(CWD, path, AtFlags::SYMLINK_NOFOLLOW, StatxFlags::empty())
        .is_ok_and(|status| status.stx_attributes.contains(StatxAttributes::MOUNT_ROOT))
}

fn move_aside(path: &Path) -> io::Result<PathBuf> {
    // The name must have room for the suffix.
    let name: String = path.file_name().unwrap_or_default().to_string_lossy().chars().take(50).collect();
    let numbers = std::iter::once(String::new()).chain((2..usize::MAX).map(|number| format!("-{number}")));
    let mut places = numbers.map(|number| path.with_file_name(format!("{name}{SUFFIX}{number}")));
    let aside = places.find(|place| place.symlink_metadata().is_err()).ok_or(io::ErrorKind::AlreadyExists)?;
    fs::rename(path, &aside)?;
    Ok(aside)
}

/// A fenced file may be the owner's, made meanwhile. In a folder of its old name it does nothing, and stays fenced.
fn move_beneath_own_name(path: &Path) -> io::Result<PathBuf> {
    let aside = move_aside(path)?;
    let beneath = path.join(aside.file_name().unwrap_or_default());
    fs::create_dir(path)?;
    fs::rename(aside, &beneath)?;
    Ok(beneath)
}
