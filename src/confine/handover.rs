//! Giving a plan to the binary on its command line, which needs no file and no open descriptor.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use super::{ConfineError, Plan};

/// The pieces of the plan's JSON follow it, then `--` and the command.
pub(super) const PLAN_ARGUMENT: &str = "--confine-plan";
/// Linux takes no argument past 128 KiB.
const LONGEST_PIECE: usize = 100 << 10;
/// No piece is then taken for the `--` after the last.
const PIECE_MARK: char = '+';

impl Plan {
    /// A command that has the `tollgate` binary at this path run `program` under the plan. Add the program's
    /// arguments to it.
    pub fn command(&self, tollgate: &Path, program: impl AsRef<OsStr>) -> Result<Command, ConfineError> {
        let json = serde_json::to_string(self).map_err(|cause| ConfineError::Plan(cause.to_string()))?;
        let mut command = Command::new(tollgate);
        command.arg(PLAN_ARGUMENT);
        let mut piece = String::from(PIECE_MARK);
        for character in json.chars() {
            if piece.len() >= LONGEST_PIECE {
                command.arg(std::mem::replace(&mut piece, PIECE_MARK.into()));
            }
            piece.push(character);
        }
        command.args([&piece, "--"]).arg(program);
        Ok(command)
    }

    /// Reads the arguments that [`Plan::command`] wrote, up to the program.
    #[cfg(feature = "cli")]
    pub(super) fn from_arguments(
        arguments: &mut impl Iterator<Item = std::ffi::OsString>,
    ) -> Result<Self, ConfineError> {
        let pieces = arguments.take_while(|argument| argument != "--");
        let json: Option<String> =
            pieces.map(|piece| Some(piece.to_str()?.strip_prefix(PIECE_MARK)?.to_owned())).collect();
        serde_json::from_str(&json.unwrap_or_default())
            .map_err(|cause| ConfineError::Plan(format!("the plan cannot be read: {cause}")))
    }
}
