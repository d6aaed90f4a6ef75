//! The objects of options. An unknown key is an error, since a misspelt `commandDenylist` must not be taken for none.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use tollgate::{Approver, Caller, Context, Discovery, GateBuilder, PermissionOptions, Policy, PolicyBuilder};

use crate::failure::{Failure, Result};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PolicySettings {
    starter: Option<bool>,
    text: Option<String>,
    #[serde(default)]
    files: Vec<PathBuf>,
    #[serde(default)]
    guard: Vec<PathBuf>,
}

impl PolicySettings {
    pub fn build(self, artifact: Option<Vec<u8>>) -> Result<Policy> {
        let mut builder = Policy::builder();
        if self.starter != Some(false) {
            builder = builder.starter();
        }
        builder = artifact.into_iter().fold(builder, PolicyBuilder::artifact).files(self.files);
        if let Some(text) = self.text {
            builder = builder.text("policy", &text);
        }
        Ok(self.guard.into_iter().fold(builder, PolicyBuilder::guard).build()?)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DiscoverySettings {
    workspace: Option<PathBuf>,
    starter: Option<bool>,
    #[serde(default)]
    files: Vec<PathBuf>,
}

impl DiscoverySettings {
    pub fn apply(self, mut discovery: Discovery) -> Discovery {
        if self.starter == Some(false) {
            discovery = discovery.without_starter();
        }
        discovery = self.workspace.into_iter().fold(discovery, Discovery::workspace);
        self.files.into_iter().fold(discovery, Discovery::policy)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ContextSettings {
    cwd: Option<PathBuf>,
    mode: Option<String>,
    home: Option<PathBuf>,
    variables: Option<BTreeMap<String, String>>,
    agent: Option<String>,
    session: Option<String>,
    call: Option<String>,
}

impl ContextSettings {
    pub fn apply(self, mut context: Context) -> Context {
        context = self.cwd.into_iter().fold(context, Context::with_cwd);
        context = self.mode.as_deref().into_iter().fold(context, Context::with_mode);
        context = self.home.into_iter().fold(context, Context::with_home);
        context = self.variables.into_iter().fold(context, Context::with_variables);
        let Caller { agent, session, call } = context.caller().clone();
        context.with_caller(Caller {
            agent: self.agent.or(agent),
            session: self.session.or(session),
            call: self.call.or(call),
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct PermissionSettings {
    yolo_mode: Option<bool>,
    yolo_prompt: Option<String>,
    #[serde(default)]
    command_allowlist: Vec<String>,
    #[serde(default)]
    command_denylist: Vec<String>,
    delete_file_protection: Option<bool>,
}

impl PermissionSettings {
    pub fn build(self) -> PermissionOptions {
        let mut options = PermissionOptions::new()
            .command_allowlist(self.command_allowlist)
            .command_denylist(self.command_denylist);
        options = self.yolo_mode.into_iter().fold(options, PermissionOptions::yolo_mode);
        options = self.yolo_prompt.into_iter().fold(options, PermissionOptions::yolo_prompt);
        self.delete_file_protection.into_iter().fold(options, PermissionOptions::delete_file_protection)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct GateSettings {
    timeout_ms: Option<f64>,
    memory: Option<Memory>,
    audit: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`memory` must be a path or a boolean")]
enum Memory {
    Default(bool),
    File(PathBuf),
}

impl GateSettings {
    /// With `has_approver`, JavaScript takes each card from its `Pending`, and answers it by its id.
    pub fn apply(self, mut builder: GateBuilder, has_approver: bool) -> Result<GateBuilder> {
        if has_approver {
            builder = builder.approver(Approver::deferred(|_| Ok(())));
        }
        if let Some(milliseconds) = self.timeout_ms {
            let timeout = Duration::try_from_secs_f64(milliseconds / 1000.0)
                .map_err(|_| Failure::invalid_input("`timeoutMs` is negative or too large"))?;
            builder = builder.timeout(timeout);
        }
        builder = match self.memory {
            Some(Memory::Default(true)) => builder.default_memory(),
            Some(Memory::File(path)) => builder.memory(path),
            Some(Memory::Default(false)) | None => builder,
        };
        Ok(self.audit.into_iter().fold(builder, GateBuilder::audit))
    }
}
