//! Hosts Codex for one turn in this folder, and asks its owner on the terminal through the gate.
//!
//! ```sh
//! cargo run --example codex_host -- 'add a test for the parser' [MODE [POLICY]]
//! ```

use std::collections::HashMap;
use std::error::Error;
use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Sender};
use std::{env, thread};

use serde_json::{Value, json};
use tollgate::codex::{Approval, Decoder, Event, ThreadSettings};
use tollgate::{Context, Gate, Outcome, Policy};

type Fallible<T = ()> = Result<T, Box<dyn Error>>;

/// All that the host waits for comes through one channel, so an open card holds nothing else up.
enum News {
    Line(String),
    Decided(Box<Approval>, Outcome),
    ServerEnded,
}

struct Host {
    gate: Gate,
    prompt: String,
    server: ChildStdin,
    decoder: Decoder,
    news: Sender<News>,
    /// The gate's card for each of the server's open requests.
    cards: HashMap<Value, u64>,
}

fn main() -> Fallible {
    let mut arguments = env::args().skip(1);
    let prompt = arguments.next().ok_or("usage: codex_host PROMPT [MODE [POLICY]]")?;
    let mode = arguments.next().unwrap_or_else(|| "default".to_owned());
    let policy = Policy::builder().starter().files(arguments).build()?;
    let gate =
        Gate::builder(policy, Context::new(env::current_dir()?).with_mode(&mode)).default_memory().build()?;

    let mut codex =
        Command::new("codex").arg("app-server").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (server, output) = codex.stdin.take().zip(codex.stdout.take()).ok_or("codex has no pipes")?;
    let (news, inbox) = mpsc::channel();
    let mut host =
        Host { gate, prompt, server, decoder: Decoder::new(), news: news.clone(), cards: HashMap::new() };
    thread::spawn(move || {
        let lines = BufReader::new(output).lines().map_while(Result::ok);
        lines.map(News::Line).chain([News::ServerEnded]).try_for_each(|item| news.send(item).ok())
    });

    let result = host.run(inbox);
    // Open cards are withdrawn, and closing its input ends the server.
    host.cards.values().for_each(|card| drop(host.gate.cancel(*card)));
    drop(host);
    codex.wait()?;
    result
}

impl Host {
    fn run(&mut self, inbox: impl IntoIterator<Item = News>) -> Fallible {
        let client = json!({"clientInfo": {"name": "codex_host", "version": "1"}});
        self.send(&json!({"id": "initialize", "method": "initialize", "params": client}))?;
        for news in inbox {
            match news {
                News::Line(line) => {
                    self.approve(&line)?;
                    if self.converse(&serde_json::from_str(&line)?)? {
                        return Ok(());
                    }
                }
                News::Decided(approval, outcome) => {
                    self.reply(&approval, outcome.is_allowed(), outcome.reason())?
                }
                News::ServerEnded => break,
            }
        }
        Err("codex ended before the turn did".into())
    }

    fn approve(&mut self, line: &str) -> Fallible {
        match self.decoder.read_server(line.as_bytes()) {
            Event::Approval(approval) if approval.needs_owner() => {
                self.reply(&approval, false, "this host never widens the sandbox")?;
            }
            Event::Approval(approval) => {
                let context = approval.context(&self.gate.context());
                let pending = self.gate.submit(approval.call(), &context);
                if let Some(card) = pending.card() {
                    println!("[needs approval: {}]", approval.tool().escape_debug());
                    self.cards.insert(approval.id().clone(), card.id());
                }
                let news = self.news.clone();
                thread::spawn(move || news.send(News::Decided(approval, pending.wait())).ok());
            }
            Event::Unreadable { reply, why, .. } => {
                println!("[declined: {}]", why.escape_debug());
                self.server.write_all(reply.as_bytes())?;
            }
            Event::Withdrawn(approvals) => {
                let cards = approvals.iter().filter_map(|approval| self.cards.remove(approval.id()));
                // The owner may have answered at the same moment.
                cards.for_each(|card| drop(self.gate.cancel(card)));
            }
            Event::Other => self.refuse_other_request(&serde_json::from_str(line)?)?,
            _ => {}
        }
        Ok(())
    }

    fn reply(&mut self, approval: &Approval, is_allowed: bool, reason: &str) -> Fallible {
        self.cards.remove(approval.id());
        let line = if is_allowed { self.decoder.accept(approval) } else { self.decoder.decline(approval) };
        if let Some(line) = line {
            println!("[{}: {reason}]", if is_allowed { "accepted" } else { "declined" });
            self.server.write_all(line.as_bytes())?;
        }
        Ok(())
    }

    /// The server would wait for ever on a request that has no reply.
    fn refuse_other_request(&mut self, message: &Value) -> Fallible {
        let (Some(id), Some(_)) = (message.get("id"), message.get("method")) else { return Ok(()) };
        self.send(&json!({"id": id, "error": {"code": -32601, "message": "this host does not do that"}}))
    }

    /// Takes the conversation one step on. Returns whether the turn is over.
    fn converse(&mut self, message: &Value) -> Fallible<bool> {
        let text = |pointer| message.pointer(pointer).and_then(Value::as_str);
        if let Some(error) =
            message.get("error").or(message.pointer("/params/turn/error")).filter(|error| !error.is_null())
        {
            return Err(error.to_string().into());
        }
        match (text("/method"), text("/id")) {
            (None, Some("initialize")) => {
                let context = self.gate.context();
                // This host installs no hook, so only questions about reads can keep fences.
                let mut settings = json!(ThreadSettings::for_mode(context.mode()).asking_for_reads());
                settings["cwd"] = serde_json::to_value(context.cwd())?;
                self.send(&json!({"method": "initialized"}))?;
                self.send(&json!({"id": "thread", "method": "thread/start", "params": settings}))?;
            }
            (None, Some("thread")) => {
                let turn = json!({"threadId": text("/result/thread/id"), "input": [{"type": "text", "text": self.prompt}]});
                self.send(&json!({"id": "turn", "method": "turn/start", "params": turn}))?;
            }
            (Some("item/completed"), _) => {
                let said =
                    text("/params/item/text").or(text("/params/item/aggregatedOutput")).unwrap_or_default();
                // Escape sequences from the model could repaint a card.
                println!(
                    "{}",
                    said.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}")
                );
            }
            (Some("turn/completed"), _) => return Ok(true),
            _ => {}
        }
        Ok(false)
    }

    fn send(&mut self, message: &Value) -> Fallible {
        Ok(self.server.write_all(format!("{message}\n").as_bytes())?)
    }
}
