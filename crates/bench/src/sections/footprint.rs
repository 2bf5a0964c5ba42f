//! Start-up, memory, and the size of the tool list.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use crate::contender::{Contender, Door, Job};
use crate::lab::{Lab, PLAIN, SECURE};
use crate::measure::median;
use crate::peers;
use crate::product::Fetchgate;
use crate::report::{megabytes, ratio, row, table, time};

const STARTS: usize = 15;

pub async fn run(lab: &Lab) -> Result<()> {
    let fetchgate = Fetchgate::new(lab);
    table("Footprint on stdio", &["", "Fetchgate", "fastCRW", "Less by"]);
    let against_fastcrw = |path: &str, show: fn(f64) -> String, ours: f64, theirs: f64| {
        row(&[path, &show(ours), &show(theirs), &ratio(theirs / ours)]);
        lab.report.target(
            path,
            "no more than fastCRW",
            format!("{} less", ratio(theirs / ours)),
            ours <= theirs,
        );
    };
    for (origin, name) in [(PLAIN, "HTTP"), (SECURE, "TLS")] {
        let (url, html) = (lab.small.url(origin), &lab.small.html);
        let mut samples = Vec::new();
        for _ in 0..STARTS {
            let ours = first_result(fetchgate.stdio(), &Job::raw(&url, html)).await?;
            samples.push([ours, first_result(peers::fastcrw(lab), &peers::fastcrw_raw(&url, html)).await?]);
        }
        let middle = |who: usize, what: usize| median(samples.iter().map(|sample| sample[who][what]));
        against_fastcrw(&format!("Start to first result, {name}"), time, middle(0, 0), middle(1, 0));
        against_fastcrw(&format!("Idle memory after it, {name}"), megabytes, middle(0, 1), middle(1, 1));
    }

    let (url, html) = (lab.large.url(PLAIN), &lab.large.html);
    let ours = peak(fetchgate.stdio().await?, &Job::raw(&url, html)).await?;
    let [theirs, _] = peak(peers::fastcrw(lab).await?, &peers::fastcrw_raw(&url, html)).await?;
    row(&[
        "Peak memory with a 10 MB body",
        &megabytes(ours[0]),
        &megabytes(theirs),
        &ratio(theirs / ours[0]),
    ]);
    let on_mcp = peak(fetchgate.metered_mcp().await?, &Job::raw(&url, html)).await?;
    for (door, memory) in [("stdio", ours), ("/mcp", on_mcp)] {
        let [whole, growth] = memory.map(|bytes| bytes / html.len() as f64);
        let measured = format!("{}, of which {} is growth", ratio(whole), ratio(growth));
        lab.report.target(
            &format!("Peak memory with a 10 MB body, {door}"),
            "within 4x its size",
            measured,
            whole <= 4.0,
        );
    }

    let Door::Stdio(session) = &fetchgate.stdio().await?.door else { bail!("not on stdio") };
    let bytes = session.request("tools/list", "{}").await?.to_string().len();
    lab.report.target("`tools/list`", "under 16,000 bytes", format!("{bytes} bytes"), bytes < 16_000);
    Ok(())
}

/// The seconds that it took, and the resident memory a moment later.
async fn first_result(start: impl Future<Output = Result<Contender>>, job: &Job) -> Result<[f64; 2]> {
    let started = Instant::now();
    let contender = start.await?;
    contender.call(job).await?;
    let took = started.elapsed().as_secs_f64();
    tokio::time::sleep(Duration::from_millis(20)).await;
    Ok([took, contender.server().resident()])
}

/// The peak of the whole process, and how far that is above where it began. It takes several calls in a
/// row, so that what an allocator holds on to counts.
async fn peak(contender: Contender, job: &Job) -> Result<[f64; 2]> {
    let before = contender.server().resident();
    for _ in 0..5 {
        contender.call(job).await?;
    }
    let peak = contender.server().peak();
    Ok([peak, peak - before])
}
