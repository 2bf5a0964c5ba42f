//! The HTTP requests to the upstream API.

use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use contract::{Code, Failure, Object, Page, Request, Source, Stage, Tool};
use http::{HeaderValue, Method, header};
use parking_lot::Mutex;
use serde_json::Value;
use threads::{Threads, cores};

use super::Upstream;
use super::relay::{self, Relay};
use super::reply::Reply;
use crate::Caller;
use crate::pipeline::Context;

/// The upstream has the same deadline, and its own account of a timeout is the better one.
const GRACE: Duration = Duration::from_millis(1500);
/// A `Buffer` in JSON takes up to four bytes for each of the body's.
const BYTES_PER_BYTE: usize = 4;
const ENVELOPE_BYTES: usize = 1 << 20;
/// A larger reply is parsed on another thread, so that it holds up no other call.
const PARSED_IN_PLACE: usize = 512 * 1024;
/// Past this many Fetchgates, a call is taken to be going round in a circle.
const MAX_HOPS: u8 = 4;

static PARSERS: LazyLock<Threads> = LazyLock::new(|| Threads::new("replies", cores().max(4)));

#[derive(Default)]
pub struct Link {
    /// Apart from the gateway's, since a reply may be larger than a body may.
    client: OnceLock<fetch::Client>,
    /// As the last good reply showed.
    is_fetchgate: Mutex<Option<bool>>,
}

impl Upstream {
    pub(super) fn key_for<'a>(&'a self, caller: &'a Caller) -> Result<&'a str, Failure> {
        match caller {
            Caller::Guest { key, .. } => Ok(key),
            _ => self.key.as_deref().ok_or_else(|| {
                let message = "This gateway has no upstream key, and never passes on a key that it issued.";
                Failure::new(Code::AuthFailed, Source::Caller, message)
                    .hint("Use a key of the upstream API, or ask the operator to set FOURA_API_KEY.")
            }),
        }
    }

    /// Whether the upstream takes our added inputs. Until it has answered once, this costs a request.
    pub(super) async fn is_fetchgate(&self, context: &Context<'_>) -> Result<bool, Failure> {
        if let Some(known) = *self.link.is_fetchgate.lock() {
            return Ok(known);
        }
        let page = self.send(context, &self.request("profiles")).await;
        let page = page.map_err(|failure| failure.at(Stage::Preparing))?;
        if page.status() == 429 || page.status() >= 500 {
            let message = format!("The upstream API answered {}.", page.status());
            return Err(Failure::new(Code::UpstreamError, Source::Upstream, message));
        }
        Ok(page.response.headers.contains_key(relay::VERSION))
    }

    pub(super) async fn post(
        &self,
        context: &Context<'_>,
        tool: Tool,
        body: Object,
    ) -> Result<Reply, Failure> {
        let Context { gateway, caller, call, .. } = *context;
        let hops = context.exchange.as_ref().map_or(0, |exchange| exchange.hops());
        if hops >= MAX_HOPS {
            let message = format!("The call has been forwarded {MAX_HOPS} times.");
            return Err(Failure::new(Code::ServiceDisabled, Source::Gateway, message)
                .hint("The operator should check that FOURA_API_BASE does not lead back to this gateway."));
        }
        let relay = Relay {
            hops: hops + 1,
            for_reading: call.reading.format.is_for_reading(),
            prefer_markdown: call.request.prefer_markdown,
        };
        let key = self.key_for(caller)?;
        let mut secret = HeaderValue::from_str(key).map_err(|_| Failure::internal())?;
        secret.set_sensitive(true);

        // These are the spellings that FourA's own client uses, and a redirect is not followed.
        let path = if tool == Tool::Auto { "auto".to_owned() } else { format!("{}/", tool.service()) };
        let mut request = self.request(&path);
        request.method = Method::POST;
        request.body = Some(Value::from(body).to_string().into());
        request.headers.insert("x-api-key", secret);
        request.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        request.headers.insert(relay::RELAY, relay::encode(&relay));

        let page = self.send(context, &request).await?;
        let reply = if page.body.len() <= PARSED_IN_PLACE {
            Reply::parse(page, tool, key)
        } else {
            let key = key.to_owned();
            PARSERS.run(move || Reply::parse(page, tool, &key)).await.map_err(|_| Failure::internal())?
        }?;
        match reply.body.as_ref().is_some_and(|body| body.len() > gateway.max_body) {
            true => Err(Failure::too_large(gateway.max_body)),
            false => Ok(reply),
        }
    }

    fn request(&self, path: &str) -> Request {
        let mut url = self.base.clone();
        url.set_path(&format!("{}/{path}", self.base.path().trim_end_matches('/')));
        let mut request = Request { unblocker: false, ..Request::get(url) };
        request.headers.insert(header::ACCEPT, HeaderValue::from_static("application/json"));
        request.headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("zstd, br, gzip"));
        request
    }

    async fn send(&self, context: &Context<'_>, request: &Request) -> Result<Page, Failure> {
        let gateway = context.gateway;
        let client = self.link.client.get_or_init(|| {
            let limit = gateway.max_body.saturating_mul(BYTES_PER_BYTE).saturating_add(ENVELOPE_BYTES);
            fetch::Client::new(gateway.egress.clone(), gateway.budget.clone(), limit)
        });
        let page = client.fetch_trusted(request, context.deadline + GRACE).await.map_err(|failure| {
            if failure.code == Code::TooLarge {
                Failure::too_large(gateway.max_body)
            } else {
                unreachable(failure)
            }
        })?;
        if page.status() == 200 {
            *self.link.is_fetchgate.lock() = Some(page.response.headers.contains_key(relay::VERSION));
        }
        Ok(page)
    }
}

/// The cause names the operator's endpoint, so it goes to the log and not to the caller.
pub fn unreachable(cause: Failure) -> Failure {
    if cause.code == Code::AtCapacity {
        return Failure::at_capacity(&cause.message).at(cause.stage);
    }
    tracing::warn!(cause = cause.message, "the upstream API did not answer");
    let (code, message) = match (cause.code, cause.stage) {
        (Code::TlsFailed, _) => (Code::TlsFailed, "TLS with the upstream API failed."),
        (_, Stage::Sent) => {
            (Code::UpstreamError, "The upstream API's answer broke off or did not come in time.")
        }
        _ => (Code::UpstreamError, "The upstream API cannot be reached."),
    };
    Failure::new(code, Source::Upstream, message).at(cause.stage)
}
