//! `./` among worktrees, for an embedder's `Context`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{fs, io};

use tollgate::{Context, Decision, FileKind, FileSystem, Policy, Request};

use crate::home::{FENCED, Home};

#[test]
fn a_context_finds_the_worktrees_and_the_project_around_it() {
    let home = Home::new(FENCED);
    let (record, git_file) = (home.path.join("project/.git/worktrees/b"), home.path.join("b/.git"));
    home.file("project/.git/worktrees/b/gitdir").file("b/.git").file("project/vendor/x/.git/HEAD");
    fs::write(record.join("gitdir"), format!("{}\n", git_file.display())).unwrap();
    fs::write(git_file, format!("gitdir: {}\n", record.display())).unwrap();
    for (start, path, wanted) in [
        ("project", "b/secrets/key", Decision::Deny),
        ("project", "b/src/main.rs", Decision::Allow),
        ("b", "project/secrets/key", Decision::Deny),
        ("b", "project/src/main.rs", Decision::Allow),
        ("project/vendor/x", "project/secrets/key", Decision::Deny),
        ("project/vendor/x", "project/src/main.rs", Decision::Ask),
    ] {
        let context = Context::new(home.path.join(start)).with_home(&home.path).with_mode("accept_edits");
        let verdict = home.policy.decide(&Request::Edit(home.path.join(path)), &context);
        assert_eq!(verdict.decision(), wanted, "{start}: {path}");
    }
}

/// Nothing but empty folders. It notes what it is asked about.
#[derive(Default)]
struct Watched(Mutex<Vec<PathBuf>>);

impl FileSystem for Watched {
    fn kind(&self, path: &Path) -> io::Result<FileKind> {
        self.0.lock().unwrap().push(path.to_owned());
        Ok(FileKind::Folder)
    }

    fn read_link(&self, _: &Path) -> io::Result<PathBuf> {
        Err(io::ErrorKind::InvalidInput.into())
    }

    fn list(&self, _: &Path, _: &mut dyn FnMut(&OsStr, FileKind) -> bool) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn git_is_looked_at_only_when_a_path_meets_a_rule_about_the_workspace() {
    for (policy, command, looks) in
        [(FENCED, "echo hi", false), ("fence \"~/.ssh\"", "cat a", false), (FENCED, "cat a", true)]
    {
        let disk = Arc::new(Watched::default());
        let context = Context::new("/work/app").with_home("/home/dev").with_file_system(disk.clone());
        let verdict = Policy::compile(policy).unwrap().decide(&Request::command(command), &context);
        assert_eq!(verdict.decision(), Decision::Allow);
        assert_eq!(disk.0.lock().unwrap().iter().any(|path| path.ends_with(".git")), looks, "{command}");
    }
}
