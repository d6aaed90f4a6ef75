//! A policy's own meaning for yolo mode.
//!
//! An allowlist limits commands only, and no rule can tell `curl` from a fetch tool. So a policy that defines
//! both of the modes named here has its commands judged in one and its other requests in the other.

use std::sync::Arc;

use super::{ActiveMode, Modes};
use crate::automaton::Layer;
use crate::model::Request;

pub const MODE: &str = "yolo";
pub const COMMANDS: &str = "yolo_commands";
pub const TOOLS: &str = "yolo_tools";
/// The built-in modes that the pair stands in for. Without `bypass`, that would be a way around the lists.
pub const GRANTING_MODES: [&str; 2] = [MODE, "bypass"];

/// The modes in which a request made in one mode is judged.
pub struct Judged<'m> {
    pub mode: &'m ActiveMode,
    /// The mode that was stood in for, if a layer has tightened it. The stricter ruling counts.
    pub tightened: Option<&'m ActiveMode>,
}

impl Modes {
    /// `None` if no mode is spelled `wanted`.
    pub fn judging(&self, layers: &[Arc<Layer>], wanted: &str, request: &Request) -> Option<Judged<'_>> {
        let mode = self.get(layers, wanted)?;
        if GRANTING_MODES.contains(&mode.name.as_str())
            && let Some(commands) = self.get(layers, COMMANDS)
            && let Some(tools) = self.get(layers, TOOLS)
        {
            let is_command = matches!(request, Request::Command(_) | Request::Argv(_));
            let mut later_blocks = layers.iter().skip(1).flat_map(|layer| &layer.modes);
            let tightened = later_blocks.any(|block| block.name == mode.name).then_some(mode);
            return Some(Judged { mode: if is_command { commands } else { tools }, tightened });
        }
        Some(Judged { mode, tightened: None })
    }
}
