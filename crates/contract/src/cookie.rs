//! The state that a caller may carry from one call to the next.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A cookie as the DevTools protocol spells it: a `domain` with a leading dot includes subdomains.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Cookie {
    pub name: String,
    pub value: String,
    pub domain: String,
    pub path: String,
    /// Unix seconds; absent or negative for a session cookie.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires: Option<f64>,
    pub size: usize,
    pub http_only: bool,
    pub secure: bool,
    pub session: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub same_site: Option<String>,
}

impl Cookie {
    /// A `SameSite` policy in its usual spelling.
    pub fn same_site_named(name: &str) -> Option<&'static str> {
        ["Strict", "Lax", "None"].into_iter().find(|known| known.eq_ignore_ascii_case(name))
    }
}

impl fmt::Debug for Cookie {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Cookie({} for {})", self.name, self.domain)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Session {
    /// An exit id or `OWN_PROXY`, never a proxy URL.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proxy: Option<String>,
    pub cookies: Vec<Cookie>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user_agent: Option<String>,
}

impl Session {
    /// Stands for a proxy of the caller's, whose URL is never echoed.
    pub const OWN_PROXY: &str = "your own";
}
