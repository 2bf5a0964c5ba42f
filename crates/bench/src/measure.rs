//! Puts contenders under the same load in turns, so that a noisy moment touches all of them alike.

use std::cell::Cell;
use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::TryStreamExt;
use futures_util::stream::FuturesUnordered;

use crate::contender::{Contender, Job};

const ROUNDS: usize = 3;
const ROUND: Duration = Duration::from_millis(300);

/// Seconds a call.
#[derive(Clone, Copy)]
pub struct Cost {
    pub cpu: f64,
    /// The median from sending a call to having checked its reply.
    pub latency: f64,
}

/// A contender and the jobs that it goes through, over and over.
pub type Entry<'a> = (&'a Contender, &'a [Job]);

/// The median round of each entry, after one round to warm up.
pub async fn compare<const N: usize>(entries: [Entry<'_>; N], at_once: usize) -> Result<[Cost; N]> {
    let mut rounds = entries.map(|_| Vec::new());
    for _ in 0..=ROUNDS {
        for (entry, costs) in entries.iter().zip(&mut rounds) {
            costs.push(round(*entry, at_once).await?);
        }
    }
    Ok(rounds.map(|costs| Cost {
        cpu: median(costs[1..].iter().map(|cost| cost.cpu)),
        latency: median(costs[1..].iter().map(|cost| cost.latency)),
    }))
}

/// Whole passes over the jobs, for at least `ROUND` and one call for each caller.
pub async fn round(entry: Entry<'_>, at_once: usize) -> Result<Cost> {
    let started = Instant::now();
    run(entry, at_once, |calls| calls < at_once || calls % entry.1.len() != 0 || started.elapsed() < ROUND)
        .await
}

/// `at_once` callers each make call after call, while `goes_on` says so of the number made.
pub async fn run(
    (contender, jobs): Entry<'_>,
    at_once: usize,
    goes_on: impl Fn(usize) -> bool,
) -> Result<Cost> {
    let calls = Cell::new(0);
    let caller = async |_| {
        let mut times = Vec::new();
        while goes_on(calls.get()) {
            let job = &jobs[calls.replace(calls.get() + 1) % jobs.len()];
            times.push(timed(contender.call(job)).await?);
        }
        anyhow::Ok(times)
    };
    let before = contender.cpu();
    let times = FuturesUnordered::from_iter((0..at_once).map(caller)).try_concat().await?;
    let cpu = contender.cpu().saturating_sub(before).as_secs_f64() / times.len() as f64;
    Ok(Cost { cpu, latency: median(times) })
}

/// In seconds.
pub async fn timed<T>(work: impl Future<Output = Result<T>>) -> Result<f64> {
    let started = Instant::now();
    work.await?;
    Ok(started.elapsed().as_secs_f64())
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    percentile(values, 50)
}

pub fn percentile(values: impl IntoIterator<Item = f64>, percent: usize) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[values.len() * percent / 100]
}
