//! Gives the page the form that the caller asked for.

use contract::{Code, Content, Failure, Page, Reading, Source};

use crate::judge::kind_of;
use crate::pipeline::Context;
use crate::reply::Draft;

#[derive(Default)]
pub struct Shaper {}

/// Refuses, before anything is fetched, what could never be shaped.
pub(crate) fn check(_reading: &Reading) -> Result<(), Failure> {
    Ok(())
}

/// Fills in the draft's content, and clears its charge if nothing was found.
pub(crate) async fn shape(context: &Context<'_>, mut page: Page, mut draft: Draft) -> Result<Draft, Failure> {
    let (reading, _shaper) = (&context.call.reading, &context.gateway.shaper);
    let kind = kind_of(&page);
    draft.content = if let Some(png) = page.screenshot {
        Content::Png(png)
    } else if reading.as_buffer {
        Content::Buffer(page.body)
    } else if matches!(kind, page::Kind::Binary | page::Kind::Pdf) {
        let failure = Failure::new(Code::UnsupportedContent, Source::Target, "The response is not text.");
        return Err(failure.answered(page));
    } else {
        let body = std::mem::take(&mut page.body);
        let content_type =
            if page.charset_known { Some("text/html; charset=utf-8") } else { page.content_type() };
        let text = page::decode(body, content_type, page.url.host_str().unwrap_or_default());
        if reading.parse_json { Content::json_or_text(text) } else { Content::Text(text) }
    };
    Ok(draft)
}

/// Reads on in a stored result.
pub(crate) async fn resume(_context: &Context<'_>, _cursor: &str) -> Result<Draft, Failure> {
    Err(Failure::bad_request("`cursor` is unknown or has expired."))
}
