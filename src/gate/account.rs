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
pub(super) static USER: LazyLock<String> = LazyLock::new(|| {
    let uid = rustix::process::getuid().as_raw().to_string();
    let local = File::open("/etc/passwd").ok().and_then(|file| name_in(BufReader::new(file), &uid));
    local.or_else(name_in_directory).unwrap_or(uid)
});

pub(super) static HOST: LazyLock<String> =
    LazyLock::new(|| rustix::system::uname().nodename().to_string_lossy().into_owned());

fn name_in(passwd: impl BufRead, uid: &str) -> Option<String> {
    passwd.split(b'\n').map_while(Result::ok).find_map(|line| {
        let line = String::from_utf8_lossy(&line);
        let mut fields = line.split(':');
        let name = fields.next().filter(|name| !name.starts_with('#'))?;
        (fields.nth(1)? == uid).then(|| name.to_owned())
    })
}

/// The users of LDAP and of macOS are not in `/etc/passwd`, and a static binary cannot load the C library's
/// modules that know them.
fn name_in_directory() -> Option<String> {
    let mut id = Command::new("/usr/bin/id");
    id.arg("-unr").env_clear().stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let (mut child, start) = (id.spawn().ok()?, Instant::now());
    while child.try_wait().is_ok_and(|status| status.is_none()) && start.elapsed() < LONGEST_WAIT {
        thread::sleep(Duration::from_millis(1));
    }
    child.kill().ok()?;
    let has_name = child.wait().ok()?.success();
    let printed = io::read_to_string(child.stdout?).ok()?;
    has_name.then(|| printed.trim_end().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_found_by_its_user_id() {
        let passwd = b"#old:x:7:7::/:\n\nodd:x:1:7:Ren\xe9:/:\ndev:x:7:1::/home/dev:/bin/sh\n";
        assert_eq!(name_in(&passwd[..], "7").as_deref(), Some("dev"));
        assert_eq!(name_in(&passwd[..], "8"), None);
    }
}
