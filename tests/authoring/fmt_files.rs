//! What `tollgate fmt` does to files.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use crate::scratch::Scratch;

const UNTIDY: &str = "deny exec\ndeny   reveal";
const TIDY: &str = "deny exec\ndeny reveal\n";

#[test]
fn check_names_the_line_and_changes_nothing() {
    let scratch = Scratch::with(UNTIDY);
    let ran = scratch.run("fmt --check p.policy");
    assert!(ran.code == 1 && ran.stdout.starts_with("p.policy:2: not formatted"), "{ran:?}");
    assert_eq!(scratch.read("p.policy"), UNTIDY);
    assert_eq!(scratch.run("fmt p.policy").stdout, "formatted p.policy\n");
    assert_eq!(scratch.run("fmt --check p.policy").code, 0);
}

#[test]
fn a_file_is_replaced_whole_with_its_mode_and_only_if_it_changes() {
    let scratch = Scratch::new();
    let path = scratch.file("p.policy", UNTIDY);
    fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
    let (reader, inode) = (fs::File::open(&path).unwrap(), || fs::metadata(&path).unwrap().ino());
    scratch.run("fmt p.policy");
    assert_eq!(std::io::read_to_string(reader).unwrap(), UNTIDY);
    assert_eq!(
        (scratch.read("p.policy").as_str(), fs::metadata(&path).unwrap().mode() & 0o7777),
        (TIDY, 0o640)
    );
    let before = inode();
    scratch.run("fmt p.policy");
    assert_eq!((inode(), fs::read_dir(&scratch.project).unwrap().count()), (before, 1));
}

#[test]
fn links_stay_links() {
    let scratch = Scratch::new();
    symlink(scratch.file("real/a", UNTIDY), scratch.project.join("soft.policy")).unwrap();
    fs::hard_link(scratch.file("real/b", UNTIDY), scratch.project.join("hard.policy")).unwrap();
    assert_eq!(scratch.run("fmt soft.policy hard.policy").code, 0);
    assert!(scratch.project.join("soft.policy").is_symlink());
    assert_eq!([scratch.read("real/a"), scratch.read("real/b")], [TIDY, TIDY]);
}

#[test]
fn what_is_refused_is_left_alone_and_the_rest_is_done() {
    let scratch = Scratch::new();
    scratch.write("a.policy", "deny   exec\nfence 'unclosed");
    fs::set_permissions(scratch.file("b.policy", UNTIDY), Permissions::from_mode(0o444)).unwrap();
    scratch.write("deep/c.policy", UNTIDY);
    scratch.write("deep/notes.txt", UNTIDY);
    symlink("..", scratch.project.join("deep/loop")).unwrap();
    let ran = scratch.run("fmt . gone.policy");
    assert_eq!((ran.code, ran.stdout.as_str()), (2, "formatted ./deep/c.policy\n"));
    for cause in ["a.policy:2", "not closed", "b.policy: it is read-only", "gone.policy"] {
        assert!(ran.stderr.contains(cause), "{cause} in {ran:?}");
    }
    assert_eq!(scratch.read("a.policy"), "deny   exec\nfence 'unclosed");
    assert_eq!([scratch.read("b.policy"), scratch.read("deep/notes.txt")], [UNTIDY, UNTIDY]);
}

#[test]
fn utf_16_is_saved_as_utf_8() {
    let scratch = Scratch::new();
    scratch.write(
        "p.policy",
        format!("\u{feff}{UNTIDY}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    scratch.run("fmt p.policy");
    assert_eq!(scratch.read("p.policy"), TIDY);
}

#[test]
fn a_hard_linked_file_is_whole_at_every_moment() {
    let scratch = Scratch::new();
    let path = scratch.file("real", UNTIDY);
    fs::hard_link(&path, scratch.project.join("p.policy")).unwrap();
    for _ in 0..20 {
        fs::write(&path, UNTIDY).unwrap();
        let mut fmt = scratch.program(env!("CARGO_BIN_EXE_tollgate"));
        let mut fmt = fmt.args(["fmt", "p.policy"]).stdout(std::process::Stdio::null()).spawn().unwrap();
        // What a reader can see is what a kill would leave.
        while fmt.try_wait().unwrap().is_none() {
            assert!(fs::metadata(&path).unwrap().len() >= TIDY.len() as u64);
        }
        assert_eq!(scratch.read("real"), TIDY);
    }
}

#[test]
fn a_hard_linked_file_that_one_write_cannot_replace_is_left_alone() {
    let (scratch, text) = (Scratch::new(), "deny   exec\n".repeat(400));
    fs::hard_link(scratch.file("real", &text), scratch.project.join("p.policy")).unwrap();
    let ran = scratch.run("fmt p.policy");
    assert!(ran.code == 2 && ran.stderr.contains("hard links"), "{ran:?}");
    assert_eq!((scratch.read("p.policy"), fs::read_dir(&scratch.project).unwrap().count()), (text, 2));
}
