//! The lines above the page in a reply's text. Some clients show a model nothing else, so they hold
//! all that it needs to go on.

use std::fmt::Write;

use contract::{Action, Content, Failure, Object, Tool};
use http::StatusCode;
use serde_json::Value;

pub fn success(tool: Tool, fields: &Object, content: &Content) -> String {
    let text = |name| fields.get(name).and_then(Value::as_str);
    let status = fields.get("status").and_then(Value::as_u64).unwrap_or_default() as u16;
    let reason =
        StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason()).unwrap_or("OK");
    let offloaded = fields.get("size_bytes").and_then(Value::as_u64);
    let size = match offloaded.unwrap_or(content.as_bytes().len() as u64) {
        0 => "0 KB".to_owned(),
        bytes => format!("{:.1} KB", bytes as f64 / 1024.0),
    };
    let mut lines = match (tool, offloaded) {
        (Tool::Browser, None) => format!("{status} {reason} · {size} rendered"),
        (Tool::Browser, Some(_)) => format!("{status} · rendered {size} offloaded"),
        (_, None) => format!("{status} {reason} · {size}"),
        (_, Some(_)) => format!("{status} · offloaded {size}"),
    };
    let details = [
        fields
            .get("total_time")
            .and_then(Value::as_f64)
            .filter(|_| tool == Tool::Single)
            .map(|time| format!("{time:.1}s")),
        text("proxy").map(|exit| format!("via {exit}")),
        text("exitCountry").map(|country| format!("exit {country}")),
        text("exitClass").filter(|class| *class == "premium").map(str::to_owned),
        fields.get("meta").and_then(|meta| meta["rung"].as_str()).map(str::to_owned),
        fields.get("credits").map(|credits| format!("{credits}cr")),
        text("url").map(str::to_owned),
        text("next_cursor").map(|cursor| format!("more: repeat the call with cursor \"{cursor}\"")),
        fields.get("total_chars").map(|chars| format!("{chars} characters in all")),
    ];
    for detail in details.into_iter().flatten() {
        lines.push_str(" · ");
        lines.push_str(&detail);
    }

    line(&mut lines, "Title", fields.get("title"));
    line(&mut lines, "Next", fields.get("next"));
    line(&mut lines, "Resource", fields.get("offloaded_resource_uri"));
    // Where there is no page to read, as after a HEAD or a redirect, the headers are the answer.
    let has_page = !content.as_bytes().is_empty() || offloaded.is_some();
    if (300..400).contains(&status) || (tool == Tool::Single && !has_page) {
        let headers = fields.get("headers");
        line(&mut lines, "Headers", headers.and_then(Value::as_array).map_or(headers, |hops| hops.last()));
    }
    let is_worth_keeping =
        |session: &&Value| session.get("proxy").is_some() || session["cookies"].get(0).is_some();
    line(&mut lines, "Session", fields.get("session").filter(is_worth_keeping));
    if matches!(content, Content::Buffer(_)) {
        lines.push_str("\nThe bytes, in base64:");
    }
    warnings(&mut lines, fields);
    lines
}

pub fn failure(failure: &Failure, fields: &Object) -> String {
    let mut lines = format!("Error {} ({}", failure.code, failure.source);
    if let Some(status) = failure.status {
        let _ = write!(lines, ", status {status}");
    }
    let _ = write!(lines, "): {} Hint: {} Next: {}", failure.message, failure.hint, failure.next.action);
    let _ = match (failure.next.action, failure.retry_after, failure.next.tool) {
        (Action::Wait, Some(seconds), _) => write!(lines, " {seconds}s"),
        (.., Some(tool)) => write!(lines, " to {tool} with {}", fields["next"]["arguments"]),
        _ => Ok(()),
    };
    line(&mut lines, "URL", fields.get("url"));
    line(&mut lines, "Attempts", fields.get("attemptReport").map(|report| &report["summary"]));
    line(&mut lines, "Account", fields.get("account_url"));
    line(&mut lines, "Request", fields.get("request_id"));
    warnings(&mut lines, fields);
    lines
}

/// A page's own words stay on their one line.
fn line(lines: &mut String, label: &str, value: Option<&Value>) {
    let _ = match value {
        Some(Value::String(text)) => write!(lines, "\n{label}: {}", text.replace(char::is_control, " ")),
        Some(value) => write!(lines, "\n{label}: {value}"),
        None => Ok(()),
    };
}

fn warnings(lines: &mut String, fields: &Object) {
    for warning in fields.get("warnings").and_then(Value::as_array).into_iter().flatten() {
        line(lines, "Warning", Some(warning));
    }
}
