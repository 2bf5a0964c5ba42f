//! A tool's arguments, checked and typed.

use std::time::Duration;

use http::{HeaderMap, HeaderValue, header};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use crate::request::{RequestArguments, timeout};
use crate::{Cookie, Failure, Object, Request, Session, Tool, lenient};

const AUTO_PAGE_CHARS: usize = 20_000;
const AUTO_REDIRECTS: u8 = 5;

pub struct Call {
    pub tool: Tool,
    /// With the session's cookies and user agent already applied.
    pub request: Request,
    pub plan: Plan,
    /// The exit id or proxy URL that the caller or the session chose.
    pub exit: Option<String>,
    pub reading: Reading,
    pub return_session: bool,
    /// The arguments in canonical form, for `next` and for forwarding. They may hold secrets.
    pub arguments: Object,
    pub warnings: Vec<String>,
}

pub enum Plan {
    Single,
    Proxy(Rotation),
    Browser(Box<Visit>),
    Auto(Ladder),
}

#[derive(Clone, Debug)]
pub struct Rotation {
    pub max_tries: usize,
    pub timeout: Duration,
    /// Exit ids or URLs.
    pub ignore: Vec<String>,
    /// Upper-case; empty for any.
    pub countries: Vec<String>,
    /// `None` when the caller named no class.
    pub premium: Option<bool>,
}

#[derive(Clone, Debug)]
pub struct Ladder {
    pub timeout: Duration,
    pub force_proxy: Option<bool>,
    pub rotation: Rotation,
}

/// One page load in the browser.
#[derive(Clone, Debug)]
pub struct Visit {
    pub url: Url,
    /// Without `User-Agent`, which is `user_agent`.
    pub headers: HeaderMap,
    /// Each has a domain and a path.
    pub cookies: Vec<Cookie>,
    pub user_agent: Option<String>,
    pub timeout: Duration,
    pub unblocker: bool,
    pub wait_for: Option<String>,
    pub screenshot: bool,
    /// The HTML will become Markdown or text, so what a person cannot see should be marked hidden.
    pub for_reading: bool,
}

/// The form in which the caller wants the page.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    pub format: Format,
    pub selector: Option<String>,
    pub query: Option<String>,
    pub max_chars: Option<usize>,
    pub cursor: Option<String>,
    /// Parse an answer that is JSON by its type or its shape.
    pub parse_json: bool,
    /// Parse any body that can be parsed, even a bare number.
    pub try_json: bool,
    pub as_buffer: bool,
    pub offload_large: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    #[default]
    Raw,
    Markdown,
    MarkdownFull,
    Text,
    Screenshot,
}

impl Format {
    /// Whether a page becomes Markdown or text.
    pub fn is_for_reading(self) -> bool {
        !matches!(self, Format::Raw | Format::Screenshot)
    }
}

/// The canonical arguments that are not part of the request itself.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct CallArguments {
    proxy: Option<String>,
    session: Session,
    return_session: Option<bool>,
    format: Option<Format>,
    selector: Option<String>,
    query: Option<String>,
    cursor: Option<String>,
    #[serde(rename = "max_chars")]
    max_chars: Option<usize>,
    #[serde(rename = "offload_large")]
    offload_large: bool,
    #[serde(rename = "timeout_ms")]
    timeout_ms: u64,
    max_tries: Option<usize>,
    ignore_proxies: Vec<String>,
    exit_countries: Vec<String>,
    exit_class: Option<String>,
    force_proxy: Option<bool>,
    cookies: Vec<Cookie>,
    user_agent: Option<String>,
    check_status: Option<u16>,
    check_text: Option<String>,
    #[serde(rename = "wait_for")]
    wait_for: Option<String>,
}

impl Call {
    pub fn parse(tool: Tool, given: Value) -> Result<Call, Failure> {
        let mut warnings = Vec::new();
        let arguments = lenient::arguments(tool, given, &mut warnings)?;
        let mut own: CallArguments = typed(&arguments)?;
        let mut wire: RequestArguments = typed(request_part(&arguments))?;

        let is_auto = tool == Tool::Auto;
        if is_auto {
            wire.follow_redirects.get_or_insert(AUTO_REDIRECTS);
        }
        let reading = own.reading(tool, &wire);
        let mut request = Request::parse(wire)?;
        own.apply_to(&mut request)?;
        request.prefer_markdown = reading.format == Format::Markdown
            && reading.selector.is_none()
            && !request.validate.reads_body()
            && !reading.as_buffer;

        let within = |seconds| timeout(own.timeout_ms).unwrap_or(Duration::from_secs(seconds));
        let plan = match tool {
            Tool::Single => Plan::Single,
            Tool::Proxy => Plan::Proxy(own.rotation(within(45))?),
            Tool::Browser => {
                let visit = Visit::of(&request, &reading, within(30));
                Plan::Browser(Box::new(Visit { wait_for: own.wait_for.take(), ..visit }))
            }
            Tool::Auto => {
                let timeout = within(50);
                Plan::Auto(Ladder { timeout, force_proxy: own.force_proxy, rotation: own.rotation(timeout)? })
            }
        };
        let exit = own.proxy.or(own.session.proxy);
        if exit.as_deref() == Some(Session::OWN_PROXY) {
            return Err(Failure::bad_request(
                "`session` was made through your own proxy, whose URL it does not hold.",
            )
            .hint("Pass that `proxy` again, or remove `session.proxy` to go on from another address."));
        }
        let return_session = own.return_session.unwrap_or(is_auto);
        Ok(Call { tool, request, plan, exit, reading, return_session, arguments, warnings })
    }

    /// The arguments that describe the request itself.
    pub fn request_arguments(&self) -> &Object {
        request_part(&self.arguments)
    }

    /// How long the fetch may take.
    pub fn timeout(&self) -> Duration {
        match &self.plan {
            Plan::Single => self.request.timeouts.total,
            Plan::Proxy(rotation) => rotation.timeout,
            Plan::Browser(visit) => visit.timeout,
            Plan::Auto(ladder) => ladder.timeout,
        }
    }
}

impl Visit {
    pub fn of(request: &Request, reading: &Reading, timeout: Duration) -> Visit {
        let mut headers = request.headers.clone();
        let user_agent = headers.remove(header::USER_AGENT);
        Visit {
            url: request.url.clone(),
            headers,
            cookies: request.cookies.clone(),
            user_agent: user_agent.map(|agent| String::from_utf8_lossy(agent.as_bytes()).into_owned()),
            timeout,
            unblocker: request.unblocker,
            wait_for: None,
            screenshot: reading.format == Format::Screenshot,
            for_reading: reading.format.is_for_reading(),
        }
    }
}

impl CallArguments {
    fn reading(&mut self, tool: Tool, wire: &RequestArguments) -> Reading {
        // Passages are cut from Markdown, so a query asks for it.
        let reads = tool == Tool::Auto || self.query.is_some();
        let format = self.format.unwrap_or(if reads { Format::Markdown } else { Format::Raw });
        let is_paged = tool == Tool::Auto && format != Format::Raw && !self.offload_large;
        let default_chars = is_paged.then_some(AUTO_PAGE_CHARS);
        Reading {
            format,
            selector: self.selector.take(),
            query: self.query.take(),
            max_chars: self.max_chars.or(default_chars).filter(|chars| *chars > 0),
            cursor: self.cursor.take(),
            parse_json: wire.try_json || matches!(tool, Tool::Auto | Tool::Browser),
            try_json: wire.try_json,
            as_buffer: wire.return_buffer,
            offload_large: self.offload_large,
        }
    }

    /// Folds the session and the browser's own spellings into the request, so that engines know one form.
    fn apply_to(&mut self, request: &mut Request) -> Result<(), Failure> {
        let inherited =
            self.session.user_agent.take().filter(|_| !request.headers.contains_key(header::USER_AGENT));
        if let Some(agent) = self.user_agent.take().or(inherited) {
            let agent = HeaderValue::from_bytes(agent.as_bytes())
                .map_err(|_| Failure::bad_request("`userAgent` has a line break or control character."))?;
            request.headers.insert(header::USER_AGENT, agent);
        }
        for mut cookie in self.session.cookies.drain(..).chain(self.cookies.drain(..)) {
            let unfit = |letter: char| letter.is_ascii_control() || letter == ';';
            if cookie.name.contains('=') || cookie.name.contains(unfit) || cookie.value.contains(unfit) {
                return Err(Failure::bad_request(
                    "`cookies` has a semicolon or control character in a cookie.",
                ));
            }
            if cookie.domain.is_empty() {
                cookie.domain = request.url.host_str().unwrap_or_default().to_owned();
            }
            if !cookie.path.starts_with('/') {
                cookie.path = "/".to_owned();
            }
            request.cookies.push(cookie);
        }
        request.validate.status.accept.extend(self.check_status);
        request.validate.data.accept.extend(self.check_text.take());
        Ok(())
    }

    fn rotation(&self, timeout: Duration) -> Result<Rotation, Failure> {
        let mut countries = Vec::new();
        for country in self.exit_countries.iter().flat_map(|list| list.split(',')) {
            let country = country.trim().to_ascii_uppercase();
            if country.len() != 2 || !country.bytes().all(|letter| letter.is_ascii_uppercase()) {
                return Err(Failure::bad_request("`exitCountries` must hold two-letter codes, such as DE."));
            }
            if !countries.contains(&country) {
                countries.push(country);
            }
        }
        Ok(Rotation {
            max_tries: self.max_tries.unwrap_or(5),
            timeout,
            ignore: self.ignore_proxies.clone(),
            countries,
            premium: self.exit_class.as_ref().map(|class| class == "premium"),
        })
    }
}

/// `foura_proxy` keeps them under `request`.
fn request_part(arguments: &Object) -> &Object {
    arguments.get("request").and_then(Value::as_object).unwrap_or(arguments)
}

fn typed<'a, T: Deserialize<'a>>(canonical: &'a Object) -> Result<T, Failure> {
    T::deserialize(canonical).map_err(|_| Failure::internal())
}
