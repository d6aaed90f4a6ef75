//! The files that an `apply_patch` touches.
//!
//! Only headers matter. Codex trims a line before it looks for one, so an indented header counts too,
//! even where it may be a line of context: a file too many is safe, and one too few is not.

use std::path::Path;

use crate::Request;
use crate::agents::input::readings;

pub const HEADERS: [&str; 4] = ["Add File", "Delete File", "Update File", "Move to"];

pub fn requests(patch: &str, cwd: &Path) -> Result<Vec<Request>, String> {
    requests_for(headers(patch), cwd)
}

/// The requests of a patch with these headers, each with its path.
pub fn requests_for<'p>(
    headers: impl Iterator<Item = (&'p str, &'p str)>,
    cwd: &Path,
) -> Result<Vec<Request>, String> {
    let (mut requests, mut updated) = (Vec::new(), Vec::new());
    for (header, path) in headers {
        if path.is_empty() {
            return Err(format!("the patch has `*** {header}:` without a path"));
        }
        let paths = readings(cwd, path);
        match header {
            "Add File" => requests.extend(paths.into_iter().map(Request::Create)),
            "Delete File" => requests.extend(paths.into_iter().map(Request::Delete)),
            "Update File" => {
                requests.extend(paths.iter().cloned().map(Request::Edit));
                updated = paths;
            }
            "Move to" if updated.is_empty() => {
                return Err("the patch moves a file before naming one".to_owned());
            }
            "Move to" => {
                for from in &updated {
                    requests.extend(paths.iter().map(|to| Request::rename(from, to)));
                }
            }
            _ => return Err(format!("the patch has an unknown header, `*** {header}:`")),
        }
    }
    if requests.is_empty() { Err("the patch names no file".to_owned()) } else { Ok(requests) }
}

/// Whether the meaning of the patch depends on the working directory.
#[cfg(feature = "cli")]
pub fn has_relative_path(patch: &str) -> bool {
    headers(patch).any(|(_, path)| Path::new(path).is_relative())
}

fn headers(patch: &str) -> impl Iterator<Item = (&str, &str)> {
    patch.lines().filter_map(|line| {
        let (header, path) = line.trim().strip_prefix("*** ")?.split_once(':')?;
        let is_known = HEADERS.contains(&header);
        // Other indented lines are the file's own text.
        (is_known || line.starts_with('*')).then(|| (header, path.strip_prefix(' ').unwrap_or(path)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(body: &str) -> Result<Vec<Request>, String> {
        requests(&format!("*** Begin Patch\n{body}\n*** End Patch\n"), Path::new("/p"))
    }

    #[test]
    fn every_header_is_a_request() {
        let patch = "*** Add File: n\n+x\n*** Update File: a\n*** Move to: /b\n@@\n-1\n*** End of File\n*** Delete File: d";
        let expected = [
            Request::Create("/p/n".into()),
            Request::Edit("/p/a".into()),
            Request::rename("/p/a", "/b"),
            Request::Delete("/p/d".into()),
        ];
        assert_eq!(read(patch).unwrap(), expected);
    }

    #[test]
    fn white_space_does_not_hide_a_header() {
        assert_eq!(read("\t *** Add File: a b \r\n+x").unwrap(), [Request::Create("/p/a b".into())]);
    }

    #[test]
    fn a_files_text_is_no_header() {
        let patch = "*** Update File: a\n@@\n *** Note: x\n+*** Delete File: b\n-*** Add File: c";
        assert_eq!(read(patch).unwrap(), [Request::Edit("/p/a".into())]);
    }

    #[test]
    fn what_is_not_understood_is_an_error() {
        for body in ["", "*** Add File:", "*** Move to: b", "*** Add File: a\n*** Copy File: b"] {
            assert!(read(body).is_err(), "{body}");
        }
    }
}
