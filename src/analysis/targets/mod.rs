//! From an argument to the files and hosts that it names.

pub(super) mod disk_changes;
pub(super) mod files;
pub(super) mod host;
pub(super) mod network;
pub(super) mod races;
