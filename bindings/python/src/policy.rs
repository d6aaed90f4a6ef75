//! A policy, and the context that it decides in.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use pyo3::prelude::*;
use tollgate::confine::Plan;
use tollgate::{Caller, Discovery, PolicyBuilder};

use crate::call::read_request;
use crate::outcome::Verdict;
use crate::{error, json};

#[pyclass(frozen, module = "tollgate_policy._native")]
pub struct Policy(pub tollgate::Policy);

#[pymethods]
impl Policy {
    #[new]
    fn new(
        py: Python<'_>,
        starter: bool,
        artifact: Option<&[u8]>,
        files: Vec<PathBuf>,
        text: Option<&str>,
        name: &str,
        guard: Vec<PathBuf>,
    ) -> PyResult<Self> {
        py.detach(|| {
            let mut builder = tollgate::Policy::builder();
            if starter {
                builder = builder.starter();
            }
            if let Some(artifact) = artifact {
                builder = builder.artifact(artifact.to_vec());
            }
            builder = builder.files(files);
            if let Some(text) = text {
                builder = builder.text(name, text);
            }
            guard.into_iter().fold(builder, PolicyBuilder::guard).build().map(Self).map_err(error::policy)
        })
    }

    fn decide(&self, request: &Bound<'_, PyAny>, context: &Context) -> PyResult<Verdict> {
        let (py, request) = (request.py(), read_request(request)?);
        Ok(Verdict(py.detach(|| self.0.decide(&request, &context.0))))
    }

    fn plan(&self, py: Python<'_>, context: &Context) -> PyResult<String> {
        json::write(&py.detach(|| Plan::new(&self.0, &context.0)).map_err(error::confine)?)
    }

    fn modes(&self) -> Vec<&str> {
        self.0.modes()
    }

    fn hash(&self) -> String {
        self.0.hash()
    }
}

#[pyfunction]
pub fn discover(
    py: Python<'_>,
    cwd: PathBuf,
    workspace: Option<PathBuf>,
    files: Vec<PathBuf>,
    starter: bool,
) -> PyResult<(Policy, Context, Vec<String>)> {
    let discovery = workspace.into_iter().fold(Discovery::new(cwd), Discovery::workspace);
    let discovery = files.into_iter().fold(discovery, Discovery::policy);
    let discovery = if starter { discovery } else { discovery.without_starter() };
    let found = py.detach(|| discovery.load()).map_err(error::policy)?;
    Ok((Policy(found.policy), Context(found.context), found.notices))
}

#[pyclass(frozen, module = "tollgate_policy._native")]
pub struct Context(pub tollgate::Context);

#[pymethods]
impl Context {
    #[new]
    fn new(
        workspace: PathBuf,
        cwd: Option<PathBuf>,
        mode: &str,
        home: Option<PathBuf>,
        variables: Option<HashMap<OsString, OsString>>,
        agent: Option<String>,
        session: Option<String>,
    ) -> Self {
        let context = tollgate::Context::new(workspace).with_mode(mode);
        let context = cwd.into_iter().fold(context, tollgate::Context::with_cwd);
        let context = home.into_iter().fold(context, tollgate::Context::with_home);
        let context = variables.into_iter().fold(context, tollgate::Context::with_variables);
        Self(context.with_caller(Caller { agent, session, call: None }))
    }

    fn workspace(&self) -> &Path {
        self.0.workspace()
    }

    fn cwd(&self) -> &Path {
        self.0.cwd()
    }

    fn mode(&self) -> &str {
        self.0.mode()
    }
}
