//! Odd bytes, odd disks and odd surroundings get a clear answer, and never a wrong allow.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use tollgate::{Context, Decision, FileKind, FileSystem, Request};

use crate::world::{CONTEXT, POLICY, disk};

#[track_caller]
fn assert_refused(request: Request, context: &Context, cause: &str) {
    let verdict = POLICY.decide(&request, &context.clone().with_mode("bypass"));
    let is_said = verdict.rulings().any(|ruling| ruling.reason().contains(cause))
        && !verdict.reason().contains(char::is_control);
    assert!(verdict.decision() != Decision::Allow && is_said, "{request:?}: {verdict:?}");
}

/// `tollgate check` with nothing in its environment but `home`.
fn check(home: Option<&OsStr>, line: &OsStr) -> (Option<i32>, String) {
    let scratch = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_tollgate"));
    command.env_clear().envs(home.map(|home| ("HOME", home))).env("XDG_CONFIG_HOME", scratch.path());
    command.env("XDG_STATE_HOME", scratch.path()).env("XDG_CACHE_HOME", scratch.path());
    let output =
        command.current_dir(&scratch).args(["check", "--mode", "bypass"]).arg(line).output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn a_nul_is_never_allowed() {
    for request in [
        Request::command("ls\0; rm a"),
        Request::Argv(vec!["cat".into(), "secrets\0a".into()]),
        Request::Read("secrets\0a".into()),
        Request::rename("README.md", "a\0"),
        Request::Fetch("https://example.com\0.example.org/".into()),
        Request::tool("a\0", serde_json::Value::Null),
    ] {
        assert_refused(request, &CONTEXT, "NUL");
    }
    // Bash cuts a word at a NUL that it makes itself, and drops one that a command prints.
    for line in
        [r"cat $'secrets/key.txt\0a'", r"cat $'secrets\x00a'/key.txt", r"cat $(printf 'sec\0rets/key.txt')"]
    {
        assert_refused(Request::command(line), &CONTEXT, "");
    }
    assert_refused(Request::tool("a", serde_json::json!({ "path": "secrets/key.txt\0" })), &CONTEXT, "");
    assert_refused(Request::command("ls"), &CONTEXT.clone().with_cwd("a\0"), "working directory");
}

#[cfg(unix)]
#[test]
fn invalid_utf8_is_never_allowed() {
    use std::os::unix::ffi::OsStrExt;
    let odd = |bytes| PathBuf::from(OsStr::from_bytes(bytes));
    assert_refused(Request::Read(odd(b"secrets/\xff")), &CONTEXT, "");
    assert_refused(Request::Edit(odd(b"\xff/../secrets/a")), &CONTEXT, "unknown path");
    assert_refused(Request::command(r"cat $'\xff'/../secrets/key.txt"), &CONTEXT, "");
    assert_refused(Request::command("ls"), &CONTEXT.clone().with_cwd(odd(b"\xff")), "UTF-8");
    assert_refused(Request::command("ls"), &CONTEXT.clone().with_home(odd(b"/\xff")), "UTF-8");

    let (status, said) = check(Some("/home/dev".as_ref()), OsStr::from_bytes(b"ls \xff"));
    assert!(status == Some(1) && said.contains("UTF-8"), "{said}");

    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().join("a").join(odd(b"\xff"));
    // Some file systems refuse such a name, and then there is nothing to find.
    if std::fs::create_dir_all(&folder).is_ok() {
        std::fs::write(folder.join(".env"), "").unwrap();
        let context = Context::new(scratch.path()).with_home("/home/dev");
        for line in ["grep -r a a", "cat a/*/.env"] {
            assert_refused(Request::command(line), &context, "");
        }
    }
}

#[test]
fn a_link_loop_is_asked() {
    let context = disk().with("loop/a -> b").with("loop/b -> a").with("loop/own -> own/a").context();
    for line in [
        "cat loop/a",
        "cat loop/own",
        "echo a > loop/a/c",
        "cat loop/*",
        "grep -R a loop",
        "cd loop/a && cat c",
    ] {
        assert_refused(Request::command(line), &context, "cannot be read");
    }
    let circle = disk().with("circle/a/up -> ..").with("circle/a/file").context();
    assert_eq!(POLICY.decide(&Request::command("grep -R a circle"), &circle).decision(), Decision::Allow);
    assert_refused(Request::command("grep -R a circle"), &disk().with("circle/up -> ..").context(), "fenced");
}

#[test]
fn an_unreadable_folder_is_asked() {
    let open = disk().with("a/closed/file");
    let closed = open.clone().with_unreadable("a/closed").context();
    for line in
        ["cat a/closed/file", "cat a/closed/*", "grep -r a a", "cp -r a target", "rm -r a", "cat a/*/file"]
    {
        let request = Request::command(line);
        assert_eq!(
            POLICY.decide(&request, &open.clone().context().with_mode("bypass")).decision(),
            Decision::Allow,
            "{line}"
        );
        assert_refused(request, &closed, "cannot be read");
    }
}

#[test]
fn without_a_home_nothing_is_allowed() {
    assert_eq!(check(Some("/home/dev".as_ref()), "ls".as_ref()).0, Some(0));
    for home in [None, Some(""), Some("dev")] {
        let (status, said) = check(home.map(OsStr::new), "ls".as_ref());
        assert!(matches!(status, Some(1 | 2)) && said.contains("HOME"), "{home:?}: {said}");
    }
}

#[test]
fn a_panicking_file_system_denies() {
    /// Panics at the paths that hold this text.
    struct Broken(&'static str, crate::world::Disk);
    impl Broken {
        fn at(&self, path: &Path) -> &crate::world::Disk {
            assert!(!path.to_str().unwrap().contains(self.0), "broken on purpose");
            &self.1
        }
    }
    impl FileSystem for Broken {
        fn kind(&self, path: &Path) -> io::Result<FileKind> {
            self.at(path).kind(path)
        }
        fn read_link(&self, path: &Path) -> io::Result<PathBuf> {
            self.at(path).read_link(path)
        }
        fn list(&self, folder: &Path, visit: &mut dyn FnMut(&OsStr, FileKind) -> bool) -> io::Result<()> {
            self.at(folder).list(folder, visit)
        }
    }
    for broken in ["/", "src/lib", "vault"] {
        let context = CONTEXT.clone().with_file_system(Arc::new(Broken(broken, disk())));
        // Twice, since a context keeps what it looked up.
        for _ in 0..2 {
            let verdict = POLICY.decide(&Request::command("ls; grep -r a src"), &context);
            assert!(
                verdict.decision() == Decision::Deny && verdict.reason().contains("panicked"),
                "{verdict:?}"
            );
        }
    }
}
