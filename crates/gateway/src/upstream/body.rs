//! The page inside a reply, in each form that the API gives it.

use std::collections::HashMap;
use std::sync::LazyLock;
use std::{array, fmt};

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
    if !is_the_body {
        return None;
    }
    Some((rest, numbers(&json[start..end])?))
}

/// Bytes written as `1,22,255`. Their lengths cannot be predicted, so each is guessed without a branch, and
/// then compared with its spelling.
fn numbers(mut list: &[u8]) -> Option<Vec<u8>> {
    static SPELLINGS: LazyLock<[u32; 256]> =
        LazyLock::new(|| array::from_fn(|byte| first_letters(byte.to_string().as_bytes())));
    let (spellings, mut bytes) =
        (&*SPELLINGS, Vec::with_capacity(memchr::memchr_iter(b',', list).count() + 1));
    loop {
        let letters = first_letters(list);
        // A digit has the bit 0x10, and a comma does not.
        let digits = ((!letters & 0x0010_1000) | 0x1000_0000).trailing_zeros() / 8;
        let [_, hundreds, tens, ones] = ((letters << (32 - 8 * digits)) & 0x0f0f_0f00).to_le_bytes();
        let byte = hundreds.wrapping_mul(100).wrapping_add(10 * tens + ones);
        if (letters ^ spellings[usize::from(byte)]) << (24 - 8 * digits) != 0 {
            return None;
        }
        bytes.push(byte);
        let Some(rest) = list.get(digits as usize + 1..) else { return Some(bytes) };
        list = rest;
    }
}

/// Four of them, filled up with commas.
fn first_letters(list: &[u8]) -> u32 {
    let filled = || array::from_fn(|at| list.get(at).copied().unwrap_or(b','));
    u32::from_le_bytes(list.first_chunk().copied().unwrap_or_else(filled))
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
    fn every_short_list_is_read_as_a_parser_reads_it() {
        const LETTERS: &[u8] = b",01256:A";
        for length in 1..=6 {
            for choice in 0..LETTERS.len().pow(length) {
                let letter = |place| LETTERS[choice / LETTERS.len().pow(place) % LETTERS.len()];
                let list = Vec::from_iter((0..length).map(letter));
                let parsed = serde_json::from_slice(&[b"[", &list[..], b"]"].concat()).ok();
                assert_eq!(numbers(&list), parsed, "{}", list.escape_ascii());
            }
        }
    }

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
