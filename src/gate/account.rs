//! The user and the machine that this process runs as. No variable is read, since a project can set those.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::thread;
use std::time::{Duration, Instant};

/// A directory service that is down must not hold the hook up until its agent goes ahead without it.
const LONGEST_WAIT: Duration = Duration::from_millis(500);

/// The user's name, or their number if they have none.
pub static USER: LazyLock<String> = LazyLock::new(|| {
    let uid = rustix::process::getuid().as_raw().to_string();
    let local = local_entry(&uid).and_then(|entry| Some(entry.split(':').next()?.to_owned()));
    local.or_else(|| ask_directory("/usr/bin/id", &["-unr"], LONGEST_WAIT)).unwrap_or(uid)
});

/// The home folder that the system has on record for the user.
#[cfg(feature = "cli")]
pub static HOME: LazyLock<Option<std::path::PathBuf>> = LazyLock::new(|| {
    let uid = rustix::process::getuid().as_raw().to_string();
    let (program, arguments) = if cfg!(target_os = "macos") {
        ("/usr/bin/id", vec!["-P"])
    } else {
        ("/usr/bin/getent", vec!["passwd", &uid])
    };
    // Without an answer the call is blocked, so this one is worth a longer wait.
    let entry = local_entry(&uid).or_else(|| ask_directory(program, &arguments, 10 * LONGEST_WAIT))?;
    // macOS has more fields, but there too only the shell comes after it.
    entry.rsplit(':').nth(1).filter(|home| home.starts_with('/')).map(Into::into)
});

pub static HOST: LazyLock<String> =
    LazyLock::new(|| rustix::system::uname().nodename().to_string_lossy().into_owned());

fn local_entry(uid: &str) -> Option<String> {
    entry_in(BufReader::new(File::open("/etc/passwd").ok()?), uid)
}

fn entry_in(passwd: impl BufRead, uid: &str) -> Option<String> {
    let mut lines =
        passwd.split(b'\n').map_while(Result::ok).map(|line| String::from_utf8_lossy(&line).into_owned());
    lines.find(|line| !line.starts_with('#') && line.split(':').nth(2) == Some(uid))
}

/// The users of LDAP and of macOS are not in `/etc/passwd`, and a static binary cannot load the C library's
/// modules that know them.
fn ask_directory(program: &str, arguments: &[&str], longest_wait: Duration) -> Option<String> {
    let mut command = Command::new(program);
    command.args(arguments).env_clear().stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let (mut child, start) = (command.spawn().ok()?, Instant::now());
    while child.try_wait().is_ok_and(|status| status.is_none()) && start.elapsed() < longest_wait {
        thread::sleep(Duration::from_millis(1));
    }
    child.kill().ok()?;
    let has_answer = child.wait().ok()?.success();
    let printed = io::read_to_string(child.stdout?).ok()?;
    has_answer.then(|| printed.trim_end().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_is_found_by_its_user_id() {
        let passwd = b"#old:x:7:7::/:\n\nodd:x:1:7:Ren\xe9:/:\ndev:x:7:1::/home/dev:/bin/sh\n";
        assert_eq!(entry_in(&passwd[..], "7").as_deref(), Some("dev:x:7:1::/home/dev:/bin/sh"));
        assert_eq!(entry_in(&passwd[..], "8"), None);
    }
}
