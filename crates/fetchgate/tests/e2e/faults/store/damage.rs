//! Files that are cut short or overwritten.

use std::fs;

use serde_json::json;
use testkit::{Door, Origin, Response};

use super::{CREDITS, balance, complaint, metered_key};

#[test]
fn a_damaged_store_is_named_and_left_as_it_is() {
    const PAGE: usize = 4096;
    let setup = crate::fetchgate().env("PORT", "0");
    let key = metered_key(&setup);
    let file = setup.data_dir().join("fetchgate.db");
    let whole = fs::read(&file).unwrap();
    let overwritten = |at: usize, length: usize| {
        let mut bytes = whole.clone();
        bytes[at..at + length].fill(0xa5);
        bytes
    };
    let assert_named = |arguments: &[&str], damaged: &[u8]| {
        let said = complaint(&setup, arguments);
        assert!(said.contains("damaged") && said.contains("backup"), "{arguments:?}: {said}");
        assert!(fs::read(&file).unwrap() == damaged, "{arguments:?} changed the file");
    };

    for damaged in [Vec::new(), whole[..50].to_vec(), whole[..whole.len() / 2].to_vec(), overwritten(0, 100)]
    {
        fs::write(&file, &damaged).unwrap();
        assert_named(&["store", "check"], &damaged);
        assert_named(&["serve"], &damaged);
    }
    for page in 0..whole.len() / PAGE {
        let damaged = overwritten(page * PAGE, PAGE);
        fs::write(&file, &damaged).unwrap();
        assert_named(&["store", "check"], &damaged);
    }

    fs::write(&file, &whole).unwrap();
    assert_eq!(balance(&setup.serve(), &key), CREDITS);
}

#[test]
fn a_store_that_is_damaged_under_a_server_refuses_calls() {
    let origin = Origin::always(Response::text("a page"));
    let setup = crate::fetchgate().allow(&origin);
    let key = metered_key(&setup);
    let (server, file) = (setup.serve(), setup.data_dir().join("fetchgate.db"));
    for file in [file.with_extension("db-wal"), file] {
        fs::write(&file, vec![0xa5; file.metadata().unwrap().len() as usize]).unwrap();
    }
    // Never `auth_failed`, which would tell a client to throw a good key away.
    server.with_key(&key).single(json!({"url": origin.url("/")})).fails("service_unavailable");
    server.log().wait_for("damaged");
    assert_eq!(server.http("GET", "/healthz", &[], "").status, 200);
}

#[test]
fn a_cursor_into_a_file_cut_short_advises_to_fetch_again() {
    let origin = Origin::always(Response::text("word ".repeat(100)));
    let setup = crate::fetchgate().allow(&origin);
    let gate = setup.stdio();
    let first = gate.single(json!({"url": origin.url("/"), "max_chars": 50})).ok();
    let file = fs::read_dir(setup.data_dir().join("payloads")).unwrap().next().unwrap().unwrap().path();
    let stored = fs::read(&file).unwrap();
    for kept in [0, 20, 36, 60] {
        fs::write(&file, &stored[..kept]).unwrap();
        gate.single(json!({"url": origin.url("/"), "cursor": first["next_cursor"]})).fails("bad_request");
    }
}
