//! What a redirect changes in a request, after the Fetch standard.

use bytes::Bytes;
use contract::{Code, Failure, Hop, Request, Source, is_credential, prefix};
use http::{HeaderMap, Method, header};
use percent_encoding::{CONTROLS, percent_encode};
use url::Url;

/// The request of one hop.
pub struct Leg {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Option<Bytes>,
    pub prefer_markdown: bool,
}

/// Where a response sends its reader, if it is a redirect that a browser would follow.
pub fn location(hop: &Hop) -> Option<&[u8]> {
    let location = hop.headers.get(header::LOCATION).filter(|location| !location.is_empty())?;
    matches!(hop.status, 301 | 302 | 303 | 307 | 308).then(|| location.as_bytes())
}

impl Leg {
    pub fn first(request: &Request) -> Leg {
        Leg {
            method: request.method.clone(),
            url: request.url.clone(),
            headers: request.headers.clone(),
            body: request.body.clone(),
            prefer_markdown: request.prefer_markdown,
        }
    }

    pub fn follow(&mut self, status: u16, location: &[u8]) -> Result<(), Failure> {
        let unusable = |what: &str| {
            Failure::new(Code::BadRequest, Source::Target, format!("The site redirected to {what}."))
                .hint("Set followRedirects to 0 to read the redirect itself.")
        };
        // Raw bytes stand for themselves, whatever their encoding; a host name must stay text.
        let joined = match str::from_utf8(location) {
            Ok(text) => self.url.join(text),
            Err(_) => self.url.join(&percent_encode(location, CONTROLS).to_string()),
        };
        let mut url = joined.map_err(|_| unusable("something that is not a URL"))?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(unusable(&format!("a {}: URL, which is not fetched", prefix(url.scheme(), 20))));
        }
        if url.fragment().is_none() {
            url.set_fragment(self.url.fragment());
        }

        let becomes_get = match status {
            301 | 302 => self.method == Method::POST,
            303 => self.method != Method::HEAD,
            _ => false,
        };
        if becomes_get {
            self.method = Method::GET;
            self.body = None;
            self.drop_headers(|name| name.as_str().starts_with("content-"));
        }
        if url.origin() != self.url.origin() {
            // A move to https on the same host keeps the caller's secrets where they already were.
            let is_upgrade = url.scheme() == "https"
                && url.host() == self.url.host()
                && (url.port(), self.url.port()) == (None, None);
            self.drop_headers(|name| !is_upgrade && (is_credential(name) || name == header::HOST));
        }
        self.headers.extend(contract::take_user(&mut url).map(|basic| (header::AUTHORIZATION, basic)));
        self.url = url;
        Ok(())
    }

    fn drop_headers(&mut self, goes: impl Fn(&http::HeaderName) -> bool) {
        let kept = self.headers.iter().filter(|(name, _)| !goes(name));
        self.headers = kept.map(|(name, value)| (name.clone(), value.clone())).collect();
    }
}
