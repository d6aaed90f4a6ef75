//! `serve`: a gate for any language, over JSON lines on the standard streams.
//!
//! Lines are judged in the order that they come. A request that waits for the owner waits on a thread of its
//! own, so it holds no other up.

use std::io::{self, BufRead};
use std::process::ExitCode;
use std::thread::{self, Scope};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::output::write_json;
use super::setup::{PolicyArgs, own_program};
use super::{Exit, Failure};
use crate::model::RequestLine;
use crate::{Answer, Approver, Call, Gate, GateBuilder, GateError, GateErrorKind, Outcome, Pending, Request};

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

/// Unknown keys are errors, since a misspelt `mode` or `cwd` must not be taken for none.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
enum Message {
    Check(Call),
    Decide(Call),
    Preview(Call),
    Record(Recorded),
    Answer { card: u64, answer: String, message: Option<String> },
    Cancel { card: u64 },
    Fail { card: u64, message: String },
    Waiting {},
    SetMode { mode: String },
    Approvals {},
    Revoke { approval: String },
    Reload {},
}

#[derive(Deserialize)]
struct Recorded {
    answer: Option<String>,
    message: Option<String>,
    /// It gets all other keys, and refuses those that it does not know.
    #[serde(flatten)]
    call: Call,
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

fn send_error(id: &Value, failure: Failure) -> Result<(), Failure> {
    let (cause, faults) = match &failure {
        Failure::ClosedPipe => return Err(failure),
        Failure::Gate(error) => (error.kind(), error.faults().to_vec()),
        Failure::Policy(error) => (GateErrorKind::Policy, error.faults()),
        _ => (GateErrorKind::Other, Vec::new()),
    };
    send(
        id,
        "error",
        json!({"decision": "deny", "cause": cause, "reason": failure.to_string(), "faults": faults}),
    )
}

fn invalid(why: impl std::fmt::Display) -> Failure {
    GateError::of_kind(GateErrorKind::InvalidInput, why).into()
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
            let server = Server { gate: &gate, policy: &self.policy, scope };
            let served = io::stdin().lock().split(b'\n').try_for_each(|line| server.serve_line(&line?));
            // Nobody is left to answer. A card that timed out meanwhile needs no cancelling.
            gate.waiting().iter().for_each(|card| drop(gate.cancel(card.id())));
            served.map(|()| ExitCode::SUCCESS)
        })
    }
}

struct Server<'s, 'e> {
    gate: &'e Gate,
    policy: &'e PolicyArgs,
    scope: &'s Scope<'s, 'e>,
}

impl Server<'_, '_> {
    fn serve_line(&self, line: &[u8]) -> Result<(), Failure> {
        if line.trim_ascii().is_empty() {
            return Ok(());
        }
        let mut id = Value::Null;
        let message = RequestLine::parse_object(line).and_then(|mut fields| {
            id = fields.remove("id").unwrap_or_default();
            serde_json::from_value(fields.into()).map_err(|cause| format!("the line is no message: {cause}"))
        });
        let handled = message.map_err(invalid).and_then(|message| self.handle(&id, message));
        handled.or_else(|failure| send_error(&id, failure))
    }

    fn handle(&self, id: &Value, message: Message) -> Result<(), Failure> {
        let (gate, context) = (self.gate, self.gate.context());
        match message {
            Message::Check(call) => {
                let [request] = call.requests() else { return Err(invalid("check takes one request")) };
                return send(id, "verdict", gate.check_in(request, &call.context(&context)));
            }
            Message::Decide(call) => return self.settle(id, gate.submit(call, &context)),
            Message::Preview(call) => return send(id, "preview", gate.preview(&call, &context)),
            Message::Record(Recorded { answer, message, call }) => {
                let answer = answer.map(|name| Answer::named(&name, message.as_deref())).transpose()?;
                return send_outcome(gate, id, &gate.record(call, &context, answer));
            }
            Message::Waiting {} => return send(id, "waiting", json!({"cards": gate.waiting()})),
            Message::Approvals {} => return send(id, "approvals", json!({"approvals": gate.approvals()})),
            Message::Reload {} => {
                let found = self.policy.discover(None)?;
                gate.set_policy(found.policy)?;
                return send(id, "ok", json!({"notices": found.notices}));
            }
            Message::Answer { card, answer, message } => {
                gate.answer(card, Answer::named(&answer, message.as_deref())?)?;
            }
            Message::Cancel { card } => gate.cancel(card)?,
            Message::Fail { card, message } => gate.fail(card, message)?,
            Message::SetMode { mode } => gate.set_mode(&mode)?,
            Message::Revoke { approval } => gate.revoke(&approval)?,
        }
        send(id, "ok", Map::new())
    }

    fn settle(&self, id: &Value, pending: Pending) -> Result<(), Failure> {
        let (gate, id) = (self.gate, id.clone());
        let Some(card) = pending.card() else { return send_outcome(gate, &id, &pending.wait()) };
        send(&id, "card", json!({"card": card}))?;
        // If the output has closed, the main loop meets that too.
        thread::Builder::new()
            .spawn_scoped(self.scope, move || drop(send_outcome(gate, &id, &pending.wait())))?;
        Ok(())
    }
}

#[derive(Serialize)]
struct WithCommands<'a> {
    #[serde(flatten)]
    outcome: &'a Outcome,
    commands: Vec<Value>,
}

fn send_outcome(gate: &Gate, id: &Value, outcome: &Outcome) -> Result<(), Failure> {
    if !gate.is_confining() || !outcome.is_allowed() {
        return send(id, "outcome", outcome);
    }
    match outcome.requests().iter().map(|request| command(gate, request, outcome)).collect() {
        Ok(commands) => send(id, "outcome", WithCommands { outcome, commands }),
        Err(failure) => send_error(id, failure),
    }
}

/// What the client spawns for the request, or `null` if that is no command.
fn command(gate: &Gate, request: &Request, outcome: &Outcome) -> Result<Value, Failure> {
    if !matches!(request, Request::Command(_) | Request::Argv(_)) {
        return Ok(Value::Null);
    }
    let command = gate.command(request, outcome).map_err(super::run::not_started)?;
    let words = [command.get_program()].into_iter().chain(command.get_args());
    let argv: Option<Vec<_>> = words.map(|word| word.to_str()).collect();
    let argv = argv.ok_or_else(|| Failure::new("tollgate's own path is not UTF-8"))?;
    Ok(json!({"argv": argv, "cwd": command.get_current_dir().and_then(|folder| folder.to_str())}))
}
