//! `serve`: a gate for any language, over JSON lines on the standard streams.
//!
//! Lines are judged in the order that they come. A request that waits for the owner waits on a thread of its
//! own, so it holds no other up.

use std::io::{self, BufRead};
use std::path::PathBuf;
use std::process::ExitCode;
use std::thread::{self, Scope};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::output::write_json;
use super::setup::{PolicyArgs, own_program, request_context};
use super::{Exit, Failure};
use crate::model::RequestLine;
use crate::{Answer, Approver, Gate, GateBuilder, Outcome, Pending, Request};

const VERSION: u32 = 1;

#[derive(clap::Args)]
pub struct Serve {
    #[command(flatten)]
    policy: PolicyArgs,
    /// Deny a request whose card has had no answer for this long, such as 90s or 5min
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    timeout: Option<Duration>,
    /// Declare that you run each allowed command as its outcome gives it, so that a mode can confine it
    #[arg(long)]
    confine: bool,
}

/// A misspelt `mode` or `cwd` must not be taken for none, so unknown keys are errors.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
enum Message {
    Check {
        request: Request,
        cwd: Option<PathBuf>,
        mode: Option<String>,
    },
    Decide {
        request: Option<Request>,
        requests: Option<Vec<Request>>,
        cwd: Option<PathBuf>,
        mode: Option<String>,
    },
    Answer {
        card: u64,
        answer: AnswerWord,
        message: Option<String>,
    },
    Cancel {
        card: u64,
    },
    Waiting {},
    SetMode {
        mode: String,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum AnswerWord {
    Once,
    Session,
    Always,
    No,
}

#[derive(Serialize)]
struct Reply<'a, T> {
    id: &'a Value,
    r#type: &'a str,
    #[serde(flatten)]
    body: T,
}

fn send(id: &Value, r#type: &str, body: impl Serialize) -> Result<(), Failure> {
    Ok(write_json(&mut io::stdout().lock(), &Reply { id, r#type, body })?)
}

impl Serve {
    pub fn run(self) -> Exit {
        let confiner = self.confine.then(own_program).transpose()?;
        let by_messages = |gate: GateBuilder| {
            let gate = confiner.into_iter().fold(gate, GateBuilder::confining);
            self.timeout.into_iter().fold(gate, GateBuilder::timeout).approver(Approver::deferred(|_| Ok(())))
        };
        let gate = self.policy.load_with(None, by_messages)?.gate;
        send(&Value::Null, "ready", json!({"version": VERSION, "mode": gate.context().mode()}))?;
        thread::scope(|scope| {
            let served =
                io::stdin().lock().split(b'\n').try_for_each(|line| serve_line(&gate, &line?, scope));
            // Nobody is left to answer. A card that timed out meanwhile needs no cancelling.
            gate.waiting().iter().for_each(|card| drop(gate.cancel(card.id())));
            served.map(|()| ExitCode::SUCCESS)
        })
    }
}

fn serve_line<'s>(gate: &Gate, line: &[u8], scope: &'s Scope<'s, '_>) -> Result<(), Failure> {
    if line.trim_ascii().is_empty() {
        return Ok(());
    }
    let mut id = Value::Null;
    let message = RequestLine::parse_object(line).and_then(|mut fields| {
        id = fields.remove("id").unwrap_or_default();
        serde_json::from_value(fields.into()).map_err(|cause| format!("the line is no message: {cause}"))
    });
    match message.map_err(Failure::new).and_then(|message| handle(gate, &id, message, scope)) {
        Err(Failure::ClosedPipe) => Err(Failure::ClosedPipe),
        Err(failure) => send(&id, "error", json!({"decision": "deny", "reason": failure.to_string()})),
        Ok(()) => Ok(()),
    }
}

fn handle<'s>(gate: &Gate, id: &Value, message: Message, scope: &'s Scope<'s, '_>) -> Result<(), Failure> {
    match message {
        Message::Check { request, cwd, mode } => {
            return send(id, "verdict", gate.check_in(&request, &request_context(gate, cwd, mode)));
        }
        Message::Decide { request, requests, cwd, mode } => {
            let requests = match (request, requests) {
                (Some(request), None) => vec![request],
                (None, Some(requests)) => requests,
                _ => return Err(Failure::new("decide takes exactly one of request and requests")),
            };
            let pending = gate.request_all_async(requests.clone(), &request_context(gate, cwd, mode));
            return settle(Deciding { id: id.clone(), gate: gate.clone(), requests }, pending, scope);
        }
        Message::Waiting {} => return send(id, "waiting", json!({"cards": gate.waiting()})),
        Message::Answer { card, answer, message } => {
            let answer = match answer {
                AnswerWord::Once => Answer::Once,
                AnswerWord::Session => Answer::Session,
                AnswerWord::Always => Answer::Always,
                AnswerWord::No => Answer::No(message.unwrap_or_default()),
            };
            gate.answer(card, answer)?;
        }
        Message::Cancel { card } => gate.cancel(card)?,
        Message::SetMode { mode } => gate.set_mode(&mode)?,
    }
    send(id, "ok", json!({}))
}

fn settle<'s>(deciding: Deciding, pending: Pending, scope: &'s Scope<'s, '_>) -> Result<(), Failure> {
    let Some(card) = pending.card() else { return deciding.send_outcome(&pending.wait()) };
    send(&deciding.id, "card", json!({"card": card}))?;
    // If the output has closed, the main loop meets that too.
    thread::Builder::new().spawn_scoped(scope, move || drop(deciding.send_outcome(&pending.wait())))?;
    Ok(())
}

/// A `decide` that has no outcome yet.
struct Deciding {
    id: Value,
    gate: Gate,
    requests: Vec<Request>,
}

#[derive(Serialize)]
struct WithCommands<'a> {
    #[serde(flatten)]
    outcome: &'a Outcome,
    commands: Vec<Value>,
}

impl Deciding {
    fn send_outcome(&self, outcome: &Outcome) -> Result<(), Failure> {
        if !self.gate.is_confining() || !outcome.is_allowed() {
            return send(&self.id, "outcome", outcome);
        }
        match self.requests.iter().map(|request| self.command(request, outcome)).collect() {
            Ok(commands) => send(&self.id, "outcome", WithCommands { outcome, commands }),
            Err(failure) => {
                send(&self.id, "error", json!({"decision": "deny", "reason": failure.to_string()}))
            }
        }
    }

    /// What the client spawns for the request, or `null` if that is no command.
    fn command(&self, request: &Request, outcome: &Outcome) -> Result<Value, Failure> {
        if !matches!(request, Request::Command(_) | Request::Argv(_)) {
            return Ok(Value::Null);
        }
        let command = self.gate.command(request, outcome).map_err(super::run::not_started)?;
        let words = [command.get_program()].into_iter().chain(command.get_args());
        let argv: Option<Vec<_>> = words.map(|word| word.to_str()).collect();
        let argv = argv.ok_or_else(|| Failure::new("tollgate's own path is not UTF-8"))?;
        Ok(json!({"argv": argv, "cwd": command.get_current_dir().and_then(|folder| folder.to_str())}))
    }
}
