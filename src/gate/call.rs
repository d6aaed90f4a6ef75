//! One tool call, as its host hands it to the gate.

use std::path::PathBuf;

use serde::de::{self, Deserialize, Deserializer};
use serde_json::{Map, Value};

use super::Operation;
use crate::model::Fields;
use crate::{Caller, Context, Request, RequestError};

/// The requests of one tool call, which stand or fall together, and what its host wants the owner to see.
///
/// It deserialises from the keys of `tollgate serve`'s `decide`: `request` or `requests` in
/// [any spelling](Request::from_json), and optionally `details`, `call`, `session`, `agent`, `cwd` and `mode`.
///
/// ```
/// use tollgate::{Call, Request};
///
/// let call = Call::from(Request::Edit("a.txt".into())).with_id("call_1").with_detail("diff", "-hi\n+ho\n");
/// assert_eq!(call.details()["diff"], "-hi\n+ho\n");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Call {
    pub(super) requests: Vec<Request>,
    pub(super) details: Map<String, Value>,
    caller: Caller,
    cwd: Option<PathBuf>,
    mode: Option<String>,
    /// Its tool is known to need no request. Any other call without one is a mistake, and is denied.
    pub(crate) only_steers: bool,
}

impl Call {
    /// A call of these requests, such as the files of a patch.
    pub fn new(requests: impl IntoIterator<Item = Request>) -> Self {
        Self {
            requests: requests.into_iter().collect(),
            details: Map::new(),
            caller: Caller::default(),
            cwd: None,
            mode: None,
            only_steers: false,
        }
    }

    /// A call of the [`Operation`] with this name. `details` is an object with that operation's
    /// [arguments](Operation::arguments) and perhaps `cwd`; its other keys pass through to the card.
    pub fn from_operation(operation: &str, details: Value) -> Result<Self, RequestError> {
        let operation: Operation = operation.parse()?;
        let mut fields = Fields::new("the details", details)?;
        let call = Self::from(operation.request(&mut fields)?);
        let cwd = fields.optional_text("cwd")?.map(PathBuf::from);
        Ok(Self { cwd, details: fields.into_rest(), ..call })
    }

    /// Reads a call from JSON, as `Deserialize` does. An unknown key is an error.
    pub fn from_json(call: Value) -> Result<Self, RequestError> {
        let mut fields = Fields::new("a call", call)?;
        let requests = match fields.take("requests") {
            None => vec![fields.request()?],
            Some(Value::Array(requests)) if !fields.has("request") => {
                requests.into_iter().map(Request::from_json).collect::<Result<_, _>>()?
            }
            Some(_) => return Err(RequestError("give either `request` or a list of `requests`".to_owned())),
        };
        let details = fields.take("details").map(|details| Fields::new("`details`", details)).transpose()?;
        let call = Self {
            details: details.map(Fields::into_rest).unwrap_or_default(),
            caller: Caller {
                agent: fields.optional_text("agent")?,
                session: fields.optional_text("session")?,
                call: fields.optional_text("call")?,
            },
            cwd: fields.optional_text("cwd")?.map(PathBuf::from),
            mode: fields.optional_text("mode")?,
            ..Self::new(requests)
        };
        fields.finish().map(|()| call)
    }

    /// Adds something for the owner to see, such as an edit's diff. Details decide nothing, and are never stored.
    pub fn with_detail(self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.with_details([(name.into(), value.into())])
    }

    /// The same for several.
    pub fn with_details(mut self, details: impl IntoIterator<Item = (String, Value)>) -> Self {
        self.details.extend(details);
        self
    }

    /// Sets the host's id for the call, which the card and the audit log bear.
    pub fn with_id(mut self, id: impl Into<String>) -> Self {
        self.caller.call = Some(id.into());
        self
    }

    /// Sets the agent, the session and the id. The context gives those that are `None`.
    pub fn with_caller(self, caller: Caller) -> Self {
        Self { caller, ..self }
    }

    /// Sets the working directory, in place of the context's. A relative one starts from the workspace.
    pub fn with_cwd(self, cwd: impl Into<PathBuf>) -> Self {
        Self { cwd: Some(cwd.into()), ..self }
    }

    /// Sets the mode, in place of the context's.
    pub fn with_mode(self, mode: impl Into<String>) -> Self {
        Self { mode: Some(mode.into()), ..self }
    }

    /// All that must be allowed.
    pub fn requests(&self) -> &[Request] {
        &self.requests
    }

    /// The host's details, as they were given.
    pub fn details(&self) -> &Map<String, Value> {
        &self.details
    }

    /// `base`, with the working directory, mode and caller that the call names. A gate judges it there.
    pub fn context(&self, base: &Context) -> Context {
        let context = self.cwd.iter().fold(base.clone(), Context::with_cwd);
        let context = self.mode.iter().fold(context, |context, mode| context.with_mode(mode));
        if self.caller == Caller::default() {
            return context;
        }
        let (own, given) = (self.caller.clone(), base.caller().clone());
        context.with_caller(Caller {
            agent: own.agent.or(given.agent),
            session: own.session.or(given.session),
            call: own.call.or(given.call),
        })
    }
}

impl From<Request> for Call {
    fn from(request: Request) -> Self {
        Self::new([request])
    }
}

impl<'de> Deserialize<'de> for Call {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_json(Value::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}
