//! The fetch step as a call to FourA's API or another Fetchgate's.

mod body;
mod errand;
mod link;
mod price;
mod refusal;
pub mod relay;
mod reply;
mod verdict;

use accounts::Operation;
use contract::{Code, Failure, Plan, Request, Source, Tool};
use egress::Target;
use errand::Errand;
use http::{HeaderValue, header};
pub(crate) use price::least_operation;
use tokio::time::{Instant, timeout_at};
use url::Url;

use crate::engines::{self, Attempt, Fetched};
use crate::judge::kind_of;
use crate::pipeline::Context;

pub struct Upstream {
    pub base: Url,
    key: Option<String>,
    link: link::Link,
}

impl Upstream {
    pub fn new(base: Url, key: Option<String>) -> Upstream {
        Upstream { base, key, link: link::Link::default() }
    }

    pub(crate) async fn fetch(&self, context: &mut Context<'_>) -> Result<Fetched, Failure> {
        let call = context.call;
        self.key_for(context.caller)?;
        timeout_at(context.deadline, self.screen(context)).await.unwrap_or_else(|_| {
            let message = "Timeout: the name server did not answer in time.";
            Err(Failure::new(Code::UpstreamError, Source::Gateway, message))
        })?;
        match &call.plan {
            // The upstream's ladder cannot be told to skip a rung, so ours climbs instead.
            Plan::Auto(ladder) if !price::hold_every_rung(context, ladder).await => {
                engines::climb(context, ladder).await
            }
            _ => self.attempt(context, call.tool).await,
        }
    }

    /// One rung of our own ladder, which uses these operations.
    pub(crate) async fn rung(
        &self,
        context: &mut Context<'_>,
        uses: &[Operation],
    ) -> Result<Fetched, Failure> {
        for operation in uses {
            context.admitted.hold(*operation).await?;
        }
        let tool = match uses {
            [Operation::Single] => Tool::Single,
            [Operation::Proxy] => Tool::Proxy,
            [Operation::Browser] => Tool::Browser,
            _ => {
                let message = "No exit of the upstream API is known for the browser to use.";
                return Err(Failure::new(Code::NoEligibleProxy, Source::Upstream, message));
            }
        };
        self.attempt(context, tool).await
    }

    /// The guard, as far as it can see: the first URL, and a proxy of the caller's.
    async fn screen(&self, context: &Context<'_>) -> Result<(), Failure> {
        let request = &context.call.request;
        let target = Target { dns_max_age: request.dns_max_age, ..Target::of(&request.url) };
        self.admit(context, &target).await.map_err(|failure| failure.with("url", request.url.as_str()))?;
        let Some(proxy) = engines::own_proxy(context.call)? else { return Ok(()) };
        self.admit(context, &proxy.endpoint()).await.map_err(egress::about_proxy)
    }

    async fn admit(&self, context: &Context<'_>, target: &Target) -> Result<(), Failure> {
        let egress = &context.gateway.egress;
        if egress.is_public(target).await? {
            return Ok(());
        }
        egress.check(target).await?;
        // Out there the same address is another machine, and the request is meant to stay inside.
        if egress.is_public(&Target::of(&self.base)).await.map_err(link::unreachable)? {
            let message = format!("{target} is private, so it is not sent to a public upstream API.");
            return Err(
                Failure::new(Code::SsrfBlocked, Source::Caller, message).hint("Use a public address.")
            );
        }
        Ok(())
    }

    /// Asks one endpoint for the page, prices what it used, and records the attempt.
    async fn attempt(&self, context: &mut Context<'_>, tool: Tool) -> Result<Fetched, Failure> {
        let (call, started) = (context.call, Instant::now());
        let errand = Errand {
            tool,
            request: &call.request,
            exit: call.exit.as_deref(),
            is_extended: errand::needs_extensions(call) && self.is_fetchgate(context).await?,
            bars_premium: !price::hold_premium_if_asked(context).await,
        };
        let outcome = match self.run(context, &errand).await {
            Ok(delivery) if !delivery.is_exact => self.restore_bytes(context, delivery).await,
            outcome => outcome,
        };
        let rendered = outcome.as_ref().map_or(tool == Tool::Browser, |delivery| delivery.rendered);
        let attempt = Attempt::new(rendered, None, outcome.as_ref().map(|got| &got.fetched.page), started);
        context.attempts.push(Attempt { proxied: tool == Tool::Proxy, ..attempt });
        let mut fetched = price::charge(context, tool, outcome?).await?;
        fetched.warnings.extend(errand.warning());
        Ok(fetched)
    }

    async fn run(
        &self,
        context: &mut Context<'_>,
        errand: &Errand<'_>,
    ) -> Result<verdict::Delivery, Failure> {
        let reply = self.post(context, errand.tool, errand.body(context)?).await?;
        verdict::of(context, errand, reply)
    }

    /// FourA's auto and browser return only text, which ruins a PDF or a page in another charset.
    /// Such a body is fetched again as bytes, in the session that got it.
    async fn restore_bytes(
        &self,
        context: &mut Context<'_>,
        mut delivery: verdict::Delivery,
    ) -> Result<verdict::Delivery, Failure> {
        let Fetched { page, exit, .. } = &delivery.fetched;
        let is_pdf = kind_of(page) == page::Kind::Pdf;
        let is_garbled =
            !delivery.rendered && str::from_utf8(&page.body).is_ok_and(|text| text.contains('\u{fffd}'));
        if !(is_pdf || is_garbled)
            || delivery.asked_for_bytes
            || context.call.request.method != http::Method::GET
        {
            return Ok(delivery);
        }
        let mut request = Request { cookies: page.cookies.clone(), ..context.call.request.clone() };
        if delivery.rendered {
            request.follow_redirects = contract::MAX_REDIRECTS;
        }
        let agent = page.user_agent.as_deref().and_then(|agent| HeaderValue::from_str(agent).ok());
        request.headers.extend(agent.map(|agent| (header::USER_AGENT, agent)));
        let exit = exit.as_deref().or(context.call.exit.as_deref());
        let errand =
            Errand { tool: Tool::Single, request: &request, exit, is_extended: false, bars_premium: true };
        match self.run(context, &errand).await {
            Ok(again) => {
                delivery.fetched.page = again.fetched.page;
                delivery.credits =
                    delivery.credits.map(|first| first.saturating_add(again.credits.unwrap_or(0)));
            }
            Err(failure) if is_pdf => return Err(failure),
            Err(_) => {
                delivery.fetched.warnings.push("Some characters may have been lost upstream.".to_owned())
            }
        }
        Ok(delivery)
    }
}
