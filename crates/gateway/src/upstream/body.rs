//! The page inside a reply, in each form that the API gives it.

use std::collections::HashMap;
use std::fmt;

use base64::prelude::*;
use contract::Tool;
use serde::Deserialize;
use serde::de::{Deserializer as _, IgnoredAny, MapAccess, Visitor};
use serde_json::Deserializer;
use serde_json::value::RawValue;

use super::errand::asks_for_bytes;
use super::relay::{Details, Form};

/// A reply's members, still as JSON.
#[derive(Default)]
pub struct Members<'a> {
    pub given: HashMap<String, &'a RawValue>,
    /// `data`, if it is a `Buffer`. Skipping one takes longer than reading it, so it is read on the way.
    pub buffer: Option<Vec<u8>>,
}

#[derive(Deserialize)]
struct Buffer<Data> {
    #[serde(rename = "type")]
    _kind: Kind,
    data: Data,
}

#[derive(Deserialize)]
enum Kind {
    Buffer,
}

impl Members<'_> {
    /// `None` unless it is a JSON object.
    pub fn split(json: &[u8], expects_buffer: bool) -> Option<Members<'_>> {
        let split = |has_buffer| {
            let mut input = Deserializer::from_slice(json);
            input.deserialize_map(Splitter { has_buffer }).ok().filter(|_| input.end().is_ok())
        };
        // A failure has a string even where bytes were asked for.
        expects_buffer.then(|| split(true)).flatten().or_else(|| split(false))
    }
}

struct Splitter {
    has_buffer: bool,
}

impl<'a> Visitor<'a> for Splitter {
    type Value = Members<'a>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<Map: MapAccess<'a>>(self, mut map: Map) -> Result<Members<'a>, Map::Error> {
        let mut members = Members::default();
        while let Some(name) = map.next_key::<String>()? {
            if self.has_buffer && name == "data" {
                members.buffer = Some(map.next_value::<Buffer<Vec<u8>>>()?.data);
            } else {
                members.given.insert(name, map.next_value()?);
            }
        }
        Ok(members)
    }
}

/// Any body but a sound `Buffer`: its bytes, and whether they are the site's own.
/// Parsed JSON keeps its text, and so its digits.
pub fn read(json: &str, tool: Tool, details: Option<&Details>) -> Option<(Vec<u8>, bool)> {
    if json.starts_with('"') {
        let text = Deserializer::from_str(json).deserialize_bytes(Unescaped).ok()?;
        return match details.map(|details| details.form) {
            Some(Form::Bytes) => Some((text, true)),
            Some(Form::Base64 | Form::Screenshot) => Some((BASE64_STANDARD.decode(text).ok()?, true)),
            None => Some((text, false)),
        };
    }
    let fits = match tool {
        Tool::Browser => json.starts_with(['{', '[']),
        _ => !asks_for_bytes(tool) || serde_json::from_str::<Buffer<IgnoredAny>>(json).is_err(),
    };
    fits.then(|| (json.into(), false))
}

/// A JSON string as bytes, since JavaScript's may hold half a surrogate pair and Rust's may not.
struct Unescaped;

impl Visitor<'_> for Unescaped {
    type Value = Vec<u8>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Vec<u8>, E> {
        Ok(bytes.to_vec())
    }
}
