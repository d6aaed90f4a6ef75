//! The gate.

use std::path::PathBuf;
use std::sync::mpsc;

use napi::Either;
use napi_derive::napi;
use serde::Deserialize;
use serde_json::{Value, json};
use tollgate::{AgentTools, Answer, Call, Caller, GateBuilder};

use crate::failure::{Failure, Result};
use crate::json;
use crate::pending::{Outcome, Pending};
use crate::policy::{Context, PermissionOptions, Policy, Verdict};
use crate::settings::GateSettings;

/// The ways in which JavaScript spells a call.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Spelling {
    Call(Call),
    Operation { name: String, details: Value },
    ClaudeCode { tool: String, input: Value, cwd: PathBuf, caller: Caller },
}

fn read_call(text: &str) -> Result<Call> {
    let call = match json::read(text)? {
        Spelling::Call(call) => call,
        Spelling::Operation { name, details } => Call::from_operation(&name, details)?,
        Spelling::ClaudeCode { tool, input, cwd, caller } => {
            AgentTools::ClaudeCode.call(&tool, &input, cwd)?.with_caller(caller)
        }
    };
    json::refuse_nul(text, call.requests())?;
    Ok(call)
}

#[napi]
pub struct Gate {
    gate: tollgate::Gate,
    notices: mpsc::Receiver<String>,
}

#[napi]
impl Gate {
    /// `confining` is the path of the binary, if the host confines.
    #[napi(catch_unwind)]
    pub fn create(
        rules: Either<&Policy, &PermissionOptions>,
        context: &Context,
        settings: String,
        has_approver: bool,
        confining: Option<String>,
    ) -> Result<Gate> {
        let builder = match rules {
            Either::A(policy) => tollgate::Gate::builder(policy.0.clone(), context.0.clone()),
            Either::B(options) => options.0.gate(context.0.clone())?,
        };
        let builder = json::read::<GateSettings>(&settings)?.apply(builder, has_approver)?;
        let builder = confining.into_iter().fold(builder, GateBuilder::confining);
        let (sender, notices) = mpsc::channel();
        let gate = builder.notices(move |notice| drop(sender.send(notice.to_owned()))).build()?;
        Ok(Self { gate, notices })
    }

    #[napi(catch_unwind)]
    pub fn next_notice(&self) -> Option<String> {
        self.notices.try_recv().ok()
    }

    #[napi(catch_unwind)]
    pub fn policy(&self) -> Policy {
        Policy(self.gate.policy())
    }

    #[napi(catch_unwind)]
    pub fn set_policy(&self, policy: &Policy) -> Result<()> {
        Ok(self.gate.set_policy(policy.0.clone())?)
    }

    #[napi(catch_unwind)]
    pub fn context(&self) -> Context {
        Context(self.gate.context())
    }

    #[napi(catch_unwind)]
    pub fn set_mode(&self, mode: String) -> Result<()> {
        Ok(self.gate.set_mode(&mode)?)
    }

    #[napi(catch_unwind)]
    pub fn check(&self, call: String) -> Result<Verdict> {
        let call = read_call(&call)?;
        let [request] = call.requests() else { return Err(Failure::invalid_input("give one request")) };
        Ok(Verdict(self.gate.check_in(request, &call.context(&self.gate.context()))))
    }

    #[napi(catch_unwind)]
    pub fn submit(&self, call: String) -> Result<Pending> {
        Ok(Pending::new(&self.gate, read_call(&call)?))
    }

    #[napi(catch_unwind)]
    pub fn preview(&self, call: String) -> Result<String> {
        json::write(&self.gate.preview(&read_call(&call)?, &self.gate.context()))
    }

    #[napi(catch_unwind)]
    pub fn record(&self, call: String, answer: Option<String>, message: Option<String>) -> Result<Outcome> {
        let answer = answer.map(|name| Answer::named(&name, message.as_deref())).transpose()?;
        Ok(Outcome(self.gate.record(read_call(&call)?, &self.gate.context(), answer)))
    }

    #[napi(catch_unwind)]
    pub fn waiting(&self) -> Result<String> {
        json::write(&self.gate.waiting())
    }

    #[napi(catch_unwind)]
    pub fn answer(&self, card: String, answer: String, message: Option<String>) -> Result<()> {
        Ok(self.gate.answer(json::read(&card)?, Answer::named(&answer, message.as_deref())?)?)
    }

    #[napi(catch_unwind)]
    pub fn cancel(&self, card: String) -> Result<()> {
        Ok(self.gate.cancel(json::read(&card)?)?)
    }

    #[napi(catch_unwind)]
    pub fn approvals(&self) -> Result<String> {
        json::write(&self.gate.approvals())
    }

    #[napi(catch_unwind)]
    pub fn revoke(&self, id: String) -> Result<()> {
        Ok(self.gate.revoke(&id)?)
    }

    #[napi(catch_unwind)]
    pub fn command(&self, request: String, outcome: &Outcome) -> Result<String> {
        let command = self.gate.command(&json::read_request(&request)?, &outcome.0)?;
        json::write(&json!({
            "file": command.get_program().to_string_lossy(),
            "args": command.get_args().map(|word| word.to_string_lossy()).collect::<Vec<_>>(),
            "cwd": command.get_current_dir().map(|cwd| cwd.to_string_lossy()),
        }))
    }
}
