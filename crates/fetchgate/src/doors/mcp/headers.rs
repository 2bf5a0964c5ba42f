//! What a request's headers say about its body, and about the reply that it can take.

use base64::prelude::*;
use http::{HeaderMap, StatusCode, header};

use crate::mcp::{self, Error, Request, Revision};

pub fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| str::from_utf8(value.as_bytes()).unwrap_or("?"))
}

pub fn media_type(value: &str) -> &str {
    value.split(';').next().unwrap_or_default().trim()
}

/// Whether JSON, and whether an event stream, is an accepted form.
pub fn accepted(headers: &HeaderMap) -> (bool, bool) {
    let ranges = || {
        headers
            .get_all(header::ACCEPT)
            .into_iter()
            .filter_map(|line| line.to_str().ok())
            .flat_map(|line| line.split(','))
    };
    let is_refused =
        |range: &str| range.split_once("q=").is_some_and(|(_, weight)| weight.trim().parse() == Ok(0.0));
    let takes = |names: &[&str]| {
        ranges().any(|range| {
            !is_refused(range) && names.iter().any(|name| name.eq_ignore_ascii_case(media_type(range)))
        })
    };
    let is_silent = ranges().all(|range| range.trim().is_empty());
    (
        is_silent || takes(&["application/json", "application/*", "*/*"]),
        takes(&["text/event-stream", "text/*"]),
    )
}

/// From revision 2026-07-28, headers repeat parts of the body for gateways to route on, and must agree with it.
pub fn check_stateless(
    request: &Request,
    headers: &HeaderMap,
    in_header: Option<Revision>,
) -> Result<(), (StatusCode, Error)> {
    let bad = |error| (StatusCode::BAD_REQUEST, error);
    let mismatch = |name: &str| {
        bad(Error::new(
            mcp::HEADER_MISMATCH,
            format!("The {name} header is missing or differs from the body."),
        ))
    };
    match request.declared_revision() {
        Some(declared) if Some(declared) != in_header.map(Revision::name) => {
            return Err(mismatch("MCP-Protocol-Version"));
        }
        _ if !request.revision(in_header).map_err(bad)?.is_some_and(Revision::is_stateless) => return Ok(()),
        _ => {}
    }
    if text(headers, "mcp-method") != Some(&request.method) {
        return Err(mismatch("Mcp-Method"));
    }
    let named = text(headers, "mcp-name").map(|name| {
        match name.strip_prefix("=?base64?").and_then(|name| name.strip_suffix("?=")) {
            Some(encoded) => BASE64_STANDARD.decode(encoded).unwrap_or_default(),
            None => name.into(),
        }
    });
    if request.subject().is_some_and(|subject| named.as_deref() != Some(subject.as_bytes())) {
        return Err(mismatch("Mcp-Name"));
    }
    request.check_method(true).map_err(|error| (StatusCode::NOT_FOUND, error))
}
