//! Which mounts a plan needs. Nothing here touches the disk.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::caches::Caches;
use crate::confine::plan::is_within;
use crate::confine::{Permission, Plan};

/// How a command sees a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    ReadOnly,
    Writable,
    Hidden,
    /// Through the overlay of the cache with this number.
    Cache(usize),
    /// As an empty folder that git overlooks.
    Placeholder,
}

/// One mount: a path that is seen otherwise than its parent is.
#[derive(Debug)]
pub struct Layer {
    pub path: PathBuf,
    pub view: View,
    /// The view of what it is mounted on.
    pub over: View,
}

impl Layer {
    /// Whether it takes something away, and so must be put back if it falls off.
    pub fn is_wall(&self) -> bool {
        !matches!(self.view, View::Writable | View::Cache(_))
    }
}

/// The layers over a root that is read-only, each after those that it lies in.
pub fn layers(plan: &Plan, placeholders: &[&Path], caches: &Caches) -> Vec<Layer> {
    let walls =
        plan.hidden.iter().chain(&plan.read_only).flat_map(|wall| wall.found.iter().chain(&wall.exempt));
    let folders = plan.writable.iter().chain(&plan.unwritable).map(|folder| &folder.path);
    let overlays = caches.overlays.iter().map(|overlay| &overlay.path);
    let named = walls.chain(folders).chain(overlays).chain(&caches.own_folder).map(PathBuf::as_path);
    let boundaries: BTreeSet<&Path> = named.chain(placeholders.iter().copied()).collect();

    let mut layers = Vec::new();
    let mut around: Vec<(&Path, View)> = Vec::new();
    for path in boundaries {
        around.retain(|(outer, _)| is_within(path, outer));
        let over = around.last().map_or(View::ReadOnly, |(_, view)| *view);
        let view = match plan.permission(path) {
            Permission::None => View::Hidden,
            _ if placeholders.contains(&path) => View::Placeholder,
            _ if caches.own_folder.as_deref() == Some(path) => View::Writable,
            permission => match cache_around(plan, caches, path) {
                Some(number) => View::Cache(number),
                None if permission == Permission::Write => View::Writable,
                None => View::ReadOnly,
            },
        };
        if view != over {
            around.push((path, view));
            layers.push(Layer { path: path.to_owned(), view, over });
        }
    }
    layers
}

/// The cache that the path is seen through. A wall, or a writable folder in the cache, comes first.
fn cache_around(plan: &Plan, caches: &Caches, path: &Path) -> Option<usize> {
    let number = caches.overlays.iter().position(|overlay| is_within(path, &overlay.path))?;
    let cache = &caches.overlays[number].path;
    let is_granted = plan.writable.iter().any(|it| is_within(path, &it.path) && is_within(&it.path, cache));
    (!is_granted && plan.wall_around(path).is_none()).then_some(number)
}

/// What a command could rename or delete, and so take a wall's path away for the next run.
pub fn pins<'a>(plan: &'a Plan, layers: &'a [Layer]) -> BTreeSet<&'a Path> {
    let pinned = plan.hidden.iter().chain(&plan.read_only).flat_map(|wall| &wall.pinned);
    let parents = layers.iter().filter_map(|layer| layer.path.parent());
    let mut pins: BTreeSet<&Path> =
        pinned.map(PathBuf::as_path).chain(parents).flat_map(Path::ancestors).collect();
    pins.retain(|path| {
        let innermost = layers.iter().rfind(|layer| is_within(path, &layer.path));
        innermost.is_some_and(|layer| layer.view == View::Writable && layer.path != *path)
    });
    pins
}
