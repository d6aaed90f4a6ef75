//! A look-up on a slow or crowded disk ends in doubt, long before a hook's time is up.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, thread};

use tollgate::{Context, Decision, FileKind, FileSystem, Policy, Request};

/// Empty folders, and one that holds 600 of them and takes a minute to walk.
struct Slow {
    folder: &'static str,
    pause: Pause,
}

#[derive(Clone, Copy, PartialEq)]
enum Pause {
    ForEachEntry,
    ForEachSubfolder,
}

const PAUSE: Duration = Duration::from_millis(100);

impl FileSystem for Slow {
    fn kind(&self, _: &Path) -> io::Result<FileKind> {
        Ok(FileKind::Folder)
    }

    fn read_link(&self, _: &Path) -> io::Result<PathBuf> {
        Err(io::ErrorKind::InvalidInput.into())
    }

    fn list(&self, folder: &Path, visit: &mut dyn FnMut(&OsStr, FileKind) -> bool) -> io::Result<()> {
        if self.pause == Pause::ForEachSubfolder && folder.parent() == Some(Path::new(self.folder)) {
            thread::sleep(PAUSE);
        }
        for number in 0..if folder == Path::new(self.folder) { 600 } else { 0 } {
            if self.pause == Pause::ForEachEntry {
                thread::sleep(PAUSE);
            }
            if !visit(OsStr::new(&number.to_string()), FileKind::Folder) {
                break;
            }
        }
        Ok(())
    }
}

#[track_caller]
fn is_asked_in_time(disk: Slow, command: &str) {
    let policy = Policy::compile("fence \"**/.env\", \"~/.ssh\"").unwrap();
    let context = Context::new("/work").with_home("/home/dev").with_file_system(Arc::new(disk));
    let start = Instant::now();
    let verdict = policy.decide(&Request::command(command), &context);
    assert!(start.elapsed() < Duration::from_secs(20));
    assert_eq!(verdict.decision(), Decision::Ask);
    assert!(verdict.reason().contains("4 seconds"), "{}", verdict.reason());
}

#[test]
fn a_walk_of_many_slow_folders_ends() {
    is_asked_in_time(Slow { folder: "/work/src", pause: Pause::ForEachSubfolder }, "grep -r x src");
}

#[test]
fn one_slow_listing_ends() {
    is_asked_in_time(Slow { folder: "/work/src", pause: Pause::ForEachEntry }, "grep -r x src");
}

#[test]
fn a_fence_whose_links_were_not_found_in_time_may_be_anywhere() {
    is_asked_in_time(Slow { folder: "/home/dev", pause: Pause::ForEachEntry }, "cat a");
}

/// A home folder with a crowded `.cache` and, after it, `.ssh` as a link to `/vault`.
struct Crowded;

impl FileSystem for Crowded {
    fn kind(&self, path: &Path) -> io::Result<FileKind> {
        Ok(if path.ends_with(".ssh") { FileKind::Link } else { FileKind::Folder })
    }

    fn read_link(&self, _: &Path) -> io::Result<PathBuf> {
        Ok("/vault".into())
    }

    fn list(&self, folder: &Path, visit: &mut dyn FnMut(&OsStr, FileKind) -> bool) -> io::Result<()> {
        if folder.ends_with("dev") {
            visit(OsStr::new(".cache"), FileKind::Folder);
            visit(OsStr::new(".ssh"), FileKind::Link);
        }
        while folder.ends_with(".cache") && visit(OsStr::new("a"), FileKind::File) {}
        Ok(())
    }
}

#[test]
fn a_crowded_folder_does_not_hide_where_a_fence_leads() {
    let context = Context::new("/work").with_home("/home/dev").with_file_system(Arc::new(Crowded));
    let verdict =
        Policy::builder().starter().build().unwrap().decide(&Request::command("cat /vault/key"), &context);
    assert_eq!(verdict.decision(), Decision::Ask);
}
