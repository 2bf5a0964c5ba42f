//! Turns the upstream's reply into what a fetch of our own would have given: a judged page, or a failure.

use accounts::Operation;
use contract::{Code, Cookie, Failure, Hop, Object, Page, Plan, Source, Stage, Tool, Validate, prefix};
use http::header;
use serde::Deserialize;
use serde_json::{Value, json};

use super::errand::{Errand, asks_for_bytes};
use super::refusal;
use super::relay::{self, Form};
use super::reply::{self, Reply};
use crate::engines::{Fetched, Reach, is_own_proxy};
use crate::judge::judge;
use crate::pipeline::Context;

const FOURA_REACH: Reach =
    Reach { has_pool: true, has_browser: true, exit_for_browser: None, browser_has_own_exit: true };

/// A page, and what the upstream used to get it. Its `operation` is yet to be set.
pub struct Delivery {
    pub fetched: Fetched,
    pub rendered: bool,
    pub proxied: bool,
    pub premium: bool,
    pub is_exact: bool,
    pub asked_for_bytes: bool,
    /// What the upstream charged.
    pub credits: Option<u64>,
}

pub fn of(context: &mut Context, errand: &Errand, mut reply: Reply) -> Result<Delivery, Failure> {
    let answered = page(errand, &mut reply);
    match outcome(errand, &reply, answered) {
        Ok(page) => Ok(delivery(context, errand, &reply, page)),
        Err(failure) => {
            let reach = reply.details.as_ref().and_then(|details| details.reach.clone());
            context.upstream_reach = Some(reach.unwrap_or(FOURA_REACH));
            let failure =
                refusal::with_limits(reported(context, errand, &reply, failure), &reply, context.caller);
            Err(reply::signed(failure, &reply.head))
        }
    }
}

fn outcome(errand: &Errand, reply: &Reply, page: Option<Page>) -> Result<Page, Failure> {
    if let Some(code) = reply.head.header(relay::CODE).and_then(|code| code.trim().parse().ok()) {
        return Err(believed(code, reply, page));
    }
    // The HTTP status around a failed auto is not documented.
    let is_failed_auto = reply.members["meta"]["rung"] == "fail" && reply.text("error").is_some();
    if !(200..300).contains(&reply.head.status) && !is_failed_auto {
        return Err(refusal::of(reply));
    }
    let validate = &errand.request.validate;
    match (page, reply.text("error")) {
        // The page itself stayed behind, and has been judged.
        (Some(page), None) if page.screenshot.is_some() => Ok(page),
        // FourA hands over a 403 or a bot check as a success.
        (Some(page), None) => judged(page, reply, validate),
        (None, None) if reply.members.get("status").is_none() => {
            Err(reply::misshapen(&reply.head, "it has neither `status` nor `error`"))
        }
        (None, error) => Err(unanswered(reply, error.unwrap_or("The site did not answer."))),
        (Some(page), Some(error))
            if is_failed_auto && page.status() >= 500 && page.response.headers.is_empty() =>
        {
            let code = Code::for_status(page.status()).unwrap_or(Code::UpstreamError);
            let mut failure = Failure::new(code, Source::Upstream, error).at(Stage::Sent);
            failure.status = Some(page.status());
            Err(failure)
        }
        (Some(page), Some(error)) => {
            let page = judged(page, reply, validate)?;
            let code = if has_conditions(validate) { Code::ValidationFailed } else { Code::UpstreamError };
            Err(Failure::new(code, Source::Target, error).answered(page))
        }
    }
}

fn judged(page: Page, reply: &Reply, validate: &Validate) -> Result<Page, Failure> {
    let defense = &reply.members["defense"];
    match defense["solved"] == false {
        true => Err(bot_check(&defense["vendor"]).answered(page)),
        false => judge(page, validate),
    }
}

fn bot_check(vendor: &Value) -> Failure {
    Failure::bot_check(prefix(vendor.as_str().unwrap_or("unknown"), 40).to_owned())
}

fn has_conditions(validate: &Validate) -> bool {
    let Validate { status, headers, .. } = validate;
    validate.reads_body()
        || status.accept.len() + status.fail.len() + headers.accept.len() + headers.fail.len() > 0
}

/// A failure that another Fetchgate has already classed.
fn believed(code: Code, reply: &Reply, page: Option<Page>) -> Failure {
    let source = match reply.head.header(relay::SOURCE).and_then(|source| source.trim().parse().ok()) {
        None | Some(Source::Gateway) => Source::Upstream,
        Some(source) => source,
    };
    let mut failure = Failure::new(code, source, reply.text("error").unwrap_or("The upstream API failed."));
    let was_fetch = reply.head.status == 200;
    match page {
        Some(page) if was_fetch && !reply.hops().is_empty() => failure = failure.answered(page),
        _ => failure.status = reply.status().filter(|_| was_fetch),
    }
    let Some(details) = &reply.details else {
        return if was_fetch { failure.at(Stage::Sent) } else { failure };
    };
    failure.defense = details.defense.clone().map(Into::into);
    failure.fields.extend(details.account_url.clone().map(|url| ("account_url".to_owned(), url.into())));
    let hint = details.hint.clone().map_or(code.hint().into(), std::borrow::Cow::from);
    failure.hint(hint).at(if details.unsent { Stage::Preparing } else { Stage::Sent })
}

/// FourA gives no status here, and does not say whether the request left.
fn unanswered(reply: &Reply, error: &str) -> Failure {
    let report = &reply.members["attemptReport"];
    let met = |kind: &str| report[kind].as_u64().is_some_and(|count| count > 0);
    if reply.text("code") == Some(Code::NoEligibleProxy.as_str()) {
        Failure::new(Code::NoEligibleProxy, Source::Caller, error)
    } else if relay::is_about_profile(error) {
        Failure::bad_request(error)
    } else if met("defense") {
        bot_check(&report["vendors"][0])
    } else {
        let code = if met("contentRejected") { Code::ValidationFailed } else { Code::UpstreamError };
        Failure::new(code, Source::Target, error).at(Stage::Sent)
    }
}

/// The target's answer, if the reply tells of one.
fn page(errand: &Errand, reply: &mut Reply) -> Option<Page> {
    let (request, status, mut redirects) = (errand.request, reply.status()?, reply.hops());
    let response = Hop { status, ..redirects.pop().unwrap_or_else(|| reply::hop(&Value::Null)) };
    let (url, traced) = fetch::elsewhere::retrace(request, &redirects, &response);
    let mut page = Page { redirects, ..Page::new(url, response, reply.body.take().unwrap_or_default()) };
    page.lease = reply.lease.take();
    page.charset_known = !reply.is_exact;

    let session = if errand.tool == Tool::Auto { &reply.members["session"] } else { &reply.members };
    let agent =
        request.headers.get(header::USER_AGENT).and_then(|agent| str::from_utf8(agent.as_bytes()).ok());
    let told = reply.details.as_ref().and_then(|details| details.user_agent.as_deref());
    page.user_agent = session["userAgent"].as_str().or(told).or(agent).map(str::to_owned);
    if let Some(details) = &reply.details {
        page.url = details.url.clone().unwrap_or(page.url);
        page.charset_known = details.charset_known;
        page.screenshot = (details.form == Form::Screenshot).then(|| std::mem::take(&mut page.body));
    }

    page.cookies = traced;
    if let Some(given) = session["cookies"].as_array() {
        let given = given.iter().filter_map(|cookie| Cookie::deserialize(cookie).ok());
        // Without a domain, a cookie would go to whichever site the session is used on next.
        let placed = |cookie: Cookie| match cookie.domain.is_empty() {
            true => Cookie { domain: page.url.host_str().unwrap_or_default().to_owned(), ..cookie },
            false => cookie,
        };
        let mut cookies: Vec<Cookie> = given.map(placed).collect();
        // FourA's auto got the session's cookies as a header, and does not return them.
        if errand.tool == Tool::Auto && reply.details.is_none() {
            page.cookies.retain(|own| !cookies.iter().any(|new| new.name == own.name && same_site(new, own)));
            cookies.append(&mut page.cookies);
        }
        page.cookies = cookies;
    }
    Some(page)
}

fn same_site(a: &Cookie, b: &Cookie) -> bool {
    a.domain.trim_start_matches('.') == b.domain.trim_start_matches('.')
}

fn delivery(context: &Context, errand: &Errand, reply: &Reply, page: Page) -> Delivery {
    let (members, details) = (&reply.members, reply.details.as_ref());
    let exit = match errand.takes_exit() {
        true => errand.exit,
        false => reply.text("proxy").or(members["session"]["proxy"].as_str()),
    };
    let exit = exit.filter(|exit| !exit.is_empty() && !is_own_proxy(exit)).map(str::to_owned);
    let class = reply.head.header(relay::EXIT_CLASS).or(reply.text("exitClass"));
    let rung = members["meta"]["rung"].as_str().unwrap_or_default();

    let mut fields = Object::new();
    if context.call.tool == Tool::Auto {
        let meta = members.get("meta").cloned();
        fields.insert("meta".to_owned(), meta.unwrap_or_else(|| json!({"solved": false, "attempts": 1})));
    } else {
        fields.extend(pick(members, &["proxy", "total", "exitCountry", "profile", "defense"]));
        fields.extend(class.map(|class| ("exitClass".to_owned(), class.into())));
    }
    let warnings = details.map(|details| details.warnings.clone()).unwrap_or_default();
    Delivery {
        rendered: errand.tool == Tool::Browser
            || details.map_or(rung.contains("browser"), |details| details.rendered),
        proxied: errand.tool == Tool::Proxy || rung == "proxy" || exit.is_some(),
        premium: class == Some("premium") || details.is_some_and(|details| details.premium),
        is_exact: reply.is_exact,
        asked_for_bytes: asks_for_bytes(errand.tool),
        credits: reply.head.header(relay::CREDITS).and_then(|credits| credits.trim().parse().ok()),
        fetched: Fetched { exit, fields, warnings, ..Fetched::new(page, Operation::Single) },
    }
}

/// Adds the members that the called tool's own failures have.
fn reported(context: &Context, errand: &Errand, reply: &Reply, mut failure: Failure) -> Failure {
    let request = errand.request;
    if let Some(proxy) = errand.exit.filter(|exit| is_own_proxy(exit)) {
        // It may hold a password.
        failure.message = failure.message.replace(proxy, "`proxy`");
    }
    let moved = reply.details.as_ref().and_then(|details| details.url.as_ref());
    if moved.is_some() || matches!(failure.source, Source::Target | Source::Proxy) {
        failure = failure.with("url", moved.unwrap_or(&request.url).as_str());
    }
    failure.fields.extend(pick(&reply.members, &["meta", "attempts"]));
    if let Plan::Proxy(rotation) = &context.call.plan {
        failure.fields.extend(pick(&reply.members, &["total", "attemptReport"]));
        failure = crate::engines::about_rotation(failure, request, rotation);
    }
    failure
}

fn pick(members: &Value, names: &[&str]) -> Object {
    members.as_object().map(|members| contract::pick(members, names.iter().copied())).unwrap_or_default()
}
