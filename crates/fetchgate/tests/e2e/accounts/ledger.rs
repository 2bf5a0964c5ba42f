//! What calls cost.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;

use serde_json::json;
use testkit::{Door, Gate, Origin, Response, eventually};

use super::{SINGLE, Store, account, fetch, refused, run, run_json, team};

on_both_stores! {
    a_hundred_racing_calls_against_credit_for_ten_admit_ten,
    only_a_delivered_page_costs_anything,
    a_stored_body_is_its_keys_on_every_node,
}

fn a_hundred_racing_calls_against_credit_for_ten_admit_ten(store: Store) {
    let gate = Gate::default();
    let origin = Origin::always(Response::text("a page").behind(&gate));
    let setup = store.setup().allow(&origin);
    let nodes = store.nodes(&setup);
    let key = &team(&setup, "--rpm 0 --concurrency 0 --free-calls 0", 20);
    let (arguments, refusals) =
        (&json!({"url": origin.url("/"), "timeout_ms": 120_000}), &AtomicUsize::new(0));

    thread::scope(|scope| {
        for node in nodes.iter().cycle().take(100) {
            scope.spawn(move || match node.post(SINGLE, key, arguments) {
                reply if reply.status == 200 => assert_eq!(reply.json()["structuredContent"]["credits"], 2),
                reply => {
                    refused(&reply, 402, "balance_required");
                    refusals.fetch_add(1, SeqCst);
                }
            });
        }
        eventually("every call is decided", || refusals.load(SeqCst) + origin.hits() == 100);
        let team = account(&nodes[0], key);
        gate.open();
        assert_eq!((&team["balance"], &team["held"]), (&json!(0), &json!(20)));
    });
    assert_eq!(origin.hits(), 10);
    let audit = &run_json(&setup, "store check")[1];
    assert_eq!((&audit["spent"], &audit["charges"]), (&json!(20), &json!(10)));
}

fn only_a_delivered_page_costs_anything(store: Store) {
    let origin = Origin::start(|request| match request.path() {
        "/missing" => Response::text("gone").status(404),
        "/empty" => Response::text(""),
        "/slow" => Response::silence(),
        _ => Response::text("a page"),
    });
    let setup = store.setup().allow(&origin).env("FETCHGATE_PRICES", "single=3");
    let server = setup.serve();
    let key = &team(&setup, "--free-calls 1", 10);
    let call = |path| server.with_key(key).single(json!({"url": origin.url(path)}));
    let standing = || {
        let team = account(&server, key);
        ["free_calls_left", "balance", "calls_running"].map(|figure| team[figure].as_u64().unwrap())
    };

    for [free_calls, balance, price] in [[1, 10, 0], [0, 10, 3]] {
        assert_eq!(call("/missing").fails("not_found")["credits"], 0);
        assert_eq!(call("/empty").ok()["credits"], 0);
        let hits = origin.hits();
        let left =
            server.begin_post(SINGLE, key, &json!({"url": origin.url("/slow"), "timeout_ms": 120_000}));
        eventually("the call runs", || origin.hits() > hits);
        assert_eq!(standing(), [0, balance - price, 1]);
        drop(left);
        eventually("the call is cancelled", || standing() == [free_calls, balance, 0]);
        assert_eq!(call("/page").ok()["credits"], price);
    }
    assert_eq!(standing(), [0, 7, 0]);
    let team = account(&server, key);
    let count = |code| {
        let lines = team["usage"].as_array().unwrap().iter().filter(|line| line["code"] == code);
        lines.map(|line| line["calls"].as_u64().unwrap()).sum::<u64>()
    };
    assert_eq!(["ok", "empty", "cancelled", "not_found"].map(count), [2; 4]);
}

fn a_stored_body_is_its_keys_on_every_node(store: Store) {
    let text = "0123456789".repeat(6000);
    let origin = Origin::always(Response::text(text.as_str()));
    let setup = store.setup().allow(&origin);
    let nodes = store.nodes(&setup);
    let (first, last) = (&nodes[0], &nodes[nodes.len() - 1]);
    let key = &team(&setup, "--free-calls 2 --daily-limit 2", 0);
    let other = run(&setup, "key create team");

    let offloaded = first.with_key(key).single(json!({"url": origin.url("/"), "offload_large": true})).ok();
    let read = |key| {
        last.with_key(key).request("resources/read", json!({"uri": offloaded["offloaded_resource_uri"]}))
    };
    assert!(read(key)["result"]["contents"][0]["text"] == text);
    assert!(read(other.trim())["error"].is_object());

    // The second call uses up the day and the free calls, and reading on needs neither.
    let mut arguments = json!({"url": origin.url("/"), "format": "text", "max_chars": 40_000});
    let start = first.with_key(key).single(arguments.clone()).ok();
    refused(&fetch(last, key, &origin.url("/")), 402, "balance_required");
    arguments["cursor"] = start["next_cursor"].clone();
    let rest = last.with_key(key).single(arguments).ok();
    assert!([start.page(), rest.page()].concat() == text);
    assert_eq!((&rest["credits"], origin.hits()), (&json!(0), 2));
    let usage = account(last, key)["usage"].to_string();
    assert!(!usage.contains("empty"), "reading on is a delivery: {usage}");
}
