//! What `foura_proxy` tells about its rotation.

use contract::{Code, Failure, Request, Rotation};
use serde_json::{Value, json};

use super::rotate;
use crate::engines::{Attempt, Fetched, exits};
use crate::pipeline::Context;
use crate::reply::seconds;

pub async fn tool(context: &mut Context<'_>, rotation: &Rotation) -> Result<Fetched, Failure> {
    let outcome = rotate(context, rotation).await;
    let total = seconds(context.started.elapsed());
    let (mut fetched, exit) = outcome.map_err(|failure| {
        let failure = about_rotation(failure, &context.call.request, rotation).with("total", total);
        match failure.code == Code::NoEligibleProxy || context.attempts.is_empty() {
            true => failure,
            false => failure.with("attemptReport", attempt_report(&context.attempts)),
        }
    })?;
    let mut tell = |name: &str, value: Value| fetched.fields.insert(name.to_owned(), value);
    tell("proxy", exit.id.as_str().into());
    tell("total", total.into());
    if !rotation.countries.is_empty() {
        tell("exitCountry", exit.country.clone().into());
    }
    if rotation.premium.is_some() || exit.premium {
        tell("exitClass", exits::class(&exit).into());
    }
    Ok(fetched)
}

/// Says what was asked for. Headers and body are left out of the echo, since they may hold secrets.
pub fn about_rotation(failure: Failure, request: &Request, rotation: &Rotation) -> Failure {
    let failure = failure.with("request", json!({"method": request.method.as_str(), "url": request.url}));
    match failure.code {
        Code::NoEligibleProxy => failure.with("details", json!({"exitCountries": rotation.countries})),
        _ => failure,
    }
}

fn attempt_report(attempts: &[Attempt]) -> Value {
    const KINDS: [(&str, &str); 5] = [
        ("noResponse", "got no response"),
        ("defense", "met a bot check"),
        ("contentRejected", "failed validate"),
        ("statusRejected", "got an error status"),
        ("other", "failed otherwise"),
    ];
    let mut counts = [0_usize; KINDS.len()];
    for attempt in attempts {
        counts[match (attempt.code, attempt.status) {
            _ if attempt.defense.is_some() => 1,
            (Some(Code::UpstreamError | Code::TlsFailed), None) => 0,
            (Some(Code::ValidationFailed), _) => 2,
            (_, Some(400..)) => 3,
            _ => 4,
        }] += 1;
    }
    let mut vendors: Vec<&str> = attempts.iter().filter_map(|attempt| attempt.defense.as_deref()).collect();
    vendors.sort_unstable();
    vendors.dedup();
    let mut report = json!({"total": attempts.len()});
    let mut phrases = Vec::new();
    for ((name, phrase), count) in KINDS.into_iter().zip(counts) {
        report[name] = count.into();
        phrases.extend((count > 0).then(|| format!("{count} {phrase}")));
    }
    report["vendors"] = vendors.into();
    report["profilesTried"] = ["default"].into();
    report["summary"] = format!("Of {} tried, {}.", attempts.len(), phrases.join(", ")).into();
    report
}
