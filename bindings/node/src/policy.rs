//! Policies, contexts and verdicts.

use std::path::{Path, PathBuf};

use napi::bindgen_prelude::Uint8Array;
use napi_derive::napi;
use serde_json::json;
use tollgate::confine::{self, Plan};

use crate::failure::Result;
use crate::json;
use crate::settings::{ContextSettings, DiscoverySettings, PermissionSettings, PolicySettings};

#[napi]
pub struct Policy(pub(crate) tollgate::Policy);

#[napi]
impl Policy {
    #[napi(catch_unwind)]
    pub fn build(settings: String, artifact: Option<Uint8Array>) -> Result<Policy> {
        json::read::<PolicySettings>(&settings)?.build(artifact.map(|bytes| bytes.to_vec())).map(Self)
    }

    #[napi(catch_unwind)]
    pub fn discover(cwd: String, settings: String) -> Result<(Policy, Context, Vec<String>)> {
        let discovery = tollgate::Discovery::new(json::read::<PathBuf>(&cwd)?);
        let found = json::read::<DiscoverySettings>(&settings)?.apply(discovery).load()?;
        Ok((Self(found.policy), Context(found.context), found.notices))
    }

    #[napi(catch_unwind)]
    pub fn modes(&self) -> Vec<&str> {
        self.0.modes()
    }

    #[napi(catch_unwind)]
    pub fn hash(&self) -> String {
        self.0.hash()
    }

    #[napi(catch_unwind)]
    pub fn decide(&self, request: String, context: &Context) -> Result<Verdict> {
        Ok(Verdict(self.0.decide(&json::read_request(&request)?, &context.0)))
    }

    #[napi(catch_unwind)]
    pub fn plan(&self, context: &Context) -> Result<String> {
        json::write(&Plan::new(&self.0, &context.0)?)
    }
}

#[napi]
pub struct Context(pub(crate) tollgate::Context);

#[napi]
impl Context {
    #[napi(catch_unwind)]
    pub fn create(workspace: String) -> Result<Context> {
        Ok(Self(tollgate::Context::new(json::read::<PathBuf>(&workspace)?)))
    }

    #[napi(catch_unwind)]
    pub fn with(&self, settings: String) -> Result<Context> {
        Ok(Self(json::read::<ContextSettings>(&settings)?.apply(self.0.clone())))
    }

    #[napi(catch_unwind)]
    pub fn json(&self) -> Result<String> {
        json::write(&json!({
            "workspace": self.0.workspace().to_string_lossy(),
            "cwd": self.0.cwd().to_string_lossy(),
            "home": self.0.home().map(Path::to_string_lossy),
            "mode": self.0.mode(),
        }))
    }
}

#[napi]
pub struct Verdict(pub(crate) tollgate::Verdict);

#[napi]
impl Verdict {
    #[napi(catch_unwind)]
    pub fn decision(&self) -> &'static str {
        self.0.decision().as_str()
    }

    #[napi(catch_unwind)]
    pub fn json(&self) -> Result<String> {
        json::write(&self.0)
    }
}

#[napi]
pub struct PermissionOptions(pub(crate) tollgate::PermissionOptions);

#[napi]
impl PermissionOptions {
    #[napi(catch_unwind)]
    pub fn create(settings: String) -> Result<PermissionOptions> {
        Ok(Self(json::read::<PermissionSettings>(&settings)?.build()))
    }

    #[napi(catch_unwind)]
    pub fn policy_text(&self) -> Result<String> {
        Ok(self.0.policy_text()?)
    }

    #[napi(catch_unwind)]
    pub fn policy(&self) -> Result<Policy> {
        Ok(Policy(self.0.policy()?))
    }
}

#[napi(catch_unwind)]
pub fn probe(tollgate: String) -> Result<()> {
    Ok(confine::probe(tollgate.as_ref())?)
}
