//! A render, and the handover to HTTP of what turns out not to be a page.

use accounts::Operation;
use browser::Rendered;
use contract::{Failure, Page, Request, Visit, is_credential};
use http::{HeaderValue, header};
use tokio::time::Instant;

use super::{Fetched, Way, conclude};
use crate::pipeline::Context;

const DOWNLOAD_REDIRECTS: u8 = 20;

pub async fn render(context: &mut Context<'_>, visit: &Visit, way: &Way) -> Result<Fetched, Failure> {
    let started = Instant::now();
    let answer = load(context, visit, way).await;
    conclude(context, way, Operation::Browser, answer, started)
}

async fn load(context: &Context<'_>, visit: &Visit, way: &Way) -> Result<Page, Failure> {
    let (url, cookies, user_agent) = match context.gateway.browser.render(visit, &way.route).await? {
        Rendered::Page(page) => return Ok(page),
        Rendered::NotAPage { url, cookies, user_agent } => (url, cookies, user_agent),
    };
    let same_origin = url.origin() == visit.url.origin();
    let headers = visit.headers.iter().filter(|(name, _)| same_origin || !is_credential(name));
    let mut request = Request { cookies, follow_redirects: DOWNLOAD_REDIRECTS, ..Request::get(url) };
    request.headers = headers.map(|(name, value)| (name.clone(), value.clone())).collect();
    let agent = HeaderValue::try_from(user_agent).ok();
    request.timeouts.total = visit.timeout;
    request.headers.extend(agent.map(|agent| (header::USER_AGENT, agent)));
    context.gateway.client.fetch(&request, &way.route, None, context.deadline).await
}
