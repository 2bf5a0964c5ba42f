//! Stores the rest of a long result, and reads on in it.

use bytes::Bytes;
use contract::{Content, Failure, Object};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::admission;
use crate::pipeline::Context;
use crate::reply::Draft;

/// A result is stored as a chain of segments, so that reading one part does not load them all.
const SEGMENT_BYTES: usize = 512 * 1024;
/// What every part repeats. Headers and cookies may hold secrets, and come with the first part only.
const REPEATED_FIELDS: [&str; 4] = ["status", "url", "title", "total_chars"];

pub(super) struct Cut {
    /// Where the first part ends, in bytes.
    at: usize,
    total_chars: usize,
}

impl Cut {
    pub fn of(text: &str, max_chars: usize) -> Option<Cut> {
        let at = page::first_part(text, max_chars);
        (at < text.len()).then(|| Cut { at, total_chars: text.chars().count() })
    }
}

#[derive(Serialize, Deserialize)]
struct Segment {
    requested_url: String,
    fields: Object,
    mime_type: Option<String>,
    next: Option<Uuid>,
}

fn with_cursor(mut draft: Draft, segment: Uuid, offset: usize) -> Draft {
    draft.fields.insert("next_cursor".to_owned(), format!("{}-{offset}", segment.simple()).into());
    draft
}

/// Puts the first part of `text` in the draft, with a cursor for the rest.
pub(super) async fn begin(
    context: &Context<'_>,
    mut draft: Draft,
    text: String,
    cut: Cut,
) -> Result<Draft, Failure> {
    draft.fields.insert("total_chars".to_owned(), cut.total_chars.into());
    draft.content = Content::Text(text[..cut.at].to_owned());
    let repeated = draft.fields.iter().filter(|(name, _)| REPEATED_FIELDS.contains(&name.as_str()));
    let mut segment = Segment {
        requested_url: context.call.request.url.to_string(),
        fields: repeated.map(|(name, value)| (name.clone(), value.clone())).collect(),
        mime_type: draft.mime_type.clone(),
        next: None,
    };
    let starts: Vec<usize> =
        (cut.at..text.len()).step_by(SEGMENT_BYTES).map(|at| text.floor_char_boundary(at)).collect();
    let mut rest = Bytes::from(text);
    for start in starts.into_iter().rev() {
        let header = serde_json::to_vec(&segment).expect("a segment always serialises");
        let stored =
            context.gateway.payloads.put(context.caller.owner(), &header, rest.split_off(start)).await;
        segment.next = Some(stored.map_err(|error| {
            tracing::warn!(%error, "could not store the rest of a page");
            admission::store_down()
                .hint("The rest of the page could not be stored. With max_chars: 0 it comes whole.")
        })?);
    }
    Ok(with_cursor(draft, segment.next.expect("a cut leaves a rest"), 0))
}

/// Reads on in a stored result.
pub(crate) async fn resume(context: &Context<'_>, cursor: &str) -> Result<Draft, Failure> {
    let (id, offset) = cursor.trim().split_once('-').ok_or_else(unknown)?;
    let (id, offset): (Uuid, usize) = id.parse().ok().zip(offset.parse().ok()).ok_or_else(unknown)?;
    let (segment, mut text) = load(context, id).await?;
    let (request, url) = (&context.call.request, context.call.request.url.as_str());
    let is_same =
        segment.requested_url == url || segment.fields.get("url").is_some_and(|reached| reached == url);
    if !is_same && !request.is_stamped {
        return Err(Failure::bad_request("`cursor` belongs to a call for another URL."));
    }
    if offset >= text.len() || !text.is_char_boundary(offset) {
        return Err(unknown());
    }

    let max_chars = context.call.reading.max_chars.unwrap_or(usize::MAX);
    let lease = context.gateway.budget.lease();
    // Each loaded segment, and where it starts in `text`.
    let mut starts = vec![(id, 0)];
    let (mut next, mut chars) = (segment.next, text[offset..].chars().count());
    while let Some(id) = next.filter(|_| chars <= max_chars) {
        let (following, more) = load(context, id).await?;
        lease.grow_to(text.len() + more.len())?;
        starts.push((id, text.len()));
        text.push_str(&more);
        (next, chars) = (following.next, chars + more.chars().count());
    }
    let end =
        if chars <= max_chars { text.len() } else { offset + page::first_part(&text[offset..], max_chars) };
    let draft = Draft {
        fields: segment.fields,
        content: Content::Text(text[offset..end].to_owned()),
        mime_type: segment.mime_type,
        lease: Some(lease.into()),
        ..Draft::default()
    };
    Ok(match starts.into_iter().rfind(|&(_, start)| start <= end) {
        Some((id, start)) if end < text.len() => with_cursor(draft, id, end - start),
        _ => draft,
    })
}

async fn load(context: &Context<'_>, id: Uuid) -> Result<(Segment, String), Failure> {
    let payload = context.gateway.payloads.get(context.caller.owner(), id).await.map_err(|error| {
        tracing::warn!(%error, "could not read the rest of a page");
        admission::store_down()
    })?;
    let payload = payload.ok_or_else(unknown)?;
    serde_json::from_slice(&payload.header)
        .ok()
        .zip(String::from_utf8(payload.body.into()).ok())
        .ok_or_else(unknown)
}

fn unknown() -> Failure {
    Failure::bad_request("`cursor` is unknown or has expired.").hint("Repeat the call without `cursor`.")
}
