//! `/readyz` and `/metrics`.

use super::{Store, fetch, page, refused, run, team};

on_both_stores!(metrics_are_for_administrators_and_name_nobody);

fn metrics_are_for_administrators_and_name_nobody(store: Store) {
    let origin = page();
    let setup = store.setup().allow(&origin);
    let server = setup.serve();
    assert_eq!(server.http("GET", "/readyz", &[], "").json()["ok"], true);
    let key = &team(&setup, "--rpm 2", 0);
    (0..3).for_each(|_| _ = fetch(&server, key, &origin.url("/")));

    refused(&server.http("GET", "/metrics", &[], ""), 401, "auth_required");
    refused(&server.get("/metrics", key), 403, "forbidden");
    let metrics = server.get("/metrics", &server.key).text;
    for line in [
        r#"fetchgate_calls_total{tool="single",code="ok"} 2"#,
        r#"fetchgate_calls_total{tool="single",code="rate_limited"} 1"#,
        r#"fetchgate_call_duration_seconds_count{tool="single"} 3"#,
        "fetchgate_calls_in_flight 0",
    ] {
        assert!(metrics.lines().any(|own| own == line), "no {line} in {metrics}");
    }
    assert!(!metrics.contains("team") && !metrics.contains("127.0.0.1"));

    run(&setup, "account create monitor --administrator");
    assert_eq!(server.get("/metrics", run(&setup, "key create monitor").trim()).status, 200);
}
