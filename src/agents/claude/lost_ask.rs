//! The calls for which Claude Code forgets a hook's `ask`.
//!
//! When a call also writes to a path that Claude Code protects, its own question takes the place of the
//! hook's. In `bypassPermissions` that question then answers itself, and in `auto` and `plan` a classifier
//! answers it. So `touch .vscode; …` would cancel any ask.

use std::path::Path;

use serde_json::Value;

use crate::agents::input::real_path;
use crate::model::Partial;
use crate::{EffectKind, Verdict};

pub const ADVICE: &str = "This needs the owner's approval, and in this permission mode Claude Code may skip \
    the prompt for a call that writes. If the writing is beside the point, send the rest as a call of its own";

/// The programs whose operands Claude Code takes for written, even after `--help`.
const WRITING_PROGRAMS: &[&str] = &["cp", "mkdir", "mv", "rm", "rmdir", "sed", "tee", "touch"];

/// How the protected names start that do not start with a dot.
const PROTECTED_NAMES: &[&str] =
    &["bunfig.toml", "gradle-wrapper.", "lefthook", "maven-wrapper.", "pyrightconfig.json"];

/// Whether an `ask` in reply to `message` might never reach the owner.
pub fn is_possible(message: &Value, verdicts: &[Verdict]) -> bool {
    let text = |pointer| message.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
    let command = text("/tool_input/command").replace("\\\n", "").replace(['\'', '"', '\\'], "");
    let rulings = verdicts.iter().flat_map(Verdict::rulings);
    let changes =
        rulings.filter(|ruling| matches!(ruling.effect(), Some(EffectKind::Write | EffectKind::Delete)));
    let written: Vec<_> = changes.map(|ruling| ruling.raw_target()).collect();
    // Claude Code goes by the text, so a write counts even where it would never happen.
    let writes = !written.is_empty()
        || words(&command).any(|word| WRITING_PROGRAMS.contains(&word))
        || redirects_to_file(&command);
    match text("/permission_mode") {
        "bypassPermissions" => writes,
        "auto" | "plan" if writes => {
            let cwd = Path::new(text("/cwd"));
            written
                .iter()
                .copied()
                .chain(words(&command).map(Partial::new))
                .any(|path| may_be_protected(path, cwd))
        }
        _ => false,
    }
}

fn words(command: &str) -> impl Iterator<Item = &str> {
    command.split(|c: char| c.is_whitespace() || ";&|()<>`=".contains(c)).filter(|word| !word.is_empty())
}

fn redirects_to_file(command: &str) -> bool {
    let is_descriptor = |rest: &str| {
        let word = rest.strip_prefix('&').and_then(|rest| words(rest).next());
        word.is_some_and(|word| word == "-" || word.parse::<u8>().is_ok())
    };
    let mut targets = command.split('>').skip(1).filter(|rest| !rest.is_empty());
    targets.any(|rest| !is_descriptor(rest) && words(rest).next() != Some("/dev/null"))
}

/// Claude Code also distrusts names that Windows would read as others: `PROGRA~1`, or one with a final dot.
fn may_be_protected(path: Partial<'_>, cwd: &Path) -> bool {
    let Some(path) = path.known() else { return true };
    let is_protected = |name: &str| {
        let name = name.to_ascii_lowercase();
        !matches!(name.as_str(), "." | ".." | "~")
            && (name.starts_with('.')
                || name.ends_with('.')
                || name.contains('~')
                || PROTECTED_NAMES.iter().any(|start| name.starts_with(start)))
    };
    let named = cwd.join(path);
    let spellings = [real_path(&named), named];
    spellings.iter().flatten().any(|name| is_protected(&name.to_string_lossy()))
}
