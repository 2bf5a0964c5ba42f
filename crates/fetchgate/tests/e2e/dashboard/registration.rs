//! How a client finds this server, and how this server comes to know the client.

use base64::prelude::*;
use serde_json::{Value, json};
use testkit::{Authority, Origin, Response};

use super::app::{App, REDIRECT, granted, refused, register};
use super::{Person, setup};

#[test]
fn each_document_names_what_it_was_asked_about() {
    let server = setup().env("FETCHGATE_PUBLIC_URL", "https://fetch.example/").serve();
    let get = |path: &str| server.http("GET", &format!("/.well-known/{path}"), &[], "");
    for path in ["", "/mcp", "/v1"] {
        let resource = get(&format!("oauth-protected-resource{path}")).json();
        assert_eq!(resource["resource"], format!("https://fetch.example{path}"));
        assert_eq!(resource["authorization_servers"], json!(["https://fetch.example"]));
    }
    let metadata = get("oauth-authorization-server").json();
    assert_eq!(metadata["issuer"], "https://fetch.example");
    assert_eq!(metadata["token_endpoint"], "https://fetch.example/oauth/token");
    assert_eq!(metadata["code_challenge_methods_supported"], json!(["S256"]));
    for path in ["openid-configuration", "oauth-authorization-server/mcp", "oauth-protected-resource/x"] {
        assert_eq!(get(path).status, 404, "{path}");
    }
}

#[test]
fn only_another_name_for_loopback_changes_the_resource() {
    let server = setup().serve();
    let port = server.address.port();
    for (host, expected) in [("localhost", "localhost"), ("[::1]", "[::1]"), ("evil.example", "127.0.0.1")] {
        let host = format!("{host}:{port}");
        let reply = server.http("GET", "/.well-known/oauth-protected-resource/mcp", &[("host", &host)], "");
        assert_eq!(reply.json()["resource"], format!("http://{expected}:{port}/mcp"));
    }
}

#[test]
fn a_registration_is_checked_and_says_what_was_kept() {
    let server = setup().serve();
    for (metadata, error) in [
        (json!({}), "invalid_redirect_uri"),
        (json!({"redirect_uris": ["http://app.example/", "javascript:alert(1)"]}), "invalid_redirect_uri"),
        (json!({"redirect_uris": vec![REDIRECT; 21]}), "invalid_redirect_uri"),
        (json!({"redirect_uris": REDIRECT}), "invalid_client_metadata"),
        (json!({"redirect_uris": [REDIRECT], "grant_types": ["implicit"]}), "invalid_client_metadata"),
        (
            json!({"redirect_uris": [REDIRECT], "token_endpoint_auth_method": "tls"}),
            "invalid_client_metadata",
        ),
        (json!({"redirect_uris": [REDIRECT], "client_name": "n".repeat(20_000)}), "invalid_client_metadata"),
    ] {
        refused(&register(&server, &metadata), 400, error);
    }
    let metadata =
        json!({"client_name": " A\u{202e}b\n", "redirect_uris": ["editor://back", REDIRECT], "x": 1});
    let reply = register(&server, &metadata);
    let kept = reply.json();
    assert_eq!((reply.status, reply.header("cache-control")), (201, Some("no-store")));
    assert_eq!(json!([kept["client_name"], kept["redirect_uris"]]), json!(["A b", [REDIRECT]]));
}

#[test]
fn registration_is_rate_limited() {
    let server = setup().serve();
    let metadata = json!({"redirect_uris": [REDIRECT]});
    let mut replies = (0..100).map(|_| register(&server, &metadata)).enumerate();
    let (admitted, refusal) = replies.find(|(_, reply)| reply.status != 201).unwrap();
    refused(&refusal, 429, "temporarily_unavailable");
    assert!(admitted >= 20 && refusal.header("retry-after").is_some());
}

#[test]
fn a_confidential_client_must_show_its_secret() {
    let server = setup().serve();
    let (person, kept) =
        (Person::owner(&server), register(&server, &json!({"redirect_uris": [REDIRECT]})).json());
    let app = App { server: &server, id: kept["client_id"].as_str().unwrap().to_owned() };
    let secret = kept["client_secret"].as_str().unwrap();
    let basic = |secret: &str| format!("Basic {}", BASE64_STANDARD.encode(format!("{}:{secret}", app.id)));
    let (code, header) = (app.code(&person), [("authorization", &*basic(secret))]);

    refused(&app.redeem(&code, &[]), 401, "invalid_client");
    let wrong = app.redeem_with(&[("authorization", &basic("wrong"))], &code, &[]);
    refused(&wrong, 401, "invalid_client");
    assert!(wrong.header("www-authenticate").unwrap().starts_with("Basic "));
    refused(&app.redeem_with(&header, &code, &[("client_secret", secret)]), 400, "invalid_request");
    let tokens = granted(&app.redeem_with(&header, &code, &[("client_id", "")]));
    refused(&app.refresh(&tokens.refresh), 401, "invalid_client");
    granted(&app.redeem(&app.code(&person), &[("client_secret", secret)]));
}

/// Serves a client's document, with the fault that the path names.
fn documents(authority: &Authority) -> Origin {
    Origin::secure(authority, |request| {
        let id = format!("https://{}{}", request.header("host").unwrap(), request.path());
        let mut document = json!({"client_id": id, "client_name": "Reader", "redirect_uris": [REDIRECT]});
        match request.path() {
            "/impostor" => document["client_id"] = "https://app.example/client.json".into(),
            "/nameless" => document["client_name"] = Value::Null,
            "/elsewhere" => document["redirect_uris"] = json!(["https://app.example/other"]),
            "/secret" => document["token_endpoint_auth_method"] = "client_secret_basic".into(),
            "/signs" => {
                document["token_endpoint_auth_method"] = Value::Null;
                document["token_endpoint_auth_methods_supported"] = json!(["private_key_jwt"]);
            }
            "/large" => document["padding"] = "x".repeat(20_000).into(),
            "/moved" => return Response::redirect(302, "/good"),
            "/page" => return Response::html("<p>Not JSON"),
            "/uncached" => return Response::json(document).header("Cache-Control", "max-age=60, no-store"),
            _ => {}
        }
        Response::json(document)
    })
}

#[test]
fn a_client_can_be_the_url_of_its_document() {
    let authority = Authority::default();
    let (origin, forbidden) = (documents(&authority), documents(&authority));
    let server = setup().allow(&origin).env("FETCHGATE_CA_FILE", authority.root_file()).serve();
    let (person, at) = (Person::owner(&server), |id| App { server: &server, id });

    let app = at(origin.url("/good"));
    let stranger = Person { cookie: "a=b".to_owned(), ..Person::owner(&server) };
    assert_eq!((app.ask(&stranger, &[]).status, origin.hits()), (303, 0));
    assert!(app.ask(&person, &[]).text.contains(&format!("<dd>{}</dd>", origin.address())));
    granted(&app.refresh(&app.connect(&person).refresh));
    assert_eq!(origin.hits(), 1);
    at(origin.url("/uncached")).connect(&person);
    assert_eq!(origin.hits(), 3);

    for (id, why) in [
        (origin.url("/impostor"), "not its own URL"),
        (origin.url("/nameless"), "no client_name"),
        (origin.url("/elsewhere"), "not one that it registered"),
        (origin.url("/secret"), "must be none"),
        (origin.url("/signs"), "must be none"),
        (origin.url("/large"), "over 16 KB"),
        (origin.url("/moved"), "status 302"),
        (origin.url("/page"), "not JSON"),
        (origin.url("/"), "needs a path"),
        (origin.url("/a/../good"), "dot segment"),
        (forbidden.url("/good"), "cannot be used"),
    ] {
        let reply = at(id).ask(&person, &[]);
        assert!(reply.status == 400 && reply.text.contains(why), "{why}: {}", reply.text);
    }
    assert_eq!(forbidden.connections(), 0);
}
