//! Minutes of good and bad pages against a binary with its default limits. `make soak` runs it.

#![allow(dead_code, reason = "the fault tests use the rest of these modules")]

mod catalogue;
mod rig;
mod usage;

use std::io::{ErrorKind, Read};
use std::thread;
use std::time::{Duration, Instant};

use catalogue::{Kind, UNHURRIED_MS};
use rand::prelude::*;
use rig::{DOORS, Door, Rig, setting};
use serde_json::json;
use testkit::{Fetchgate, eventually};
use usage::{descriptors, gauge, megabytes};

const CALLERS: u64 = 4;
const PAUSE: Duration = Duration::from_millis(300);
const BURST: usize = 24;
/// Three times the memory budget, as docs/security.md tells operators to allow.
const CAP_MB: u64 = 768;
/// How much more the process may rest at in the last third of the run than in the first.
const DRIFT_MB: u64 = 32;

#[derive(Default)]
struct Tally {
    calls: usize,
    worst_overrun: Duration,
}

/// One caller's calls until `end`. Half are for good pages.
fn call_until(rig: &Rig, end: Instant, mut random: StdRng) -> Tally {
    let (good, bad) = (["/page", "/long", "/pdf"].map(|path| rig.world.page(path)), rig.world.faults());
    let mut tally = Tally::default();
    while Instant::now() < end {
        let fault = if random.random() { &good[..] } else { &bad[..] }.choose(&mut random).unwrap();
        let tool = ["single", "proxy", "auto"].choose(&mut random).unwrap();
        let tool = if random.random_ratio(1, 30) { "browser" } else { tool };
        let door = match *DOORS.choose(&mut random).unwrap() {
            Door::Api if fault.needs_conversion() => Door::Rest,
            Door::Get if fault.kind == Kind::Stalls || random.random_ratio(4, 5) => Door::Mcp,
            door => door,
        };
        let timeout_ms = if fault.kind == Kind::Stalls { 500 } else { UNHURRIED_MS };
        if fault.kind == Kind::Stalls && random.random() {
            let begun = rig.begin(door, tool, fault);
            thread::sleep(Duration::from_millis(random.random_range(0..200)));
            rig.cancel(begun);
        } else {
            let (started, code) = (Instant::now(), rig.call(door, tool, fault, timeout_ms));
            assert!(fault.admits(tool, &code), "{code} from {tool} at {door:?} for {fault:?}");
            let overrun = started.elapsed().saturating_sub(Duration::from_millis(timeout_ms));
            tally.worst_overrun = tally.worst_overrun.max(overrun);
        }
        tally.calls += 1;
        thread::sleep(PAUSE);
    }
    tally
}

/// Bodies without end, all at once. Gives the number that the memory budget refused.
fn burst(rig: &Rig) -> usize {
    let endless = rig.world.page("/body-is-endless");
    let codes = thread::scope(|scope| {
        let calls =
            [(); BURST].map(|()| scope.spawn(|| rig.call(Door::Rest, "single", &endless, UNHURRIED_MS)));
        calls.map(|call| call.join().unwrap())
    });
    assert!(codes.iter().all(|code| code == "at_capacity" || code == "too_large"), "{codes:?}");
    codes.iter().filter(|code| *code == "at_capacity").count()
}

/// The server must end each of these connections by itself.
fn outwait_slow_clients(rig: &Rig) {
    let (server, started) = (&rig.server, Instant::now());
    let report =
        |client: &str, end: &str| println!("{client}: {end} after {} s", started.elapsed().as_secs());
    let large = json!({"url": rig.world.site.url("/large")});
    let mut unread = server.begin_post("/v1/tools/foura_single", &server.key, &large);
    let head = "POST /mcp HTTP/1.1\r\nHost: localhost\r\n";
    let clients = [
        ("half a body", format!("{head}Content-Length: 9\r\n\r\n{{"), "HTTP/1.1 400"),
        ("says nothing", String::new(), ""),
        ("half a head", head.to_owned(), ""),
        ("idle after a reply", "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n".to_owned(), "HTTP/1.1 200"),
    ];
    let clients = clients.map(|(name, sent, expected)| (name, server.send_raw(sent), expected));
    unread.read_exact(&mut [0]).unwrap();
    eventually("the unread reply is let go", || {
        thread::sleep(Duration::from_millis(500));
        gauge(server, "body_memory_bytes") == 0
    });
    report("stops reading", "dropped");
    assert_eq!(unread.read_to_end(&mut Vec::new()).unwrap_err().kind(), ErrorKind::ConnectionReset);
    for (name, mut stream, expected) in clients {
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert!(reply.starts_with(expected), "{name}: {reply}");
        report(name, "closed");
    }
}

fn main() {
    let binary = std::env::var_os("FETCHGATE_BINARY").expect("FETCHGATE_BINARY names the binary to soak");
    let (seed, minutes) = (setting("FAULTS_SEED", 1), setting("SOAK_MINUTES", 10));
    println!("FAULTS_SEED={seed} SOAK_MINUTES={minutes}; each pair is serve, stdio");
    let (rig, mut random) = (&Rig::new(Fetchgate::new(binary)), StdRng::seed_from_u64(seed));
    let mut resting = Vec::new();
    for minute in 1..=minutes {
        let end = Instant::now() + Duration::from_secs(60);
        let refused = burst(rig);
        let tallies = thread::scope(|scope| {
            if minute == 2 {
                scope.spawn(|| outwait_slow_clients(rig));
            }
            let seeds = (0..CALLERS).map(|_| StdRng::from_rng(&mut random));
            let callers =
                Vec::from_iter(seeds.map(|random| scope.spawn(move || call_until(rig, end, random))));
            Vec::from_iter(callers.into_iter().map(|caller| caller.join().unwrap()))
        });
        rig.assert_nothing_leaked();
        let [now, peak] = ["VmRSS", "VmHWM"].map(|name| rig.pids().map(|pid| megabytes(pid, name)));
        println!(
            "minute {minute}: {} calls, worst overrun {} ms, {refused} of {BURST} at_capacity, \
             {now:?} MB, peak {peak:?} MB, {:?} descriptors",
            tallies.iter().map(|tally| tally.calls).sum::<usize>(),
            tallies.iter().map(|tally| tally.worst_overrun).max().unwrap().as_millis(),
            rig.pids().map(|pid| descriptors(pid).len()),
        );
        assert!(peak.iter().all(|peak| *peak <= CAP_MB), "over the cap of {CAP_MB} MB");
        resting.push(now);
    }
    let third = resting.len().div_ceil(3);
    for process in 0..2 {
        // The allocator returns memory late, so the least of several readings is the true level.
        let level = |readings: &[[u64; 2]]| readings.iter().map(|pair| pair[process]).min().unwrap();
        assert!(
            level(&resting[resting.len() - third..]) <= level(&resting[..third]) + DRIFT_MB,
            "memory grows"
        );
    }
    rig.assert_works();
    println!("The ledger balances, and nothing leaked.\n{}", rig.setup.output(&["store", "check"]));
}
