//! The only place where generated lines run: bubblewrap, with no network, its own process table, an
//! unprivileged user, caps, and nothing of the machine but its programs, which are read-only.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use rustix::process::{Resource, getpid, getrlimit, getuid};

use crate::job::Job;
use crate::report::Report;

/// The first argument of the copy that runs inside.
pub const INSIDE: &str = "--inside-sandbox";
pub const MUTATED_RULES: &str = "/stage/rules";
/// Programs that do not come from the system's packages.
pub const STAGED_PROGRAMS: &str = "/stage/bin";

const NOBODY: u32 = 65534;
const ISOLATION: &str = "--unshare-all --unshare-user --disable-userns --uid 1000 --gid 1000 --cap-drop ALL \
    --hostname sandbox --die-with-parent --new-session --clearenv --setenv PATH /usr/bin:/bin";
const MOUNTS: &str = "--ro-bind /usr /usr --ro-bind /bin /bin --ro-bind /lib /lib --ro-bind-try /lib64 /lib64 \
    --ro-bind-try /etc/alternatives /etc/alternatives --ro-bind-try /etc/ld.so.cache /etc/ld.so.cache \
    --proc /proc --dev /dev --remount-ro /dev --size 67108864 --tmpfs /sandbox --size 67108864 --tmpfs /tmp \
    --remount-ro / --chdir /sandbox";
/// Each process gets 2 GiB of address space and files of 16 MiB. The fixture caps each line's time.
const CAPS: &str = "prlimit --nproc=128 --as=2147483648 --fsize=16777216 --core=0";

/// A folder that holds what a sandbox needs: this program, cargo, and the rules with wrong specs.
pub struct Sandbox {
    stage: tempfile::TempDir,
}

impl Sandbox {
    pub fn new(mutations: &[(&str, &str, &str)]) -> Self {
        let stage = tempfile::tempdir().unwrap();
        let path = stage.path();
        fs::copy(std::env::current_exe().unwrap(), path.join("execution")).unwrap();
        fs::create_dir(path.join("bin")).unwrap();
        fs::copy(env!("CARGO"), path.join("bin/cargo")).unwrap();
        fs::write(path.join("passwd"), "tester:x:1000:1000::/sandbox/home:/bin/sh\n").unwrap();
        copy_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("rules"), &path.join("rules"));
        for (file, right, wrong) in mutations {
            let file = path.join("rules/commands").join(file);
            let text = fs::read_to_string(&file).unwrap();
            assert!(text.contains(right), "{} no longer holds `{right}`", file.display());
            fs::write(file, text.replacen(right, wrong, 1)).unwrap();
        }
        open_to_all(path);
        Self { stage }
    }

    pub fn run(&self, job: &Job) -> Report {
        let mut bwrap = Command::new("bwrap");
        bwrap.args(ISOLATION.split_whitespace());
        bwrap.arg("--ro-bind").arg(self.stage.path()).arg("/stage");
        bwrap.arg("--ro-bind").arg(self.stage.path().join("passwd")).arg("/etc/passwd");
        bwrap.args(MOUNTS.split_whitespace()).args(CAPS.split_whitespace());
        bwrap.args(["/stage/execution", INSIDE, &serde_json::to_string(job).unwrap()]);
        // Root stays root to the kernel under any other number, and no cap on processes binds it.
        if getuid().is_root() {
            bwrap.uid(NOBODY).gid(NOBODY);
        }
        let output = bwrap.current_dir("/").stderr(Stdio::inherit()).output().expect("bubblewrap is needed");
        assert!(output.status.success(), "the sandbox failed: {}", output.status);
        serde_json::from_slice(&output.stdout).unwrap()
    }
}

/// Refuses to go on anywhere but in the sandbox.
pub fn assert_inside() {
    let routes = fs::read_to_string("/proc/net/route").unwrap();
    assert!(routes.lines().count() <= 1, "there is a network");
    assert_eq!(getpid().as_raw_nonzero().get(), 2, "the process table is shared");
    assert!(!getuid().is_root() && !Path::new("/home").exists(), "the machine is within reach");
    assert!([Resource::Nproc, Resource::As].iter().all(|cap| getrlimit(*cap).maximum.is_some()), "no caps");
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let to = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &to);
        } else {
            fs::copy(entry.path(), to).unwrap();
        }
    }
}

fn open_to_all(path: &Path) {
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    fs::read_dir(path).into_iter().flatten().for_each(|entry| open_to_all(&entry.unwrap().path()));
}
