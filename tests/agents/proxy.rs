//! `tollgate proxy codex` between the test, as its client, and a fake server.

use std::io::{BufRead, BufReader, Write};
use std::process::Child;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::decoder::side;
use crate::scratch::Scratch;

const PATIENCE: Duration = Duration::from_secs(20);

struct Client {
    proxy: Child,
    lines: Receiver<Vec<u8>>,
}

impl Client {
    fn start(scratch: &Scratch, mode: &str, server_mood: &str) -> Self {
        let mut command = scratch.command(&format!("proxy codex --mode {mode} -- python3"));
        let server = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/agents/fake_server.py");
        let mut proxy = command.args([server, server_mood]).spawn().unwrap();
        let (output, (sender, lines)) = (BufReader::new(proxy.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || output.split(b'\n').try_for_each(|line| sender.send(line.unwrap())));
        Self { proxy, lines }
    }

    fn send(&mut self, line: impl AsRef<[u8]>) {
        self.proxy.stdin.as_mut().unwrap().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    fn next(&self) -> Vec<u8> {
        self.lines.recv_timeout(PATIENCE).unwrap()
    }

    /// Has the server say this. Returns `passed` if it arrives unchanged, else the proxy's answer.
    fn hear(&mut self, message: &Value) -> String {
        self.send(format!("say {message}"));
        let line = String::from_utf8(self.next()).unwrap();
        let Some(reply) = line.strip_prefix("heard ") else {
            assert_eq!(line, message.to_string());
            return "passed".to_owned();
        };
        let reply: Value = serde_json::from_str(reply).unwrap();
        assert_eq!(reply["id"], message["id"]);
        let result = &reply["result"];
        result["decision"]
            .as_str()
            .or(result["action"].as_str())
            .map_or_else(|| result.to_string(), str::to_owned)
    }

    /// What becomes of the question in a recorded conversation.
    fn replay(&mut self, scratch: &Scratch, name: &str) -> String {
        let messages = side(&scratch.recorded(&format!("codex-appserver-{name}.jsonl")), "server");
        let mut fates: Vec<_> = messages.iter().map(|message| self.hear(message)).collect();
        let fate = fates.remove(1);
        assert!(fates.iter().all(|fate| fate == "passed"));
        fate
    }

    fn status(&mut self) -> Option<i32> {
        let started = Instant::now();
        while self.proxy.try_wait().unwrap().is_none() {
            assert!(started.elapsed() < PATIENCE, "the proxy hangs");
            std::thread::sleep(Duration::from_millis(10));
        }
        self.proxy.wait().unwrap().code()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.proxy.kill().and_then(|()| self.proxy.wait()).unwrap();
    }
}

fn asking(id: u32, script: &str) -> Value {
    let params = json!({"threadId": "t", "command": format!("/bin/bash -lc '{script}'")});
    json!({"id": id, "method": "item/commandExecution/requestApproval", "params": params})
}

#[test]
fn fences_rules_and_the_mode_decide() {
    let fences = r#"fence "./e", "./b.txt", "./m""#;
    for (policy, mode, expected) in [
        ("", "default", ["passed", "passed", "passed"]),
        ("", "bypass", ["accept", "accept", "accept"]),
        ("", "plan", ["decline", "decline", "decline"]),
        ("allow delete \"./\"", "accept_edits", ["passed", "accept", "passed"]),
        ("allow run touch\nallow tool \"mcp__notes__*\"", "accept_edits", ["accept", "passed", "accept"]),
        (fences, "bypass", ["decline", "decline", "decline"]),
    ] {
        let scratch = Scratch::new(policy);
        let mut client = Client::start(&scratch, mode, "");
        assert_eq!(
            ["command", "filechange", "mcp"].map(|name| client.replay(&scratch, name)),
            expected,
            "{policy} in {mode}"
        );
    }
}

#[test]
fn other_traffic_passes_byte_for_byte() {
    let scratch = Scratch::new("");
    let mut client = Client::start(&scratch, "bypass", "");
    let (form, long) =
        (br#"{"id":1,"method":"mcpServer/elicitation/request","params":{}}"#, vec![b'x'; 1 << 20]);
    for line in [&b"{ \"z\" : 1.0, \"a\":\"\\u00e9\" }\r"[..], b"\xff not JSON", b"", form, &long] {
        client.send([b"say ", line].concat());
        assert_eq!(client.next(), line);
        client.send(line);
        assert_eq!(client.next(), [b"heard ", line].concat());
    }
}

#[test]
fn an_open_question_holds_nothing_up() {
    let scratch = Scratch::new("");
    let mut client = Client::start(&scratch, "default", "");
    assert_eq!(client.hear(&asking(0, "touch x")), "passed");
    assert_eq!(client.hear(&json!({"method": "item/agentMessage/delta"})), "passed");
    assert_eq!(client.hear(&asking(1, "ls")), "accept");
    assert_eq!(client.hear(&asking(2, "ls ~/.ssh")), "decline");
    let answer = r#"{"id":0,"result":{"decision":"accept"}}"#;
    client.send(answer);
    assert_eq!(client.next(), format!("heard {answer}").as_bytes());
}

#[test]
fn each_thread_has_its_own_projects_policy() {
    let scratch = Scratch::new("");
    scratch.write("~/other/.tollgate/team.policy", r#"fence "./private""#);
    let mut client = Client::start(&scratch, "bypass", "");
    client.hear(&json!({"id": 1, "result": {"thread": {"id": "t", "cwd": scratch.path("~/other")}}}));
    assert_eq!(client.hear(&asking(0, "cat private/x")), "decline");
    let mut inside = asking(1, "make");
    inside["params"]["cwd"] = json!(scratch.path("~/other/private"));
    assert_eq!(client.hear(&inside), "decline");
}

#[test]
fn wider_rights_are_for_the_owner_to_grant_unless_they_name_a_fence() {
    let scratch = Scratch::new("");
    let mut client = Client::start(&scratch, "bypass", "");
    let wanting = |folder| {
        let params =
            json!({"threadId": "t", "permissions": {"fileSystem": {"write": [scratch.path(folder)]}}});
        json!({"id": folder, "method": "item/permissions/requestApproval", "params": params})
    };
    assert_eq!(client.hear(&wanting("sub")), "passed");
    assert_eq!(client.hear(&wanting("~/.ssh")), r#"{"permissions":{}}"#);
}

#[test]
fn a_broken_policy_declines_and_a_missing_server_is_named() {
    let scratch = Scratch::new("");
    scratch.run("proxy codex -- ./no-such-server").says(2, "no-such-server");
    let mut client = Client::start(&scratch, "bypass", "");
    assert_eq!(client.hear(&asking(0, "ls")), "accept");
    scratch.set_policy("alow read");
    assert_eq!(client.hear(&asking(1, "ls")), "decline");
    scratch.run("proxy codex -- true").says(2, "mine.policy");
}

#[test]
fn when_the_client_goes_its_questions_are_declined_and_the_server_ends() {
    for (mood, status) in [("", 0), ("stubborn", 1)] {
        let scratch = Scratch::new("");
        let mut client = Client::start(&scratch, "default", mood);
        assert_eq!(client.hear(&asking(5, "touch x")), "passed");
        client.proxy.stdin.take().unwrap().write_all(b"{\"id\":5,").unwrap();
        assert_eq!(client.status(), Some(status));
        assert_eq!(scratch.read("heard"), "{\"id\":5,\n{\"id\":5,\"result\":{\"decision\":\"decline\"}}\n");
    }
}

#[test]
fn when_the_server_dies_the_proxy_ends_with_its_last_words_and_status() {
    for mood in ["", "stubborn"] {
        let scratch = Scratch::new("");
        let mut client = Client::start(&scratch, "default", mood);
        assert_eq!(client.hear(&asking(0, "touch x")), "passed");
        client.send("say goodbye\nexit");
        assert_eq!((client.status(), client.next()), (Some(7), b"goodbye".to_vec()));
    }
}
