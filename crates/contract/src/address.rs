//! A caller's URL, and how far the caller's secrets may follow it.

use std::time::{SystemTime, UNIX_EPOCH};

use base64::prelude::*;
use http::{HeaderName, HeaderValue};
use percent_encoding::percent_decode_str;
use url::Url;

use crate::{Failure, prefix};

pub(crate) const STAMP: &str = "{ts}";
const MAX_URL_BYTES: usize = 32 * 1024;

/// Reads a URL as a browser's address bar does. The guard and the client both use this one result.
pub fn parse_url(text: &str) -> Result<Url, Failure> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    let stamped = text.contains(STAMP).then(|| text.replace(STAMP, &now.as_secs().to_string()));
    let text = stamped.as_deref().unwrap_or(text);
    let url = match missing_scheme(text) {
        Some(scheme) => Url::parse(&format!("{scheme}://{text}")),
        None => Url::parse(text),
    };
    let url = url.map_err(|error| Failure::bad_request(format!("`url` is not a URL: {error}.")))?;
    if !matches!(url.scheme(), "http" | "https") {
        let scheme = prefix(url.scheme(), 20);
        return Err(Failure::bad_request(format!("`url` must start with http or https, not {scheme}.")));
    }
    if url.as_str().len() > MAX_URL_BYTES {
        return Err(Failure::bad_request(format!("`url` is longer than {MAX_URL_BYTES} bytes.")));
    }
    Ok(url)
}

/// The scheme that `example.com/a` or `localhost:8080` leaves out.
fn missing_scheme(text: &str) -> Option<&'static str> {
    let authority = text.split(['/', '?', '#']).next()?;
    match authority.rsplit_once(':') {
        Some((_, "443")) => Some("https"),
        Some((_, port)) => port.parse::<u16>().is_ok().then_some("http"),
        None => authority.trim_matches('.').contains('.').then_some("https"),
    }
}

/// Moves the user and password out of a URL, into the value of an `Authorization` header.
pub fn take_user(url: &mut Url) -> Option<HeaderValue> {
    if url.username().is_empty() && url.password().is_none() {
        return None;
    }
    let user = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    url.set_username("").and_then(|()| url.set_password(None)).ok()?;
    let user: Vec<u8> = percent_decode_str(&user).collect();
    let mut value = HeaderValue::try_from(format!("Basic {}", BASE64_STANDARD.encode(user))).ok()?;
    value.set_sensitive(true);
    Some(value)
}

/// Whether a header is likely to hold a secret. Such a header stays with its origin and is never echoed.
pub fn is_credential(name: &HeaderName) -> bool {
    const MARKS: [&str; 11] = [
        "auth",
        "cookie",
        "token",
        "key",
        "secret",
        "session",
        "password",
        "signature",
        "credential",
        "srf",
        "jwt",
    ];
    MARKS.iter().any(|mark| name.as_str().contains(mark))
}

/// Whether secrets meant for `home` may go to `url`: its origin, or a move to https on the same host.
pub fn is_home(home: &Url, url: &Url) -> bool {
    let has_usual_ports = home.port().is_none() && url.port().is_none();
    url.origin() == home.origin() || (url.scheme() == "https" && has_usual_ports && url.host() == home.host())
}
