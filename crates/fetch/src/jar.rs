//! The cookies of one call.

use contract::Cookie;
use cookie_store::{CookieDomain, CookieExpiration, CookieStore, RawCookie};
use http::header::{GetAll, SET_COOKIE};
use http::{HeaderMap, HeaderValue};
use url::Url;

/// What browsers allow one cookie.
const MAX_COOKIE_BYTES: usize = 4096;
const MAX_COOKIES: usize = 500;

#[derive(Default)]
pub struct Jar {
    store: CookieStore,
    added: usize,
    /// Names that a response has deleted, which the caller's own header must not bring back.
    deleted: Vec<String>,
}

impl Jar {
    pub fn holding(cookies: &[Cookie]) -> Jar {
        let mut jar = Jar::default();
        for cookie in cookies {
            let host = cookie.domain.trim_start_matches('.');
            let Ok(origin) = Url::parse(&format!("https://{host}/")) else { continue };
            let mut raw = RawCookie::build((cookie.name.clone(), cookie.value.clone()))
                .path(cookie.path.clone())
                .secure(cookie.secure)
                .http_only(cookie.http_only)
                .build();
            if cookie.domain.starts_with('.') {
                raw.set_domain(host.to_owned());
            }
            let expiry = cookie.expires.filter(|seconds| *seconds > 0.0);
            raw.set_expires(
                expiry.and_then(|seconds| {
                    cookie::time::OffsetDateTime::from_unix_timestamp(seconds as i64).ok()
                }),
            );
            raw.set_same_site(match cookie.same_site.as_deref() {
                Some("Strict") => Some(cookie::SameSite::Strict),
                Some("Lax") => Some(cookie::SameSite::Lax),
                Some("None") => Some(cookie::SameSite::None),
                _ => None,
            });
            jar.add(&raw, &origin);
        }
        jar
    }

    pub fn receive(&mut self, url: &Url, headers: &HeaderMap) {
        for line in headers.get_all(SET_COOKIE).iter().filter(|line| line.len() <= 2 * MAX_COOKIE_BYTES) {
            let line = String::from_utf8_lossy(line.as_bytes());
            let (pair, attributes) = line.split_once(';').unwrap_or((&line, ""));
            // Browsers ignore a date's zone; the parser takes only this one.
            let attributes = [" UTC", " +0000", " -0000"]
                .into_iter()
                .fold(attributes.to_owned(), |text, zone| text.replace(zone, " GMT"));
            let Ok(raw) = RawCookie::parse(format!("{pair};{attributes}")) else { continue };
            if url.scheme() != "https" && self.needs_https(&raw, url) {
                continue;
            }
            if cookie_store::Cookie::try_from_raw_cookie(&raw, url).is_ok_and(|cookie| cookie.is_expired()) {
                self.deleted.push(raw.name().to_owned());
            }
            self.add(&raw, url);
        }
    }

    /// Plain http may neither set a secure cookie nor replace one.
    fn needs_https(&self, raw: &RawCookie, url: &Url) -> bool {
        let is_secure_twin = |own: &cookie_store::Cookie| {
            own.name() == raw.name() && own.secure() == Some(true) && own.domain.matches(url)
        };
        raw.secure() == Some(true)
            || ["__Secure-", "__Host-"].iter().any(|prefix| raw.name().starts_with(prefix))
            || self.store.iter_unexpired().any(is_secure_twin)
    }

    /// A cookie that a browser would refuse is dropped, as there.
    fn add(&mut self, raw: &RawCookie, url: &Url) {
        let spans_sites = raw.domain().is_some_and(|domain| {
            let domain = domain.to_ascii_lowercase();
            Some(&*domain) != url.host_str() && psl::suffix_str(&domain) == Some(&domain)
        });
        let fits = raw.name().len() + raw.value().len() <= MAX_COOKIE_BYTES && self.added < MAX_COOKIES;
        if fits && !spans_sites && self.store.insert_raw(raw, url).is_ok() {
            self.added += 1;
        }
    }

    /// The `Cookie` header for `url`: the jar's cookies, then those of the caller's header that they do not replace.
    pub fn header(&self, url: &Url, own: GetAll<HeaderValue>) -> Option<HeaderValue> {
        let mut stored = if self.added == 0 { Vec::new() } else { self.store.matches(url) };
        stored.retain(|cookie| url.scheme() == "https" || cookie.secure() != Some(true));
        stored.sort_by(|a, b| b.path.len().cmp(&a.path.len()).then(a.name().cmp(b.name())));
        let changed =
            || stored.iter().map(|cookie| cookie.name()).chain(self.deleted.iter().map(String::as_str));
        let is_replaced = |pair: &str| changed().any(|name| pair.split('=').next() == Some(name));
        let own = own
            .into_iter()
            .filter_map(|line| str::from_utf8(line.as_bytes()).ok())
            .flat_map(|line| line.split(';'));
        let own = own.map(str::trim).filter(|pair| !pair.is_empty() && !is_replaced(pair)).map(str::to_owned);
        let pairs: Vec<String> =
            stored.iter().map(|cookie| cookie.stripped().to_string()).chain(own).collect();
        HeaderValue::from_bytes(pairs.join("; ").as_bytes()).ok().filter(|value| !value.is_empty())
    }

    pub fn cookies(&self) -> Vec<Cookie> {
        let export = |cookie: &cookie_store::Cookie| {
            let expires = match cookie.expires {
                CookieExpiration::AtUtc(time) => Some(time.unix_timestamp() as f64),
                CookieExpiration::SessionEnd => None,
            };
            Cookie {
                name: cookie.name().to_owned(),
                value: cookie.value().to_owned(),
                domain: match &cookie.domain {
                    CookieDomain::Suffix(domain) => format!(".{domain}"),
                    other => String::from(other),
                },
                path: String::from(&cookie.path),
                expires,
                size: cookie.name().len() + cookie.value().len(),
                http_only: cookie.http_only() == Some(true),
                secure: cookie.secure() == Some(true),
                session: expires.is_none(),
                same_site: cookie.same_site().map(|policy| policy.to_string()),
            }
        };
        self.store.iter_unexpired().map(export).collect()
    }
}
