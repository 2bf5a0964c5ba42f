//! The headers of `/api`, and the serving end of a call from another Fetchgate.
//!
//! FourA's clients reject a top-level field that they do not know. So whatever two Fetchgates need
//! beyond FourA's bodies travels in two headers, each JSON in base64url, whose unknown members are ignored.

use accounts::Operation;
use base64::prelude::*;
use contract::{Call, Code, Content, Failure, Format, Page, Plan, Reading, Reply, Stage, Tool};
use http::{HeaderMap, HeaderName, HeaderValue, header};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::engines::{self, Fetched, Reach};
use crate::pipeline::Context;
use crate::reply::Draft;

pub const REQUEST_ID: HeaderName = HeaderName::from_static("x-foura-request-id");
pub const CREDITS: HeaderName = HeaderName::from_static("x-foura-credits");
pub const EXIT_CLASS: HeaderName = HeaderName::from_static("x-foura-exit-class");
pub const LIMIT: HeaderName = HeaderName::from_static("x-foura-limit");

pub const VERSION: HeaderName = HeaderName::from_static("x-fetchgate-version");
pub const CODE: HeaderName = HeaderName::from_static("x-fetchgate-code");
pub const SOURCE: HeaderName = HeaderName::from_static("x-fetchgate-source");
/// On a request: a [`Relay`].
pub const RELAY: HeaderName = HeaderName::from_static("x-fetchgate-relay");
/// On the reply to such a request: its [`Details`].
pub const DETAILS: HeaderName = HeaderName::from_static("x-fetchgate-details");

/// What a forwarding Fetchgate says about its call.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Relay {
    /// How many Fetchgates have forwarded the call.
    pub hops: u8,
    pub for_reading: bool,
    pub prefer_markdown: bool,
}

/// What the reply's body has no place for.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    /// Absent if it is the one that was asked for; likewise `user_agent`.
    pub url: Option<Url>,
    pub user_agent: Option<String>,
    pub form: Form,
    pub charset_known: bool,
    pub rendered: bool,
    pub premium: bool,
    pub warnings: Vec<String>,

    pub hint: Option<String>,
    /// The target cannot have received the request.
    pub unsent: bool,
    pub defense: Option<String>,
    pub account_url: Option<String>,
    pub reach: Option<Reach>,
}

/// What the string in `data` or `body` stands for.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    /// The site's own bytes, which happen to be UTF-8.
    #[default]
    Bytes,
    Base64,
    /// A PNG in base64.
    Screenshot,
}

pub fn encode(value: &impl Serialize) -> HeaderValue {
    let json = serde_json::to_vec(value).expect("JSON with string keys always serialises");
    BASE64_URL_SAFE_NO_PAD.encode(json).try_into().expect("base64 is plain ASCII")
}

pub fn decode<T: DeserializeOwned>(value: &HeaderValue) -> Option<T> {
    serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(value).ok()?).ok()
}

/// Whether FourA would report this bad argument as a failed fetch.
pub fn is_about_profile(message: &str) -> bool {
    message.starts_with("no profile matches") || message.starts_with("browser profile selection requires")
}

/// One call of `/api`.
pub struct Exchange {
    relay: Option<Relay>,
    details: Details,
    asked: Option<Url>,
}

impl Exchange {
    pub fn new(request: &HeaderMap) -> Exchange {
        Exchange { relay: request.get(RELAY).and_then(decode), details: Details::default(), asked: None }
    }

    pub fn is_relayed(&self) -> bool {
        self.relay.is_some()
    }

    pub fn hops(&self) -> u8 {
        self.relay.map_or(0, |relay| relay.hops)
    }

    /// The body is raw and whole. Only another Fetchgate, which shapes it itself, has a say in how it is got.
    pub fn adapt(&self, call: &mut Call) {
        let format = match self.relay {
            Some(_) if call.reading.format == Format::Screenshot => Format::Screenshot,
            Some(relay) if relay.for_reading => Format::Markdown,
            _ => Format::Raw,
        };
        let Reading { parse_json, try_json, as_buffer, .. } = call.reading;
        call.reading = Reading { format, parse_json, try_json, as_buffer, ..Reading::default() };
        call.request.prefer_markdown = self.relay.is_some_and(|relay| relay.prefer_markdown);
        if let Plan::Browser(visit) = &mut call.plan {
            visit.for_reading = format == Format::Markdown;
            visit.screenshot = format == Format::Screenshot;
        }
    }

    /// Keeps what the fetch step knows and the reply will not tell.
    pub fn note(context: &mut Context, fetched: &Result<Fetched, Failure>) {
        let Some(exchange) = context.exchange.take_if(|exchange| exchange.is_relayed()) else { return };
        let Context { caller, call, .. } = *context;
        exchange.asked = Some(call.request.url.clone());
        let details = &mut exchange.details;
        match fetched {
            Ok(Fetched { page, operation, warnings, .. }) => {
                let own_agent = call.request.headers.get(header::USER_AGENT);
                details.user_agent = page.user_agent.clone().filter(|_| own_agent.is_none());
                details.charset_known = page.charset_known;
                let delivering = context.attempts.iter().rfind(|attempt| attempt.code.is_none());
                details.rendered = delivering.is_some_and(|attempt| attempt.in_browser);
                details.premium = *operation == Operation::Premium;
                details.warnings.clone_from(warnings);
            }
            Err(failure) if failure.code == Code::Forbidden => {
                let mut reach = engines::reach(context);
                reach.has_pool &= caller.may_call(Tool::Proxy) && caller.may_use(Operation::Proxy);
                reach.has_browser &= caller.may_call(Tool::Browser);
                details.reach = Some(reach);
            }
            Err(_) => {}
        }
        context.exchange = Some(exchange);
    }

    /// Takes the place of shaping: the page goes on byte for byte.
    pub fn hand_over(&mut self, page: Page, draft: Draft) -> Draft {
        // JSON spends six bytes on a control character.

        let (form, text) = match (page.screenshot, String::from_utf8(page.body)) {
            (Some(png), _) => (Form::Screenshot, BASE64_STANDARD.encode(png)),
            (None, Ok(text)) if contract::count_controls(text.as_bytes()) == 0 => (Form::Bytes, text),
            (None, Ok(text)) => (Form::Base64, BASE64_STANDARD.encode(text)),
            (None, Err(binary)) => (Form::Base64, BASE64_STANDARD.encode(binary.as_bytes())),
        };
        self.details.form = form;
        Draft { content: Content::Text(text), ..draft }
    }

    /// The value of [`DETAILS`], if the caller is another Fetchgate.
    pub fn details(self, reply: &Reply) -> Option<HeaderValue> {
        let Exchange { relay, mut details, asked } = self;
        relay?;
        let text = |name| reply.fields.get(name).and_then(|value| value.as_str());
        details.url = text("url").and_then(|url| url.parse().ok()).filter(|url| Some(url) != asked.as_ref());
        if let Some(failure) = &reply.failure {
            // What follows a refusal depends on the account at the other end.
            details.hint = (failure.code != Code::Forbidden).then(|| failure.hint.to_string());
            details.unsent = failure.stage != Stage::Sent;
            details.defense = failure.defense.as_deref().map(str::to_owned);
            details.account_url = text("account_url").map(str::to_owned);
            (details.form, details.charset_known) = (Form::Bytes, true);
        }
        Some(encode(&details))
    }
}
