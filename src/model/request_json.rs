//! Reading a request from JSON, in any of its spellings.
//!
//! `Request`'s own `Deserialize` reads only what its `Serialize` writes, since the approvals file needs that in RON.

use serde_json::{Map, Value};

use super::Request;

/// The keys that say what kind of request an object is.
const KINDS: [&str; 13] = [
    "command", "argv", "read", "list", "search", "grep", "create", "edit", "write", "move", "delete",
    "fetch", "tool",
];

/// Why some JSON is no request.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", super::printable(.0))]
pub struct RequestError(pub(crate) String);

impl Request {
    /// Reads a request as `serve`, `check --batch` and the audit log spell it. An unknown key is an error.
    ///
    /// ```
    /// use serde_json::json;
    /// use tollgate::Request;
    ///
    /// let nested = Request::from_json(json!({"search": {"path": "src", "glob": "*.rs"}}))?;
    /// assert_eq!(nested, Request::from_json(json!({"search": "src", "glob": "*.rs"}))?);
    /// # Ok::<(), tollgate::RequestError>(())
    /// ```
    pub fn from_json(request: Value) -> Result<Self, RequestError> {
        let mut fields = Fields::new("a request", request)?;
        let request = fields.request()?;
        fields.finish().map(|()| request)
    }
}

/// The keys of a JSON object that have not been read yet. One whose value is `null` counts as absent.
pub struct Fields(Map<String, Value>);

impl Fields {
    /// `what` names the value in the error, if it is no object.
    pub fn new(what: &str, value: Value) -> Result<Self, RequestError> {
        match value {
            Value::Object(object) => Ok(Self(object)),
            _ => Err(RequestError(format!("{what} must be an object"))),
        }
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.get(key).is_some_and(|value| !value.is_null())
    }

    pub fn has_list(&self, key: &str) -> bool {
        self.0.get(key).is_some_and(Value::is_array)
    }

    pub fn take(&mut self, key: &str) -> Option<Value> {
        self.0.remove(key).filter(|value| !value.is_null())
    }

    pub fn optional_text(&mut self, key: &str) -> Result<Option<String>, RequestError> {
        match self.take(key) {
            Some(Value::String(text)) => Ok(Some(text)),
            Some(_) => Err(RequestError(format!("`{key}` must be a string"))),
            None => Ok(None),
        }
    }

    pub fn text(&mut self, key: &str) -> Result<String, RequestError> {
        self.optional_text(key)?.ok_or_else(|| RequestError(format!("`{key}` is missing")))
    }

    pub fn words(&mut self, key: &str) -> Result<Vec<String>, RequestError> {
        serde_json::from_value(self.take(key).unwrap_or_default())
            .map_err(|_| RequestError(format!("`{key}` must be a list of strings")))
    }

    /// Takes the request out. If it stands under `request`, its other keys join these, as `cwd` and `mode` may.
    pub fn request(&mut self) -> Result<Request, RequestError> {
        if !KINDS.iter().any(|kind| self.has(kind))
            && let Some(inner) = self.take("request")
        {
            self.join(Self::new("`request`", inner)?)?;
        }
        let mut kinds = KINDS.into_iter().filter(|kind| self.has(kind));
        let (Some(kind), None) = (kinds.next(), kinds.next()) else {
            return Err(RequestError(format!("a request has exactly one of the keys {}", KINDS.join(", "))));
        };
        Ok(match kind {
            "command" => Request::Command(self.text(kind)?),
            "argv" => Request::Argv(self.words(kind)?),
            "read" => Request::Read(self.text(kind)?.into()),
            "list" => Request::List(self.text(kind)?.into()),
            "create" => Request::Create(self.text(kind)?.into()),
            "delete" => Request::Delete(self.text(kind)?.into()),
            "fetch" => Request::Fetch(self.text(kind)?),
            "search" | "grep" => {
                let path = self.subject(kind, "path", "glob")?.into();
                let glob = self.optional_text("glob")?;
                if kind == "grep" { Request::Grep { path, glob } } else { Request::Search { path, glob } }
            }
            "tool" => {
                Request::tool(self.subject(kind, "name", "input")?, self.take("input").unwrap_or_default())
            }
            "move" => {
                let paths = self.take(kind).unwrap_or_default();
                let path = |key| paths.get(key).and_then(Value::as_str);
                let (from, to) = path("from").zip(path("to")).ok_or_else(|| {
                    RequestError("`move` must be an object with the strings `from` and `to`".to_owned())
                })?;
                Request::rename(from, to)
            }
            _ => Request::Edit(self.text(kind)?.into()),
        })
    }

    /// The text under `kind`. If an object stands there, its `main` is the text and its `other` moves up beside it.
    fn subject(&mut self, kind: &str, main: &str, other: &str) -> Result<String, RequestError> {
        match self.take(kind) {
            Some(Value::String(text)) => Ok(text),
            Some(Value::Object(object)) => {
                let mut inner = Self(object);
                self.join(Self(inner.0.remove_entry(other).into_iter().collect()))?;
                inner.text(main)
            }
            _ => Err(RequestError(format!("`{kind}` must be a string, or an object with `{main}`"))),
        }
    }

    fn join(&mut self, other: Self) -> Result<(), RequestError> {
        for (key, value) in other.0.into_iter().filter(|(_, value)| !value.is_null()) {
            if self.has(&key) {
                return Err(RequestError(format!("the key `{key:.80}` is given twice")));
            }
            self.0.insert(key, value);
        }
        Ok(())
    }

    /// Fails if a key is left, since a misspelt `mode` or `cwd` must not be taken for none.
    pub fn finish(self) -> Result<(), RequestError> {
        match self.0.keys().find(|key| self.has(key)) {
            Some(key) => Err(RequestError(format!("the key `{key:.80}` is unknown here"))),
            None => Ok(()),
        }
    }

    pub fn into_rest(self) -> Map<String, Value> {
        self.0
    }
}
