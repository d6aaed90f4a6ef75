//! A request as one line of JSON: the form that `check --batch` reads and other subcommands share.

use std::fmt;
use std::path::PathBuf;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Map, Value, json};

use super::{Fields, Request, RequestError};

impl Request {
    /// The key that says, in a line, what kind of request this is.
    pub(crate) fn batch_key(&self) -> &'static str {
        match self {
            Self::Command(_) => "command",
            Self::Argv(_) => "argv",
            Self::Read(_) => "read",
            Self::List(_) => "list",
            Self::Search { .. } | Self::Grep { .. } => "search",
            Self::Create(_) => "create",
            Self::Edit(_) => "write",
            Self::Move { .. } => "move",
            Self::Delete(_) => "delete",
            Self::Fetch(_) => "fetch",
            Self::Tool { .. } => "tool",
        }
    }
}

/// A request, with its mode and working directory if it names them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RequestLine {
    pub request: Request,
    pub mode: Option<String>,
    pub cwd: Option<PathBuf>,
}

impl From<Request> for RequestLine {
    fn from(request: Request) -> Self {
        Self { request, mode: None, cwd: None }
    }
}

impl RequestLine {
    /// The request, or why the line is none.
    pub fn parse(line: &[u8]) -> Result<Self, String> {
        Self::from_json(Self::parse_object(line)?.into()).map_err(|error| error.0)
    }

    /// A line's JSON object. A repeated key is an error at any depth, since readers disagree on which
    /// value counts.
    pub fn parse_object(line: &[u8]) -> Result<Map<String, Value>, String> {
        let text = str::from_utf8(line)
            .map_err(|cause| format!("the line is not valid UTF-8 at byte {}", cause.valid_up_to() + 1))?;
        let text = text.trim_start_matches('\u{feff}');
        match serde_json::from_str(text) {
            Ok(Unambiguous(Value::Object(object))) => Ok(object),
            Ok(_) => Err("the line is not a JSON object".to_owned()),
            Err(cause) => Err(syntax_fault(text, &cause)),
        }
    }

    /// Keys that it does not know are ignored.
    pub fn from_json(line: Value) -> Result<Self, RequestError> {
        let mut fields = Fields::new("a request", line)?;
        let request = fields.request()?;
        let (mode, cwd) = (fields.optional_text("mode")?, fields.optional_text("cwd")?);
        Ok(Self { request, mode, cwd: cwd.map(PathBuf::from) })
    }
}

fn syntax_fault(text: &str, cause: &serde_json::Error) -> String {
    if text.trim_ascii().is_empty() {
        return "the line is empty".to_owned();
    }
    let place = cause.column().saturating_sub(1);
    let (before, rest) = text.split_at_checked(place).unwrap_or((text, ""));
    let is_curly = |c| matches!(c, '\u{2018}'..='\u{201f}');
    let hint = match rest.chars().next() {
        Some(c) if is_curly(c) => "; that is a curly quote, and JSON needs a straight one",
        _ if cause.is_eof() && text.contains(is_curly) => "; a curly quote does not close a string",
        Some('\u{a0}' | '\u{2007}' | '\u{202f}') => "; that is a non-breaking space",
        Some(c) if !c.is_ascii() && (c.is_whitespace() || super::is_unprintable(c)) => {
            "; that is an invisible character"
        }
        _ if cause.is_eof() => "; each request must be whole, on one line",
        _ if before.ends_with('\r') => "; lines must end in LF or CRLF, not in CR alone",
        _ => "",
    };
    let message = cause.to_string();
    let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
    format!("the line is no request: {message} at byte {}{hint}", cause.column())
}

impl Serialize for RequestLine {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        let key = self.request.batch_key();
        match &self.request {
            Request::Argv(words) => map.serialize_entry(key, words)?,
            Request::Move { from, to } => {
                map.serialize_entry(
                    key,
                    &json!({"from": from.to_string_lossy(), "to": to.to_string_lossy()}),
                )?;
            }
            request => map.serialize_entry(key, &request.text())?,
        }
        match &self.request {
            Request::Search { glob: Some(glob), .. } | Request::Grep { glob: Some(glob), .. } => {
                map.serialize_entry("glob", glob)?
            }
            Request::Tool { input, .. } if !input.is_null() => map.serialize_entry("input", input)?,
            _ => {}
        }
        self.mode.iter().try_for_each(|mode| map.serialize_entry("mode", mode))?;
        self.cwd.iter().try_for_each(|cwd| map.serialize_entry("cwd", &cwd.to_string_lossy()))?;
        map.end()
    }
}

/// A JSON value in which no object repeats a key.
struct Unambiguous(Value);

impl<'de> Deserialize<'de> for Unambiguous {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(UniqueKeys).map(Self)
    }
}

struct UniqueKeys;

impl<'de> Visitor<'de> for UniqueKeys {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .map(|item| item.map(|Unambiguous(item)| item))
            .collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut object = Map::new();
        while let Some(key) = entries.next_key::<String>()? {
            if object.contains_key(&key) {
                return Err(de::Error::custom(format_args!("the key `{key:.80}` is repeated")));
            }
            object.insert(key, entries.next_value::<Unambiguous>()?.0);
        }
        Ok(object.into())
    }
}

#[cfg(test)]
mod tests {
    use super::RequestLine;

    #[test]
    fn every_kind_is_printed_as_it_is_read() {
        for line in [
            r#"{"command":"ls","mode":"plan","cwd":"src"}"#,
            r#"{"argv":["ls","a b"]}"#,
            r#"{"read":"a"}"#,
            r#"{"list":"a"}"#,
            r#"{"search":"a","glob":"*.rs"}"#,
            r#"{"create":"a"}"#,
            r#"{"write":"a"}"#,
            r#"{"move":{"from":"a","to":"b"}}"#,
            r#"{"delete":"a"}"#,
            r#"{"fetch":"https://example.org"}"#,
            r#"{"tool":"t","input":{"a":[1,-1,0.5,true,null]}}"#,
        ] {
            assert_eq!(serde_json::to_string(&RequestLine::parse(line.as_bytes()).unwrap()).unwrap(), line);
        }
    }
}
