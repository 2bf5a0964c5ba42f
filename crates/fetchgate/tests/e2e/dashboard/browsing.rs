//! A person in a real browser, and the official clients signing in through one.

use serde_json::json;
use testkit::postgres::Postgres;
use testkit::{Authority, Behaviour, Origin, Proxy, Response, free_port, node, succeed};

use super::setup;

#[test]
fn the_official_clients_sign_in_refresh_and_are_cut_off_across_two_nodes() {
    let (origin, authority) = (Origin::always(Response::text("a page")), Authority::default());
    let document = Origin::secure(&authority, |request| {
        let id = format!("https://{}/client.json", request.header("host").unwrap());
        Response::json(
            json!({"client_id": id, "client_name": "Documented", "redirect_uris": ["http://127.0.0.1/back"]}),
        )
    });
    let port = free_port();
    let setup = (setup().allow(&origin).allow(&document))
        .env("FETCHGATE_CA_FILE", authority.root_file())
        .env("FETCHGATE_DATABASE_URL", Postgres::shared().new_database())
        .env("FETCHGATE_PUBLIC_URL", format!("http://127.0.0.1:{port}"));
    let nodes = [setup.clone().env("PORT", port.to_string()).serve(), setup.serve()];
    let arguments = json!({
        "nodes": nodes.each_ref().map(|node| node.url("")),
        "key": nodes[0].managing_key,
        "page": origin.url("/"),
        "document": document.url("/client.json"),
    });
    assert_eq!(succeed(node().args(["oauth.mjs", &arguments.to_string()])).matches("ok: ").count(), 3);
    for node in &nodes {
        assert!(node.log().text().contains(r#""tool":"single""#), "each node served calls");
    }
}

#[test]
fn every_page_works_in_a_browser() {
    let hostile =
        "<title>&lt;img src=/ran&gt;</title><h1>Hello</h1></pre><img src=/ran><script>ran = 1</script>";
    let origin = Origin::start(move |request| {
        Response::html(hostile).status(request.path()[1..].parse().unwrap_or(200))
    });
    let proxy = Proxy::start(Behaviour::Works);
    let server = setup().allow(&origin).pool([proxy.url()]).serve();
    let arguments = json!({"base": server.url(""), "key": server.managing_key, "origin": origin.url("")});
    assert_eq!(succeed(node().args(["dashboard.mjs", &arguments.to_string()])).matches("ok: ").count(), 8);
}
