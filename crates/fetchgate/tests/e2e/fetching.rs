//! `foura_single` against well and badly behaved origins.

use serde_json::json;
use testkit::{Door, Origin, Response};

use crate::fetchgate;

#[test]
fn a_page_comes_back_whole_on_both_transports() {
    let page = "<p>Zoë said \"hi\"\\\n\t😀</p>".repeat(5000) + "\u{1}";
    let origin =
        Origin::always(Response::html(page.clone()).header("Set-Cookie", "a=1").header("Set-Cookie", "b=2"));
    let setup = fetchgate().allow(&origin);
    for door in [&setup.stdio() as &dyn Door, &setup.serve()] {
        let outcome = door.single(json!({"url": origin.url("/page")})).ok();
        assert_eq!(outcome.page(), page);
        assert!(outcome.text().starts_with("200 OK · ") && outcome.text().ends_with(&format!("\n\n{page}")));
        assert_eq!((&outcome["status"], &outcome["url"]), (&json!(200), &json!(origin.url("/page"))));
        assert_eq!(
            outcome["headers"][0]["result"],
            json!({"version": "HTTP/1.1", "code": 200, "reason": "OK"})
        );
        assert_eq!(outcome["headers"][0]["set-cookie"], json!(["a=1", "b=2"]));
        assert!(
            outcome["total_time"].is_f64()
                && outcome.get("credits").is_none()
                && outcome.get("session").is_none()
        );
    }
}
