//! What a redirect changes in a request, after the Fetch standard.

use bytes::Bytes;
use contract::{Code, Failure, Request, Source, is_credential, is_home, prefix};
use http::{HeaderMap, HeaderValue, Method, header};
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
            self.drop_headers(|name| {
                name.as_str().starts_with("content-") || name == "digest" || name == header::LAST_MODIFIED
            });
        }
        if !is_home(&self.url, &url) {
            self.leave_origin(&url);
        }
        if let Some(basic) = contract::take_user(&mut url) {
            self.headers.entry(header::AUTHORIZATION).or_insert(basic);
        }
        self.url = url;
        Ok(())
    }

    /// Another origin gets no secret, and learns no more of where the request came from than a browser tells.
    fn leave_origin(&mut self, to: &Url) {
        self.drop_headers(|name| is_credential(name) || name == header::HOST);
        let named = |name| Url::parse(self.headers.get(name)?.to_str().ok()?).ok();
        let (origin, referrer) = (named(header::ORIGIN), named(header::REFERER));
        // A third party's redirect must not pass for a request from the page.
        if origin.is_some_and(|origin| origin.origin() != self.url.origin()) {
            self.headers.insert(header::ORIGIN, HeaderValue::from_static("null"));
        }
        match referrer.filter(|referrer| referrer.origin() != to.origin()) {
            Some(referrer)
                if referrer.scheme() != "http" && (referrer.scheme(), to.scheme()) != ("https", "https") =>
            {
                self.drop_headers(|name| name == header::REFERER);
            }
            Some(referrer) => {
                let site = HeaderValue::try_from(referrer.origin().ascii_serialization() + "/");
                self.headers.insert(header::REFERER, site.expect("an origin is plain ASCII"));
            }
            None => {}
        }
    }

    fn drop_headers(&mut self, goes: impl Fn(&http::HeaderName) -> bool) {
        let kept = self.headers.iter().filter(|(name, _)| !goes(name));
        self.headers = kept.map(|(name, value)| (name.clone(), value.clone())).collect();
    }
}
