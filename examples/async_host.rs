//! An async host on one thread. Two requests wait for the owner while a third goes on, and the answers come
//! out of order, by id, as they would from a web page or a chat.

use std::error::Error;
use std::io::{self, Write};
use std::time::Duration;

use futures_lite::future::{block_on, yield_now, zip};
use tollgate::{Answer, Approver, Context, Gate, Policy, Request};

/// Says what became of each request, in the order that they ended.
pub fn run(out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    let gate = Gate::builder(Policy::builder().starter().build()?, Context::new("/work/app"))
        // A real host would push the card to its page here.
        .approver(Approver::deferred(|_card| Ok(())))
        .timeout(Duration::from_secs(300))
        .build()?;
    let (report, reports) = std::sync::mpsc::channel();
    let agent = async |command: &str| {
        let outcome = gate.request_async(Request::command(command)).await;
        report.send(format!("{} `{command}`: {}", outcome.decision(), outcome.reason()))
    };
    let owner = async {
        let newest_first = gate.waiting().into_iter().rev();
        for (card, answer) in newest_first.zip([Answer::Once, Answer::no("open a pull request")]) {
            gate.answer(card.id(), answer)?;
            yield_now().await;
        }
        Ok::<(), tollgate::GateError>(())
    };
    let agents = zip(zip(agent("git push"), agent("cargo test")), agent("git status"));
    let (((push, test), status), answered) = block_on(zip(agents, owner));
    push.and(test).and(status)?;
    answered?;
    Ok(reports.try_iter().try_for_each(|line| writeln!(out, "{line}"))?)
}

fn main() -> Result<(), Box<dyn Error>> {
    run(&mut io::stdout())
}
