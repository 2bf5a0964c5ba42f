//! What metering alone costs a call: this process's CPU time for authenticating, admitting and settling.
//!
//! `cargo run --release -p accounts --example cost -- STORE [KEYS]`, where STORE is a scratch SQLite file
//! or a scratch PostgreSQL database's URL. Each run adds an account and its charges.

use std::error::Error;
use std::sync::Arc;
use std::time::{Duration, Instant};

use accounts::{
    AccountChange, Accounts, Admission, Clock, Location, NewKey, Operation, Options, Outcome, Prices, Role,
    Service,
};
use uuid::Uuid;

type Fallible<T> = Result<T, Box<dyn Error + Send + Sync>>;

const ROUND: Duration = Duration::from_secs(2);

#[tokio::main]
async fn main() -> Fallible<()> {
    let mut args = std::env::args().skip(1);
    let store = args.next().ok_or("usage: cost STORE [KEYS]")?;
    let store =
        if store.contains("://") { Location::Postgres(store) } else { Location::Sqlite(store.into()) };
    let key_count: usize = args.next().map_or(Ok(1), |count| count.parse())?;

    let (started, payloads_dir) = (Instant::now(), tempfile::tempdir()?.path().to_owned());
    let options = Options {
        store,
        prices: Prices::default(),
        clock: Clock::system(),
        payloads_dir,
        role: Role::Server,
    };
    let accounts = Accounts::open(options).await?;
    println!("opened in {:?}", started.elapsed());

    let high = Some(1_000_000_000);
    let terms = AccountChange {
        rpm: high,
        concurrency: high,
        daily_limit: high,
        free_calls: Some(Some(0)),
        ..Default::default()
    };
    let account = accounts.create_account(&Uuid::new_v4().to_string(), terms).await?.id;
    accounts.credit(account, 1_000_000_000).await?;
    let mut keys = Vec::new();
    for _ in 0..key_count {
        keys.push(accounts.create_key(account, NewKey::default()).await?.secret);
    }
    for key in &keys {
        accounts.authenticate(key).await?;
    }
    let keys = Arc::new(keys);

    for at_once in [1, 8, 32, 1000] {
        let (cpu, end) = (cpu_micros()?, Instant::now() + ROUND);
        let callers: Vec<_> =
            (0..at_once).map(|_| tokio::spawn(call_until(accounts.clone(), keys.clone(), end))).collect();
        let mut calls = 0;
        for caller in callers {
            calls += caller.await??;
        }
        println!(
            "{at_once:>4} at once: {:6.1} µs of CPU a call, {calls} calls",
            (cpu_micros()? - cpu) / calls as f64
        );
    }
    accounts.close().await;
    Ok(())
}

async fn call_until(accounts: Accounts, keys: Arc<Vec<String>>, end: Instant) -> Fallible<u64> {
    let mut calls = 0;
    while Instant::now() < end {
        let identity = accounts.authenticate(&keys[rand::random_range(0..keys.len())]).await?;
        let admission = Admission {
            service: Service::Single,
            first: Some(Operation::Single),
            request_id: Uuid::new_v4(),
            target: "https://example.com/page".into(),
        };
        accounts.admit(&identity, admission).await?.settle(Outcome::Delivered(Operation::Single)).await?;
        calls += 1;
    }
    Ok(calls)
}

/// User and system time of all threads, which Linux counts in hundredths of a second.
fn cpu_micros() -> Fallible<f64> {
    let stat = std::fs::read_to_string("/proc/self/stat")?;
    let ticks = stat.rsplit(')').next().unwrap_or_default().split_whitespace().skip(11).take(2);
    Ok(ticks.map(str::parse::<f64>).sum::<Result<f64, _>>()? * 10_000.0)
}
