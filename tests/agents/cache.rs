//! The hook's cache of compiled text changes no verdict.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::PathBuf;

use crate::scratch::Scratch;

const CACHE: &str = "~/.local/state/tollgate/compiled";

impl Scratch {
    fn entries(&self) -> Vec<PathBuf> {
        let mut files: Vec<_> =
            fs::read_dir(self.path(CACHE)).unwrap().map(|it| it.unwrap().path()).collect();
        files.sort();
        files
    }

    fn entry_inodes(&self) -> Vec<u64> {
        self.entries().iter().map(|file| file.metadata().unwrap().ino()).collect()
    }

    /// The decision, which must be the same when the layers come from the cache.
    #[track_caller]
    fn twice(&self, command: &str) -> String {
        let (first, second) = (self.shell("claude", command), self.shell("claude", command));
        assert_eq!((&first.stdout, &first.stderr), (&second.stdout, &second.stderr));
        first.decision()
    }
}

#[test]
fn a_second_call_compiles_nothing_and_answers_alike() {
    let scratch = Scratch::new("table BAD = [one]\ndeny run $BAD because \"mine\"\nallow run two");
    scratch.write(".tollgate/project.policy", "import \"lib/more.policy\"\nallow run four");
    scratch.write(".tollgate/lib/more.policy", "deny run three");
    let answers = || ["one", "two", "three", "four"].map(|command| scratch.twice(command));
    assert_eq!(answers(), ["deny", "allow", "deny", "silent"]);
    let written = scratch.entry_inodes();
    assert_eq!(written.len(), 2);
    scratch.shell("claude", "three").says(0, "lib/more.policy:1");
    assert_eq!(scratch.entry_inodes(), written);

    scratch.run("trust").says(0, "trusted");
    assert_eq!(answers(), ["deny", "allow", "deny", "allow"]);
    scratch.run("trust --revoke").says(0, "no longer");
    assert_eq!(answers(), ["deny", "allow", "deny", "silent"]);
}

#[test]
fn a_change_to_any_file_counts_at_once() {
    let scratch = Scratch::new("import \"lib/a.policy\"\nallow run one");
    scratch.write("~/.config/tollgate/lib/a.policy", "table BAD = [two]");
    scratch.write(".tollgate/project.policy", "deny run $BAD");
    assert_eq!(scratch.twice("one"), "allow");
    // The project's layer is compiled against the user's.
    scratch.write("~/.config/tollgate/lib/a.policy", "table BAD = [one]");
    assert_eq!(scratch.twice("one"), "deny");
    scratch.write(".tollgate/project.policy", "ask  run $BAD");
    assert_eq!(scratch.twice("one"), "ask");
    scratch.write("~/.config/tollgate/other.policy", "deny run one");
    assert_eq!(scratch.twice("one"), "deny");
    fs::remove_file(scratch.path("~/.config/tollgate/lib/a.policy")).unwrap();
    assert_eq!(scratch.twice("one"), "blocked");
}

#[test]
fn a_link_that_is_turned_elsewhere_counts_at_once() {
    let scratch = Scratch::new("import \"lib/a.policy\"\nimport \"lib/link.policy\"");
    let turn = |link: &str, target: &str| {
        fs::remove_file(scratch.write(link, "").path(link)).unwrap();
        symlink(scratch.path(target), scratch.path(link)).unwrap();
    };
    scratch.write("~/.config/tollgate/lib/a.policy", "allow run one").write("~/b.policy", "deny run one");
    turn("~/.config/tollgate/lib/link.policy", "~/.config/tollgate/lib/a.policy");
    assert_eq!(scratch.twice("one"), "allow");
    fs::remove_file(scratch.path("~/.config/tollgate/lib/link.policy")).unwrap();
    turn("~/.config/tollgate/lib/link.policy", "~/b.policy");
    assert_eq!(scratch.twice("one"), "deny");

    // The same text, but now outside the folder of a policy that is not trusted.
    scratch
        .write(".tollgate/p.policy", "import \"lib/c.policy\"")
        .write(".tollgate/lib/c.policy", "deny run one");
    assert_eq!(scratch.twice("ls"), "allow");
    turn(".tollgate/lib/c.policy", "~/b.policy");
    assert_eq!(scratch.twice("ls"), "blocked");
}

#[test]
fn a_damaged_entry_is_written_again() {
    let scratch = Scratch::new("deny run one\nallow run two");
    assert_eq!(scratch.twice("one"), "deny");
    let entry = &scratch.entries()[0];
    let whole = fs::read(entry).unwrap();
    for at in [0, 30, 60, 80, whole.len() / 2, whole.len() - 1] {
        let mut flipped = whole.clone();
        flipped[at] ^= 1;
        for damaged in [&flipped[..], &whole[..at]] {
            fs::write(entry, damaged).unwrap();
            assert_eq!(scratch.shell("claude", "one").decision(), "deny");
            assert_eq!(fs::read(entry).unwrap(), whole);
        }
    }
}

#[test]
fn a_cache_that_cannot_be_used_is_done_without() {
    let scratch = Scratch::new("deny run one\nallow run two");
    let answers = || ["one", "two"].map(|command| scratch.twice(command));
    scratch.write(CACHE, "a file in the folder's place");
    assert_eq!(answers(), ["deny", "allow"]);

    fs::remove_file(scratch.path(CACHE)).unwrap();
    assert_eq!(answers(), ["deny", "allow"]);
    let written = scratch.entry_inodes();
    let _kept = fs::File::open(&scratch.entries()[0]).unwrap();
    fs::set_permissions(scratch.path(CACHE), fs::Permissions::from_mode(0o777)).unwrap();
    assert_eq!(answers(), ["deny", "allow"]);
    assert_ne!(scratch.entry_inodes(), written, "an entry that others can replace was used");
}

#[test]
fn the_cache_is_guarded() {
    let scratch = Scratch::new("allow write");
    assert_eq!(scratch.twice(&format!("touch {CACHE}/2-00")), "ask");
}
