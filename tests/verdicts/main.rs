//! Verdicts through the public API, in a small home folder on the real disk. No command is ever run.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, missing_docs, reason = "tests")]

mod ambient;
mod cases;
mod confined;
mod credentials;
mod fences;
mod git;
mod home;
mod hosts;
mod losses;
mod names;
mod ranges;
mod real_searches;
mod requests;
mod rules;
mod runners;
mod searches;
mod secrets;
mod settings;
mod shell;
mod slow_disk;
mod sql;
mod temporary;
mod tools;
mod tools_mcp;
mod tools_servers;
mod words;
mod workspaces;
mod zsh;
