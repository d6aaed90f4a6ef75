//! Values on their way in and out.

use std::slice;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tollgate::Request;

use crate::failure::{Failure, Result};

/// `JSON.stringify` writes nothing else that serde cannot read.
const UNREADABLE: &str = "the input holds text with a lone surrogate, or is nested more than 127 deep";

pub fn read<T: DeserializeOwned>(text: &str) -> Result<T> {
    // By way of a `Value`, an error names no column of a text that the user never saw.
    let value: Value = serde_json::from_str(text).map_err(|_| Failure::invalid_input(UNREADABLE))?;
    Ok(T::deserialize(value)?)
}

pub fn read_request(text: &str) -> Result<Request> {
    let request = Request::from_json(read(text)?)?;
    refuse_nul(text, slice::from_ref(&request))?;
    Ok(request)
}

/// A string can hold a NUL, and the system call behind a tool may end there, so not even the owner can judge it.
/// `text` is the JSON that the requests came in.
pub fn refuse_nul(text: &str, requests: &[Request]) -> Result<()> {
    if text.contains(r"\u0000") && has_nul(&serde_json::to_value(requests)?) {
        return Err(Failure::invalid_input("the request holds a NUL character"));
    }
    Ok(())
}

fn has_nul(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains('\0'),
        Value::Array(values) => values.iter().any(has_nul),
        Value::Object(object) => object.iter().any(|(key, value)| key.contains('\0') || has_nul(value)),
        _ => false,
    }
}

pub fn write(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(value)?)
}
