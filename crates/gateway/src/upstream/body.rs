//! The page inside a reply, in each form that the API gives it.

use std::collections::HashMap;
use std::fmt;

use base64::prelude::*;
use contract::Tool;
use memchr::memmem;
use serde::Deserialize;
use serde::de::{Deserializer as _, IgnoredAny, Visitor};
use serde_json::Deserializer;
use serde_json::value::RawValue;

use super::errand::asks_for_bytes;
use super::relay::{Details, Form};

/// How JavaScript writes the start of a `Buffer` under `data`.
const OPENING: &[u8] = br#""data":{"type":"Buffer","data":["#;

/// A reply's members, still as JSON.
pub type Members<'a> = HashMap<String, &'a RawValue>;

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

/// The reply with its `Buffer` emptied, and that buffer's bytes. A JSON parser takes several times as long over
/// the numbers, so it gets them only if they are spelled in another way.
pub fn lift_buffer(json: &[u8]) -> Option<(Vec<u8>, Vec<u8>)> {
    let start = memmem::find(json, OPENING)? + OPENING.len();
    let end = start + memchr::memchr(b']', &json[start..])?;
    let rest = [&json[..start], &json[end..]].concat();
    let members: Members = serde_json::from_slice(&rest).ok()?;
    let is_the_body = members.get("data")?.get() == r#"{"type":"Buffer","data":[]}"#
        && memmem::find_iter(&rest, OPENING).count() == 1;
    let bytes = numbers(&json[start..end]).filter(|_| is_the_body)?;
    Some((rest, bytes))
}

/// Bytes written as `1,22,255`. Their lengths cannot be predicted, so the loop has no branch.
fn numbers(list: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = vec![0; memchr::memchr_iter(b',', list).count() + 1];
    let (mut place, mut value, mut after_comma, mut is_wrong) = (0, 0_u32, true, false);
    for &letter in list {
        let (digit, is_comma) = (letter.wrapping_sub(b'0'), letter == b',');
        place += usize::from(is_comma);
        is_wrong |= (value == 0) & !after_comma & !is_comma;
        value = value.wrapping_mul(10).wrapping_add(digit.into()) & u32::from(is_comma).wrapping_sub(1);
        is_wrong |= (value > 255) | (is_comma & after_comma) | (!is_comma & (digit > 9));
        bytes[place] = value as u8;
        after_comma = is_comma;
    }
    (!is_wrong && !after_comma).then_some(bytes)
}

/// A body's bytes, and whether they are the site's own.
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
    if let Some(Ok(buffer)) = asks_for_bytes(tool).then(|| serde_json::from_str::<Buffer<Vec<u8>>>(json)) {
        return Some((buffer.data, true));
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_buffer_is_lifted_only_if_a_parser_would_read_the_same() {
        let reply = |list: &str| format!(r#"{{"status":200,"data":{{"type":"Buffer","data":[{list}]}}}}"#);
        let all = Vec::from_iter(0..=255_u8);
        let list = Vec::from_iter(all.iter().map(u8::to_string)).join(",");
        assert_eq!(lift_buffer(reply(&list).as_bytes()), Some((reply("").into(), all)));
        for list in ["", "256", "007", "1,00", "1,,2", ",1", "1,", "-1", "1.5", "1, 2", "4294967297", "[1"] {
            assert_eq!(lift_buffer(reply(list).as_bytes()), None, "{list}");
        }
        let nested = format!(r#"{{"request":{},"data":{{"type":"Buffer","data":[]}}}}"#, reply("1"));
        assert_eq!(lift_buffer(nested.as_bytes()), None);
    }
}
