//! The Rust half of `overhead.py`: `baseline WORKSPACE POLICY COMMAND...`.
//!
//! Each line of input names a call and a command's index. The reply has the least nanoseconds that the call took,
//! and whether it allows.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;
use std::{env, io};

use serde_json::json;
use tollgate::{Context, Gate, Policy, Request};

const TRIES: usize = 20;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [workspace, file, commands @ ..] = arguments.as_slice() else {
        return Err("too few arguments".into());
    };
    let policy = Policy::builder().starter().files([file]).build()?;
    let context = Context::new(workspace).with_mode("dont_ask");
    let gate = Gate::builder(policy.clone(), context.clone()).build()?;
    for line in io::stdin().lines() {
        let line = line?;
        let (call, index) = line.split_once(' ').ok_or("a line has a call and an index")?;
        let command = commands.get(index.parse::<usize>()?).ok_or("there is no such command")?;
        let is_allowed = || match call {
            "decide" => policy.decide(&Request::command(command), &context).decision().as_str() == "allow",
            "request" => gate.request(Request::command(command)).is_allowed(),
            _ => gate.request_permission("run_terminal_command", json!({"command": command})).is_allowed(),
        };
        let time = |_| {
            let start = Instant::now();
            black_box(is_allowed());
            start.elapsed().as_nanos()
        };
        println!("{} {}", (0..TRIES).map(time).min().unwrap_or_default(), is_allowed());
    }
    Ok(())
}
