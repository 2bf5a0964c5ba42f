//! Many slow fetches at once, and what they do to a quick one.

use std::time::Duration;

use anyhow::Result;
use futures_util::TryStreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::time::{Instant, sleep, sleep_until};

use crate::contender::{Contender, Job};
use crate::lab::{Lab, PLAIN};
use crate::measure::{self, median, percentile, timed};
use crate::product::Fetchgate;
use crate::report::{megabytes, row, table, time};
use crate::scripted::Origin;

const SLOW_CALLS: u32 = 5000;
/// They arrive evenly over this time and each takes twice as long, so all are open together for as long again.
const ARRIVAL: Duration = Duration::from_secs(2);

pub async fn run(lab: &Lab) -> Result<()> {
    let origin = Origin::start(lab)?;
    let fetchgate = Fetchgate::new(lab);
    let taking = |delay| Job::raw(&origin.url(delay), &lab.small.html);
    let quick = Job::raw(&lab.small.url(PLAIN), &lab.small.html);
    let columns =
        ["Door", "50 one-second fetches", "Peak memory with 5,000 open", "Quick call, median", "p99"];
    table("Slow fetches", &columns);
    for (door, contender) in [("stdio", fetchgate.stdio().await?), ("/mcp", fetchgate.metered_mcp().await?)] {
        let fifty =
            timed(measure::run((&contender, &[taking(Duration::from_secs(1))]), 50, |calls| calls < 50))
                .await?;
        let times = beside_slow_calls(&contender, &taking(2 * ARRIVAL), &quick).await?;
        let (memory, p99) = (contender.server().peak(), percentile(times.clone(), 99));
        row(&[door, &time(fifty), &megabytes(memory), &time(median(times)), &time(p99)]);
        lab.report.target(
            &format!("50 one-second fetches at once, {door}"),
            "about a second",
            time(fifty),
            fifty < 1.1,
        );
        let (path, measured) =
            (format!("5,000 slow fetches, {door}"), format!("{}; {}", megabytes(memory), time(p99)));
        lab.report.target(
            &path,
            "under 300 MB; a quick call's p99 under 10 ms",
            measured,
            memory < 300e6 && p99 < 0.01,
        );
    }
    Ok(())
}

/// The times of quick calls, made every few milliseconds while the slow ones arrive, wait and end.
async fn beside_slow_calls(contender: &Contender, slow: &Job, quick: &Job) -> Result<Vec<f64>> {
    let started = Instant::now();
    let slow_call = |number| async move {
        sleep_until(started + ARRIVAL * number / SLOW_CALLS).await;
        contender.call(slow).await
    };
    let quick_calls = async {
        let mut times = Vec::new();
        while started.elapsed() < 3 * ARRIVAL {
            sleep(Duration::from_millis(2)).await;
            times.push(timed(contender.call(quick)).await?);
        }
        Ok(times)
    };
    let slow_calls = FuturesUnordered::from_iter((0..SLOW_CALLS).map(slow_call)).try_collect();
    tokio::try_join!(quick_calls, slow_calls).map(|(times, ())| times)
}
