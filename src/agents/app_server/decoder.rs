//! Following the server's messages, to know what each question is about and which are still open.

use std::collections::HashMap;
use std::path::PathBuf;

use serde_json::Value;
use serde_json::value::RawValue;

use super::approval::{Approval, Kind};
use super::wire::{Change, Elicitation, Message, Notice, Params, Subject, changes, parse};

/// What a line from the server means to the one who approves.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// The server waits for [`Decoder::accept`] or [`Decoder::decline`].
    Approval(Box<Approval>),
    /// A question that cannot be judged, such as one about an unknown item.
    #[non_exhaustive]
    Unreadable {
        /// The line that declines it, to be sent to the server.
        reply: String,
        /// What is wrong with it.
        why: String,
    },
    /// The server no longer waits for these, as when a turn is interrupted.
    Withdrawn(Vec<Approval>),
    /// Anything else, which is the client's to handle.
    Other,
}

/// Reads the lines of one `codex app-server` connection. Lines that it returns end in a newline.
#[derive(Debug, Default)]
pub struct Decoder {
    threads: HashMap<String, Thread>,
    waiting: Vec<Approval>,
}

#[derive(Debug, Default)]
struct Thread {
    folder: Option<PathBuf>,
    /// By item id. A question about a file change does not repeat its paths.
    changes: HashMap<String, Vec<Change>>,
}

impl Decoder {
    /// A decoder for a new connection.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads one line from the server. It must be given all of them, in order.
    pub fn read_server(&mut self, line: &[u8]) -> Event {
        let Ok(message) = serde_json::from_slice::<Message<'_>>(line) else { return Event::Other };
        let withdrawn = match (message.id, message.method) {
            (Some(id), Some(method)) => return self.read_question(id, &method, message.params),
            (None, Some(method)) => self.read_notice(&method, message.params),
            // The reply to `thread/start`, `thread/resume` or `thread/fork` describes the thread too.
            (_, None) => self.read_notice("thread/started", message.result),
        };
        withdrawn.filter(|withdrawn| !withdrawn.is_empty()).map_or(Event::Other, Event::Withdrawn)
    }

    /// Reads a line that someone else sends to the server, which may answer a question.
    pub fn read_client(&mut self, line: &[u8]) {
        if let Ok(Message { id: Some(id), method: None, .. }) = serde_json::from_slice(line) {
            self.waiting.retain(|approval| approval.id != id);
        }
    }

    /// The questions that are still open, oldest first. While there is one, the agent needs approval.
    pub fn waiting(&self) -> &[Approval] {
        &self.waiting
    }

    /// The line that accepts once; `None` if the question has been answered or withdrawn.
    #[must_use = "the server waits for this line"]
    pub fn accept(&mut self, approval: &Approval) -> Option<String> {
        self.close(approval).map(|open| open.kind.reply(&open.id, Some(&open.permissions)))
    }

    /// The line that declines; `None` if the question has been answered or withdrawn.
    #[must_use = "the server waits for this line"]
    pub fn decline(&mut self, approval: &Approval) -> Option<String> {
        self.close(approval).map(|open| open.kind.reply(&open.id, None))
    }

    /// The lines that decline every open question, for when nobody is left to answer.
    #[must_use = "the server waits for these lines"]
    pub fn decline_all(&mut self) -> String {
        self.waiting.drain(..).map(|open| open.kind.reply(&open.id, None)).collect()
    }

    fn close(&mut self, approval: &Approval) -> Option<Approval> {
        let index = self.waiting.iter().position(|open| open == approval)?;
        Some(self.waiting.remove(index))
    }

    fn read_question(&mut self, id: Value, method: &str, params: Option<&RawValue>) -> Event {
        let is_about_a_tool = || {
            let kind = parse::<Elicitation>(params).ok().and_then(|asked| asked.meta?.codex_approval_kind);
            kind.is_some_and(|kind| kind == "mcp_tool_call")
        };
        let kind = match method {
            "item/commandExecution/requestApproval" => Kind::Command,
            "item/fileChange/requestApproval" => Kind::FileChange,
            "item/permissions/requestApproval" => Kind::Permissions,
            "mcpServer/elicitation/request" if is_about_a_tool() => Kind::McpTool,
            _ => return Event::Other,
        };
        let read = parse::<Params>(params).and_then(|params| {
            let thread = self.threads.get(&params.thread_id);
            let changes =
                thread.zip(params.item_id.as_ref()).and_then(|(thread, item)| thread.changes.get(item));
            let folder = thread.and_then(|thread| thread.folder.clone());
            Approval::new(id.clone(), kind, params, folder, changes.map(Vec::as_slice))
        });
        match read {
            Ok(approval) => {
                self.waiting.push(approval.clone());
                Event::Approval(Box::new(approval))
            }
            Err(why) => Event::Unreadable { reply: kind.reply(&id, None), why },
        }
    }

    /// Returns the questions that the notice withdraws.
    fn read_notice(&mut self, method: &str, params: Option<&RawValue>) -> Option<Vec<Approval>> {
        let notice = || parse::<Notice>(params).ok();
        match method {
            "thread/started" => {
                let Subject { id, cwd, .. } = notice()?.thread?;
                self.threads.entry(id).or_default().folder = Some(cwd?);
            }
            "item/started" | "item/completed" => {
                let Notice { thread_id, item, .. } = notice()?;
                let (known, item) = (&mut self.threads.entry(thread_id?).or_default().changes, item?);
                known.remove(&item.id);
                known.insert(item.id, changes(item.changes.as_deref()).filter(|_| method == "item/started")?);
            }
            "item/fileChange/patchUpdated" => {
                let notice = notice()?;
                let known = &mut self.threads.get_mut(&notice.thread_id?)?.changes;
                let (item, mut all) = known.remove_entry(&notice.item_id?)?;
                for change in changes(notice.changes.as_deref())? {
                    match all.iter_mut().find(|earlier| earlier.request() == change.request()) {
                        Some(earlier) => *earlier = change,
                        None => all.push(change),
                    }
                }
                known.insert(item, all);
            }
            "serverRequest/resolved" => {
                let id = notice()?.request_id?;
                return Some(self.waiting.extract_if(.., |open| open.id == id).collect());
            }
            "turn/completed" | "thread/closed" => {
                let id = notice()?.thread_id?;
                if let Some(thread) = self.threads.get_mut(&id) {
                    thread.changes.clear();
                }
                return Some(self.waiting.extract_if(.., |open| open.thread == id).collect());
            }
            _ => {}
        }
        None
    }
}
