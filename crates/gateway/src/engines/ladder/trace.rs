//! What `foura_auto` tells about its climb.

use contract::Code;
use serde_json::{Value, json};

use super::Rung;
use crate::engines::Attempt;

pub fn meta(attempts: &[Attempt], rung: &str, solved: bool) -> Value {
    let entry = |attempt: &Attempt| {
        let rung = match (attempt.in_browser, attempt.proxied) {
            (true, _) => Rung::Browser,
            (false, true) => Rung::Proxy,
            (false, false) => Rung::Direct,
        };
        let outcome = attempt.code.map_or("ok", Code::as_str);
        let mut entry =
            json!({"rung": rung.name(), "outcome": outcome, "ms": attempt.took.as_millis() as u64});
        if let Some(status) = attempt.status {
            entry["status"] = status.into();
        }
        if let Some(exit) = &attempt.exit {
            entry["proxy"] = exit.id.as_str().into();
        }
        entry
    };
    let trace: Value = attempts.iter().map(entry).collect();
    json!({"rung": rung, "solved": solved, "attempts": attempts.len(), "credits": 0, "trace": trace})
}
