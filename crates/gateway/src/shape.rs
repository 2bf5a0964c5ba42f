//! Gives the page the form that the caller asked for.

mod convert;
mod cursor;
mod lane;
pub mod pdf;
mod share;

use std::sync::LazyLock;
use std::time::Duration;

use contract::{Code, Content, Failure, Page, Reading, Source, Tool};
use convert::{Converted, Job};
pub(crate) use cursor::resume;
use lane::Lane;
use page::{Kind, Selector};
use share::Share;
use threads::cores;
use tokio::time::{Instant, timeout_at};

use crate::judge::kind_of;
use crate::pipeline::Context;
use crate::reply::Draft;

/// Larger bodies queue apart, so that ordinary pages never wait behind them.
const LARGE_BYTES: usize = 1024 * 1024;
/// A page that arrives just before the deadline is still worth the moment it takes to convert.
const LEAST_TIME: Duration = Duration::from_millis(250);

/// More workers than cores, so that a few slow pages leave room for quick ones.
static ORDINARY: LazyLock<Lane> = LazyLock::new(|| Lane::new("pages", (2 * cores()).max(8), 4096));
static LARGE: LazyLock<Lane> = LazyLock::new(|| Lane::new("large pages", (cores() / 2).max(2), 256));
static PDF: LazyLock<Lane> = LazyLock::new(|| Lane::new("pdf", (cores() / 2).max(4), 256));

/// Refuses, before anything is fetched, what could never be shaped.
pub(crate) fn check(reading: &Reading) -> Result<(), Failure> {
    reading.selector.as_deref().map(Selector::parse).transpose().map(drop).map_err(convert::failure)
}

/// Fills in the draft's content, and clears its charge if nothing was found.
pub(crate) async fn shape(context: &Context<'_>, mut page: Page, mut draft: Draft) -> Result<Draft, Failure> {
    let reading = &context.call.reading;
    if let Some(png) = page.screenshot {
        return Ok(Draft { content: Content::Png(png), ..draft });
    }
    let lease = draft.lease.get_or_insert_with(|| context.gateway.budget.lease().into()).clone();
    if reading.as_buffer {
        let content = Content::Buffer(page.body);
        lease.grow_to(content.weight())?;
        return Ok(Draft { content, ..draft });
    }
    let kind = kind_of(&page);
    if kind == Kind::Binary {
        let failure = Failure::new(Code::UnsupportedContent, Source::Target, "The response is not text.");
        return Err(failure.answered(page));
    }

    let in_browser =
        context.call.tool == Tool::Browser || context.attempts.last().is_some_and(|last| last.in_browser);
    let (share, _while_wanted) = Share::new(lease, page.body.len());
    let job = Job::new(&mut page, kind, reading, in_browser, share);
    let converted = match run(context, job).await {
        Ok(converted) => converted,
        Err(failure) => return Err(failure.answered(page)),
    };

    let Converted { content, cut, title, mime_type, warnings, needs_scripts } = converted;
    let searched = reading.selector.is_some() || reading.query.is_some();
    let was_plain_get = page.status() == 200 && context.call.request.method == http::Method::GET;
    if content.as_bytes().is_empty() && (searched || was_plain_get) {
        draft.charge = None;
    }
    if let Some(title) = title {
        draft.fields.insert("title".to_owned(), title.into());
    }
    draft.mime_type = mime_type.map(str::to_owned).or(draft.mime_type);
    draft.warnings.extend(warnings);
    draft.needs_scripts |= needs_scripts;
    match (content, cut) {
        (Content::Text(text), Some(cut)) => cursor::begin(context, draft, text, cut).await,
        (content, _) => Ok(Draft { content, ..draft }),
    }
}

async fn run(context: &Context<'_>, job: Job) -> Result<Converted, Failure> {
    if job.only_decodes() && job.body.len() <= LARGE_BYTES {
        return job.convert();
    }
    let lane_for = |bytes| if bytes > LARGE_BYTES { &LARGE } else { &ORDINARY };
    let work = async {
        if job.kind != Kind::Pdf {
            return lane_for(job.body.len()).run(move || job.convert()).await?;
        }
        let document = {
            let _turn = PDF.enter().await?;
            pdf::read(&job.body).await?
        };
        lane_for(document.text.len()).run(move || job.convert_pdf(document)).await?
    };
    timeout_at(context.deadline.max(Instant::now() + LEAST_TIME), work).await.unwrap_or_else(|_| {
        let message = "Timeout: the page arrived, but converting it ran out of time.";
        Err(Failure::new(Code::UpstreamError, Source::Gateway, message))
    })
}
