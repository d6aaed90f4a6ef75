//! OpenCode's sessions, which are in an SQLite database.
//!
//! The program `sqlite3` reads it. Linking SQLite in would add its size to every start of the hook.

use std::io::{self, Read};
use std::path::{self, Path};
use std::process::{Child, ChildStdout, Command, Stdio};

/// How such a file starts.
pub const MAGIC: &[u8] = b"SQLite format 3\0";

/// A line for each tool call, as `opencode export` would print a session with only that call.
const QUERY: &str = "
    SELECT json_object(
        'info', json_object('id', session.id, 'directory', session.directory),
        'messages', json_array(json_object('parts', json_array(
            json_remove(part.data, '$.state.output', '$.state.metadata', '$.state.attachments')))))
    FROM part JOIN session ON session.id = part.session_id
    WHERE json_extract(part.data, '$.type') = 'tool'";

/// The lines of that query. Reading them fails at their end if `sqlite3` did.
pub struct Rows {
    child: Child,
    output: ChildStdout,
}

impl Rows {
    pub fn new(database: &Path) -> io::Result<Self> {
        let mut command = Command::new("sqlite3");
        command.args(["-safe", "-readonly", "-batch", "-init", "/dev/null", "-cmd", ".timeout 5000"]);
        // A relative name could be taken for an option or a URI.
        command.arg(path::absolute(database)?).arg(QUERY);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(|cause| {
            io::Error::other(format!(
                "OpenCode's database is read with the program `sqlite3`, which does not start: {cause}"
            ))
        })?;
        let output = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Self { child, output })
    }
}

impl Read for Rows {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.output.read(buffer)?;
        if length == 0
            && !buffer.is_empty()
            && let Some(errors) = self.child.stderr.take()
        {
            let complaint = io::read_to_string(errors)?;
            if !self.child.wait()?.success() {
                let first = complaint.lines().next().unwrap_or_default();
                return Err(io::Error::other(format!(
                    "sqlite3 cannot read OpenCode's sessions in it: {first}"
                )));
            }
        }
        Ok(length)
    }
}
