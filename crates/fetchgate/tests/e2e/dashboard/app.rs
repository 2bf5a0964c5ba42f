//! An OAuth client that can be told to get any one thing wrong.

use std::collections::HashMap;

use serde_json::{Value, json};
use testkit::{HttpReply, Server};
use url::Url;

use super::{Pairs, Person, encode, field, post};

pub const REDIRECT: &str = "https://app.example/back?from=fetchgate";
/// The example of RFC 7636, appendix B.
const VERIFIER: &str = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk";
pub const CHALLENGE: &str = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM";
pub const STATE: &str = "a b&c=<d>";

pub struct App<'a> {
    pub server: &'a Server,
    pub id: String,
}

pub struct Tokens {
    pub access: String,
    pub refresh: String,
}

pub fn register(server: &Server, metadata: &Value) -> HttpReply {
    server.http("POST", "/oauth/register", &[("content-type", "application/json")], metadata.to_string())
}

/// The usual fields, except for those that `changes` names.
fn changed<'a>(usual: Pairs<'a>, changes: Pairs<'a>) -> Vec<(&'a str, &'a str)> {
    let kept = usual.iter().filter(|(name, _)| changes.iter().all(|(changed, _)| changed != name));
    kept.chain(changes).copied().collect()
}

/// The query of the address that a reply leads to.
#[track_caller]
pub fn sent_back(reply: &HttpReply) -> HashMap<String, String> {
    assert_eq!(reply.status, 303, "{}", reply.text);
    Url::parse(reply.header("location").unwrap()).unwrap().query_pairs().into_owned().collect()
}

#[track_caller]
pub fn refused(reply: &HttpReply, status: u16, error: &str) {
    assert_eq!((reply.status, reply.json()["error"].as_str()), (status, Some(error)), "{}", reply.text);
}

#[track_caller]
pub fn granted(reply: &HttpReply) -> Tokens {
    assert_eq!((reply.status, reply.header("cache-control")), (200, Some("no-store")), "{}", reply.text);
    let token = |name: &str| reply.json()[name].as_str().unwrap().to_owned();
    Tokens { access: token("access_token"), refresh: token("refresh_token") }
}

impl<'a> App<'a> {
    pub fn register(server: &'a Server) -> App<'a> {
        let uris = [REDIRECT, "http://127.0.0.1/back"];
        let metadata =
            json!({"client_name": "Reader", "redirect_uris": uris, "token_endpoint_auth_method": "none"});
        App { server, id: register(server, &metadata).json()["client_id"].as_str().unwrap().to_owned() }
    }

    pub fn query(&self, changes: Pairs) -> String {
        let usual = [
            ("response_type", "code"),
            ("client_id", &self.id),
            ("redirect_uri", REDIRECT),
            ("code_challenge", CHALLENGE),
            ("code_challenge_method", "S256"),
            ("state", STATE),
            ("resource", &self.server.url("/mcp")),
        ];
        encode(&changed(&usual, changes))
    }

    /// The consent page, or whatever comes in its place.
    pub fn ask(&self, person: &Person, changes: Pairs) -> HttpReply {
        let reply = person.get(&format!("/oauth/authorize?{}", self.query(changes)));
        let onward = reply.header("location").filter(|path| path.starts_with('/'));
        onward.map(|path| person.get(path)).unwrap_or(reply)
    }

    #[track_caller]
    pub fn answer(&self, person: &Person, changes: Pairs, decision: &str) -> HttpReply {
        let request = field(&self.ask(person, changes), "request");
        person.post("/dashboard/consent", &[("request", &request), ("decision", decision)])
    }

    #[track_caller]
    pub fn code(&self, person: &Person) -> String {
        sent_back(&self.answer(person, &[], "allow"))["code"].clone()
    }

    pub fn redeem_with(&self, headers: Pairs, code: &str, changes: Pairs) -> HttpReply {
        let usual = [
            ("grant_type", "authorization_code"),
            ("client_id", &self.id),
            ("code", code),
            ("code_verifier", VERIFIER),
            ("redirect_uri", REDIRECT),
            ("resource", &self.server.url("/mcp")),
        ];
        post(self.server, "/oauth/token", headers, &changed(&usual, changes))
    }

    pub fn redeem(&self, code: &str, changes: Pairs) -> HttpReply {
        self.redeem_with(&[], code, changes)
    }

    #[track_caller]
    pub fn connect(&self, person: &Person) -> Tokens {
        granted(&self.redeem(&self.code(person), &[]))
    }

    pub fn refresh(&self, token: &str) -> HttpReply {
        let fields = [("grant_type", "refresh_token"), ("client_id", &self.id), ("refresh_token", token)];
        post(self.server, "/oauth/token", &[], &fields)
    }

    pub fn revoke(&self, token: &str) -> HttpReply {
        post(self.server, "/oauth/revoke", &[], &[("client_id", &self.id), ("token", token)])
    }
}
