//! A pool that is mostly bad, beside plain round-robin, and a pool of 100,000 exits.

use std::cell::Cell;
use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::{StreamExt, stream};
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use serde_json::json;

use crate::contender::{Expect, Job};
use crate::lab::Lab;
use crate::measure::{compare, percentile, timed};
use crate::product::Fetchgate;
use crate::report::{megabytes, row, table, time};
use crate::scripted::{Exit, Origin};

const MIX: [(Exit, usize); 4] = [(Exit::Dead, 30), (Exit::Silent, 10), (Exit::Refused, 40), (Exit::Good, 20)];
const LEARNING_CALLS: usize = 50;
const CALLS: usize = 1000;
const TRIES: usize = 5;

pub async fn run(lab: &Lab) -> Result<()> {
    let mut origin = Origin::start(lab)?;
    let mut kinds = MIX.map(|(kind, count)| vec![kind; count]).concat();
    kinds.shuffle(&mut StdRng::seed_from_u64(1));
    let exits = kinds.into_iter().map(|kind| origin.exit(lab, kind)).collect::<Result<Vec<_>>>()?;
    let (url, expect) = (origin.url(Duration::ZERO), Expect::Exactly(lab.small.html.clone()));
    let rotating = Job::new("proxy", json!({"request": {"url": url}}), expect.clone());

    table(
        "100 exits: 30 dead, 10 silent, 40 refused",
        &["Choice", "Succeeded", "Attempts a call", "p99 time"],
    );
    let fetchgate = write_pool(lab, &exits)?.stdio().await?;
    for _ in 0..LEARNING_CALLS {
        let _ = fetchgate.call(&rotating).await;
    }
    let (share, attempts) =
        tally("`foura_proxy`", &origin, 1, async || fetchgate.call(&rotating).await.is_ok()).await;
    let (measured, is_met) = (format!("{share:.1}%; {attempts:.2}"), share >= 99.5 && attempts <= 1.2);
    lab.report.target(
        "A pool with 80 bad exits of 100",
        "99.5% succeed; 1.2 attempts a call",
        measured,
        is_met,
    );

    // Many at once and with little patience, or the silent exits would take half an hour.
    let next = Cell::new(0);
    let in_turn = async || {
        for _ in 0..TRIES {
            let exit = &exits[next.replace(next.get() + 1) % exits.len()];
            let arguments = json!({"url": url, "proxy": exit, "connect_timeout_ms": 500});
            if fetchgate.call(&Job::new("single", arguments, expect.clone())).await.is_ok() {
                return true;
            }
        }
        false
    };
    tally("Round-robin", &origin, 50, in_turn).await;

    table("Choosing among many exits", &["Exits", "Start to first result", "Memory", "CPU a call"]);
    let good = origin.exit(lab, Exit::Good)?;
    // A large pool seldom meets the same exit twice, so the small one may keep no connection either.
    let rotating = Job::new("proxy", json!({"request": {"url": url, "headers": {"X-Once": "1"}}}), expect);
    for count in [100, 100_000] {
        // Vendors tell exits apart by user name.
        let list =
            Vec::from_iter((0..count).map(|number| good.replace("//", &format!("//user{number}:secret@"))));
        let (fetchgate, started) = (write_pool(lab, &list)?, Instant::now());
        let fetchgate = fetchgate.stdio().await?;
        fetchgate.call(&rotating).await?;
        let (start, memory) = (started.elapsed().as_secs_f64(), fetchgate.server().resident());
        let [cost] = compare([(&fetchgate, std::slice::from_ref(&rotating))], 1).await?;
        row(&[&count.to_string(), &time(start), &megabytes(memory), &time(cost.cpu)]);
    }
    Ok(())
}

fn write_pool<'a>(lab: &'a Lab, exits: &[String]) -> Result<Fetchgate<'a>> {
    let list = lab.path(&format!("exits{}", lab.port()));
    std::fs::write(&list, exits.join("\n"))?;
    Ok(Fetchgate::new(lab).with("FETCHGATE_PROXIES", list.display()))
}

/// Prints a row, and gives the percentage of calls that succeeded and the attempts a call, as the exits saw them.
async fn tally(name: &str, origin: &Origin, at_once: usize, call: impl AsyncFn() -> bool) -> (f64, f64) {
    let (before, successes) = (origin.attempts(), Cell::new(0));
    let counted = async || {
        let succeeded = call().await;
        successes.update(|count| count + u32::from(succeeded));
        Ok(())
    };
    let times: Vec<_> =
        stream::iter(0..CALLS).map(|_| timed(counted())).buffer_unordered(at_once).collect().await;
    let share = f64::from(successes.get()) * 100.0 / CALLS as f64;
    let attempts = (origin.attempts() - before) as f64 / CALLS as f64;
    row(&[
        name,
        &format!("{share:.1}%"),
        &format!("{attempts:.2}"),
        &time(percentile(times.into_iter().flatten(), 99)),
    ]);
    (share, attempts)
}
