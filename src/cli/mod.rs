//! The command line: arguments and printing, with one file for each subcommand.

mod approvals;
mod approve;
mod batch;
mod built_in_text;
mod check;
mod compile;
mod completions;
mod diff;
mod doctor;
mod explain;
mod export;
mod failure;
mod fmt;
mod graph;
mod hook;
mod import;
mod init;
mod install;
mod lint;
mod log;
mod output;
mod outside;
mod plan_text;
mod proxy;
mod replay;
mod report;
mod rules;
mod run;
mod sarif;
mod serve;
mod setup;
mod shadow;
mod specs;
mod system;
mod target;
mod test;
mod trust;
mod under_review;
mod underline;
mod uninstall;
mod wrapped;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use self::failure::Failure;
use crate::{Decision, discovery};

/// Decides whether a coding agent's command, file change, fetch or tool call is allowed, asked or denied
#[derive(Parser)]
#[command(name = "tollgate", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Judge a command, or a batch of requests. Exits 0 for allow, 1 for deny, 3 for ask
    Check(check::Check),
    /// Show what each part of a command does, and which rule decides it. Exits as `check` does
    Explain(explain::Explain),
    /// Run a command with the kernel holding it to the policy. Exits as the command does
    Run(run::Run),
    /// Ask for a command to run outside confinement. The line that holds this is put to the owner
    Outside(outside::Outside),
    /// Write the starter policy into your configuration folder, for editing
    Init,
    /// Let this project's policy grant as well as tighten, until its files change
    Trust(trust::Trust),
    /// List the programs that have a spec, or print one spec
    Specs(specs::Specs),
    /// Print the built-in rule that a verdict cites, or a whole built-in file
    Rules(rules::Rules),
    /// Print a program's automaton in Graphviz's DOT
    Graph(graph::Graph),
    /// Print a script that completes tollgate's arguments in a shell
    Completions(completions::Completions),
    /// Decide requests and pass the owner's answers, as JSON lines on the standard streams
    Serve(serve::Serve),
    /// Allow, once, a call that its agent could not ask you about. Exits 1 if you say no
    Approve(approve::Approve),
    /// List or revoke remembered approvals
    Approvals(approvals::Approvals),
    /// Write a policy as an artifact, which `--policy` and the library load without compiling
    Compile(compile::Compile),
    /// Show requests that two policies decide differently. Exits 1 if the new one is, or may be, looser
    Diff(diff::Diff),
    /// Sum up audit logs: what was allowed, asked and denied, by which rules, and to whom
    Log(log::Log),
    /// Judge past sessions or shell history, and suggest rules that would save prompts
    Replay(replay::Replay),
    /// Print an agent's permission rules as a policy
    Import(import::Import),
    /// Print the policy's paths and hosts as the settings of an agent's own sandbox
    Export(export::Export),
    /// Run a policy's `expect` lines. Exits 1 if one fails
    Test(test::Test),
    /// Find rules that do not do what they seem to. Exits 1 if there are any
    Lint(lint::Lint),
    /// Lay policy files out in the one standard way
    Fmt(fmt::Fmt),
    /// Judge the tool call that an agent gives its hook on the standard input
    Hook(hook::Hook),
    /// Register the hook in the settings of an agent, or of each that is present
    Install(install::Install),
    /// Take the hook out of the settings of an agent, or of each that is present
    Uninstall(uninstall::Uninstall),
    /// Show the policies in force and whether each agent's hook would run. Exits 1 if there is a problem
    Doctor(doctor::Doctor),
    /// Run `codex app-server`, and answer the approval requests that the policy decides
    Proxy(proxy::Proxy),
}

/// What a subcommand ends with.
type Exit = Result<ExitCode, Failure>;

/// The subcommands and their options, for the test of tollgate's own spec.
#[cfg(feature = "unstable")]
pub fn command() -> clap::Command {
    Arguments::command()
}

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    // The hook runs before every tool call, so it does not wait for the other subcommands' parsers.
    let words = || std::env::args_os().skip(1);
    if words().next().is_some_and(|word| word == "hook")
        && let Ok(hook) = hook::Hook::try_parse_from(words())
    {
        return hook.run().unwrap_or_else(Failure::report);
    }
    if words().next().is_none()
        && let Some(exit) = hook::run_without_arguments()
    {
        return exit.unwrap_or_else(Failure::report);
    }
    if let Some(exit) = crate::confine::enforce::run_as_helper(words()) {
        return exit;
    }
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) => return failure::report_usage(error, Arguments::command()),
    };
    let exit = match arguments.command {
        Command::Check(check) => check.run(),
        Command::Explain(explain) => explain.run(),
        Command::Run(run) => run.run(),
        Command::Outside(outside) => outside.run(),
        Command::Export(export) => export.run(),
        Command::Init => init::run(),
        Command::Trust(trust) => trust.run(),
        Command::Specs(specs) => specs.run(),
        Command::Rules(rules) => rules.run(),
        Command::Graph(graph) => graph.run(),
        Command::Completions(completions) => completions.run(),
        Command::Hook(hook) => hook.run(),
        Command::Install(install) => install.run(),
        Command::Uninstall(uninstall) => uninstall.run(),
        Command::Doctor(doctor) => doctor.run(),
        Command::Proxy(proxy) => proxy.run(),
        Command::Serve(serve) => serve.run(),
        Command::Approve(approve) => approve.run(),
        Command::Approvals(approvals) => approvals.run(),
        Command::Compile(compile) => compile.run(),
        Command::Diff(diff) => diff.run(),
        Command::Log(log) => log.run(),
        Command::Replay(replay) => replay.run(),
        Command::Import(import) => import.run(),
        Command::Test(test) => test.run(),
        Command::Lint(lint) => lint.run(),
        Command::Fmt(fmt) => fmt.run(),
    };
    exit.unwrap_or_else(Failure::report)
}

fn exit_code(decision: Decision) -> ExitCode {
    ExitCode::from(match decision {
        Decision::Allow => 0,
        Decision::Deny => 1,
        Decision::Ask => 3,
    })
}
