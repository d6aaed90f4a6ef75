//! Between Python's values and JSON.

use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyMapping, PyString, PyTuple};
use serde::Serialize;
use serde_json::{Map, Number, Value};

use crate::error;

/// As in serde_json's parser. It also ends a value that holds itself.
const MOST_DEPTH: usize = 128;

/// The value as JSON, with a path as its text. Nothing is converted with a loss, or what is judged would not be
/// what the host acts on.
pub fn read(value: &Bound<'_, PyAny>) -> PyResult<Value> {
    read_within(value, MOST_DEPTH)
}

fn read_within(value: &Bound<'_, PyAny>, depth: usize) -> PyResult<Value> {
    let depth = depth.checked_sub(1).ok_or_else(|| error::request("the value is nested too deeply"))?;
    if let Ok(string) = value.cast::<PyString>() {
        text(string).map(Value::String)
    } else if is_mapping(value) {
        object(value, |_, item| read_within(item, depth)).map(Value::Object)
    } else if value.is_none() {
        Ok(Value::Null)
    } else if let Ok(flag) = value.cast::<PyBool>() {
        Ok(flag.is_true().into())
    } else if value.is_instance_of::<PyInt>() {
        let number =
            value.extract::<i64>().map(Value::from).or_else(|_| value.extract::<u64>().map(Value::from));
        number.map_err(|_| error::request("an integer does not fit in 64 bits"))
    } else if let Ok(float) = value.cast::<PyFloat>() {
        Number::from_f64(float.value())
            .map(Value::Number)
            .ok_or_else(|| error::request("a number is not finite"))
    } else if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
        value.try_iter()?.map(|item| read_within(&item?, depth)).collect()
    } else if value.hasattr("__fspath__")? {
        read_within(&value.call_method0("__fspath__")?, depth)
    } else {
        Err(error::request(format!("a value of the type `{}` is not JSON", value.get_type().name()?)))
    }
}

fn is_mapping(value: &Bound<'_, PyAny>) -> bool {
    value.is_instance_of::<PyDict>() || value.cast::<PyMapping>().is_ok()
}

fn text(string: &Bound<'_, PyString>) -> PyResult<String> {
    match string.to_str() {
        Ok(text) if text.contains('\0') => Err(error::request("the text holds a NUL character")),
        Ok(text) => Ok(text.to_owned()),
        Err(_) => Err(error::request("the text holds a lone surrogate, so it is not valid Unicode")),
    }
}

fn object(
    mapping: &Bound<'_, PyAny>,
    mut read_item: impl FnMut(&str, &Bound<'_, PyAny>) -> PyResult<Value>,
) -> PyResult<Map<String, Value>> {
    let entry = |entry: Bound<'_, PyAny>| {
        let (key, item): (Bound<'_, PyAny>, Bound<'_, PyAny>) = entry.extract()?;
        let key = text(key.cast().map_err(|_| error::request("a key is not a string"))?)?;
        read_item(&key, &item).map(|item| (key, item))
    };
    mapping.cast::<PyMapping>()?.items()?.iter().map(entry).collect()
}

/// A host's details. They decide nothing, so a value that is not JSON is shown by its `repr`.
pub struct Details {
    pub shown: Map<String, Value>,
    /// The keys of such values, each with its fault.
    pub faults: Vec<(String, PyErr)>,
}

impl Details {
    pub fn read(details: &Bound<'_, PyAny>) -> PyResult<Self> {
        if !is_mapping(details) {
            return Err(error::request("the details must be a mapping"));
        }
        let mut faults = Vec::new();
        let shown = object(details, |key, item| match read(item) {
            Err(fault) if fault.is_instance_of::<PyException>(item.py()) => {
                faults.push((key.to_owned(), fault));
                Ok(serde_json::json!({"repr": item.repr()?.to_string_lossy()}))
            }
            read => read,
        })?;
        Ok(Self { shown, faults })
    }
}

pub fn write(value: &impl Serialize) -> PyResult<String> {
    serde_json::to_string(value).map_err(|cause| PyValueError::new_err(cause.to_string()))
}

/// The name as which an enum's variant serialises.
pub fn name(variant: impl Serialize) -> String {
    serde_json::to_value(variant).and_then(serde_json::from_value).unwrap_or_default()
}
