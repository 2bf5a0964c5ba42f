//! A render, and the handover to HTTP of what the browser cannot deliver by itself.

use accounts::Operation;
use browser::Rendered;
use contract::{Failure, MAX_REDIRECTS, Page, Request, Visit, is_credential, is_home};
use http::{HeaderValue, header};
use tokio::time::Instant;
use url::Url;

use super::{Fetched, Way, conclude};
use crate::pipeline::Context;

pub async fn render(context: &mut Context<'_>, visit: &Visit, way: &Way) -> Result<Fetched, Failure> {
    let started = Instant::now();
    let answer = load(context, visit, way).await;
    conclude(context, way, Operation::Browser, answer, started)
}

async fn load(context: &Context<'_>, visit: &Visit, way: &Way) -> Result<Page, Failure> {
    let over_http = async |url: Url, cookies, user_agent: &str| {
        let headers =
            visit.headers.iter().filter(|(name, _)| is_home(&visit.url, &url) || !is_credential(name));
        let headers = headers.map(|(name, value)| (name.clone(), value.clone())).collect();
        let mut request = Request { headers, cookies, follow_redirects: MAX_REDIRECTS, ..Request::get(url) };
        request.timeouts.total = visit.timeout;
        request.headers.extend(HeaderValue::try_from(user_agent).map(|agent| (header::USER_AGENT, agent)));
        context.gateway.client.fetch(&request, &way.route, None, context.deadline).await
    };
    match context.gateway.browser.render(visit, &way.route).await? {
        Rendered::NotAPage { url, cookies, user_agent } => over_http(url, cookies, &user_agent).await,
        Rendered::Page(page) if page.end_is_unproven && page.status() < 400 => {
            let agent = page.user_agent.as_deref().unwrap_or_default();
            let again = over_http(page.url.clone(), page.cookies.clone(), agent).await;
            confirm(page, again)
        }
        Rendered::Page(page) => Ok(page),
    }
}

/// Chromium does not tell when a body of text breaks off, and a second request does. A site may refuse that
/// one or answer it differently, and then the browser's copy stands.
fn confirm(page: Page, again: Result<Page, Failure>) -> Result<Page, Failure> {
    match again {
        Ok(again) if again.status() == page.status() && again.body.starts_with(&page.body) => {
            Ok(Page { body: again.body, lease: again.lease, end_is_unproven: again.end_is_unproven, ..page })
        }
        Err(broken) if broken.status == Some(page.status()) => Err(broken),
        _ => Ok(page),
    }
}
