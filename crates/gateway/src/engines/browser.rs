//! A render, and the handover to HTTP of what the browser cannot deliver by itself.

use std::time::Duration;

use accounts::Operation;
use browser::Rendered;
use contract::{Cookie, Failure, MAX_REDIRECTS, Page, Request, Visit, is_credential, is_home};
use http::{HeaderValue, header};
use tokio::time::Instant;
use url::Url;

use super::{Fetched, Way, conclude};
use crate::pipeline::Context;

/// A second request may take this much longer than the browser did.
const CONFIRMATION_GRACE: Duration = Duration::from_secs(3);

pub async fn render(context: &mut Context<'_>, visit: &Visit, way: &Way) -> Result<Fetched, Failure> {
    let started = Instant::now();
    let answer = load(context, visit, way).await;
    conclude(context, way, Operation::Browser, answer, started)
}

async fn load(context: &Context<'_>, visit: &Visit, way: &Way) -> Result<Page, Failure> {
    let started = Instant::now();
    let fetch =
        async |request, deadline| context.gateway.client.fetch(&request, &way.route, None, deadline).await;
    match context.gateway.browser.render(visit, &way.route).await? {
        Rendered::Page(page) => Ok(page),
        Rendered::NotAPage { url, cookies, user_agent } => {
            let request = as_the_browser(visit, url, cookies, &user_agent);
            fetch(Request { follow_redirects: MAX_REDIRECTS, ..request }, context.deadline).await
        }
        Rendered::Unconfirmed(page) => {
            let agent = page.user_agent.as_deref().unwrap_or_default();
            let request = as_the_browser(visit, page.url.clone(), page.cookies.clone(), agent);
            let deadline = context.deadline.min(Instant::now() + started.elapsed() + CONFIRMATION_GRACE);
            confirm(page, fetch(request, deadline).await)
        }
    }
}

fn as_the_browser(visit: &Visit, url: Url, cookies: Vec<Cookie>, user_agent: &str) -> Request {
    let headers = visit.headers.iter().filter(|(name, _)| is_home(&visit.url, &url) || !is_credential(name));
    let headers = headers.map(|(name, value)| (name.clone(), value.clone())).collect();
    let mut request = Request { headers, cookies, ..Request::get(url) };
    request.timeouts.total = visit.timeout;
    request.headers.extend(HeaderValue::try_from(user_agent).map(|agent| (header::USER_AGENT, agent)));
    request
}

/// A site may refuse the second request or answer it differently, and then the browser's copy stands.
fn confirm(page: Page, again: Result<Page, Failure>) -> Result<Page, Failure> {
    match again {
        Ok(again) if again.status() == page.status() && again.body.starts_with(&page.body) => {
            let Page { body, lease, cookies, end_is_unproven, .. } = again;
            Ok(Page { body, lease, cookies, end_is_unproven, ..page })
        }
        Ok(again) => Ok(Page { cookies: again.cookies, ..page }),
        Err(broken) if broken.status == Some(page.status()) => Err(broken),
        Err(_) => Ok(page),
    }
}
