//! The plan for confining a command, as the library gives it. `tests/confinement` has the kernel enforce it.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tollgate::confine::{self, ConfineError, Permission, Plan};
use tollgate::{Context, FileKind, FileSystem, Policy, Request};

use crate::support::Scratch;

fn plan(scratch: &Scratch, policy: &str, line: &str) -> Plan {
    let policy = Policy::compile(policy).unwrap();
    let context = Context::new(&scratch.project).with_home(&scratch.home).with_mode("accept_edits");
    let context = context.with_variables([("HOME", &scratch.home)]);
    let request = Request::command(line);
    Plan::for_line(&policy, &context, &request, &policy.decide(&request, &context)).unwrap()
}

#[test]
fn each_wall_has_its_rule_and_survives_serialising() {
    let scratch = Scratch::laid_out("home", "home/app");
    scratch
        .write("a/B.Pem", "")
        .write("a/open.pem", "")
        .write("node_modules/c.pem", "")
        .write("deploy/x", "");
    let policy = "guard \"./deploy\"\nfence \"**/*.pem\" except \"**/open.pem\" because \"keys\"";
    let plan = plan(&scratch, policy, "make");
    for (name, expected) in [
        ("a/B.Pem", Permission::None),
        ("a/open.pem", Permission::Write),
        ("node_modules/c.pem", Permission::Write),
        ("deploy/x", Permission::Read),
        ("~/notes", Permission::Read),
    ] {
        assert_eq!(plan.permission(&scratch.path(name)), expected, "{name}");
    }
    let origin = &plan.wall_around(&scratch.path("a/B.Pem")).unwrap().origin;
    assert_eq!((origin.place.clone(), origin.because.as_deref()), (Some(("policy".into(), 2)), Some("keys")));
    assert_eq!(serde_json::from_str::<Plan>(&serde_json::to_string(&plan).unwrap()).unwrap(), plan);
}

#[test]
fn only_a_visible_change_by_git_opens_the_repository() {
    let scratch = Scratch::laid_out("home", "home/app");
    for (line, expected) in [
        ("git commit -m x", true),
        ("make && git stash", true),
        ("git log", false),
        ("kill 1", false),
        ("./git commit", false),
    ] {
        assert_eq!(plan(&scratch, "", line).repository_is_writable, expected, "{line}");
    }
}

#[test]
fn hosts_come_from_rules_and_from_what_the_line_may_reach() {
    let scratch = Scratch::laid_out("home", "home/app");
    let policy = "allow network \"*.example.org\", \"db.test:5432\"\nask network \"admin.example.org\"\nallow run curl";
    let hosts = plan(&scratch, policy, "curl https://named.test/ && wget https://asked.test/").hosts;
    for (host, port, expected) in [
        ("pkg.example.org", 8080, true),
        ("admin.example.org", 443, false),
        ("db.test", 5432, true),
        ("db.test", 22, false),
        ("named.test", 443, true),
        ("named.test", 22, false),
        ("asked.test", 443, false),
    ] {
        assert_eq!(hosts.allows(host, port), expected, "{host}:{port}");
    }
}

/// Only `/work` exists, and its listing never ends.
struct Endless;

impl FileSystem for Endless {
    fn kind(&self, path: &Path) -> io::Result<FileKind> {
        if path == Path::new("/work") { Ok(FileKind::Folder) } else { Err(io::ErrorKind::NotFound.into()) }
    }

    fn read_link(&self, _: &Path) -> io::Result<PathBuf> {
        Err(io::ErrorKind::NotFound.into())
    }

    fn list(&self, folder: &Path, visit: &mut dyn FnMut(&OsStr, FileKind) -> bool) -> io::Result<()> {
        while folder == Path::new("/work") && visit(OsStr::new("x"), FileKind::File) {}
        Ok(())
    }

    fn read(&self, _: &Path, _: u64) -> io::Result<Vec<u8>> {
        Err(io::ErrorKind::NotFound.into())
    }
}

#[test]
fn there_is_no_plan_past_the_budget_or_in_an_unknown_mode() {
    let policy = Policy::builder().build().unwrap();
    let context = Context::new("/work").with_home("/home/dev").with_file_system(Arc::new(Endless));
    assert_eq!(Plan::new(&policy, &context), Err(ConfineError::Budget("/work".into())));
    let unknown = Plan::new(&policy, &context.with_mode("nope")).unwrap_err();
    assert_eq!(unknown.to_string(), "there is no mode `nope`");
}

#[test]
fn a_program_that_merely_succeeds_does_not_pass_the_probe() {
    for program in ["/usr/bin/true", "/no/such/tollgate"] {
        assert!(matches!(confine::probe(Path::new(program)), Err(ConfineError::Unavailable(_))), "{program}");
    }
}
