//! Bot checks.

use serde_json::json;
use testkit::{Door, Origin, Response};

use crate::fetchgate;

#[test]
fn bot_checks_are_recognised_and_talk_about_them_is_not() {
    let cloudflare = "<!DOCTYPE html><title>Just a moment...</title><noscript>Enable JavaScript and cookies to continue</noscript>\
                      <script>window._cf_chl_opt={cType:'managed'}</script>";
    let prose = "<p>Sites show a page that says Just a moment... and asks you to verify you are human.</p>"
        .repeat(30);
    let cases = [
        (Response::html(cloudflare), Some("cloudflare")),
        (Response::html(cloudflare).status(403), Some("cloudflare")),
        (Response::html(cloudflare).status(503), Some("cloudflare")),
        (Response::empty(202).header("x-amzn-waf-action", "challenge"), Some("awswaf")),
        (
            Response::html("<html><script src='https://ct.captcha-delivery.com/c.js'></script>").status(403),
            Some("datadome"),
        ),
        (
            Response::html(
                "<title>One more step</title><h1>Please verify you are human</h1><form><div class=h-captcha></div></form>",
            ),
            Some("hcaptcha"),
        ),
        (
            Response::html(
                "<title>Checking your browser</title><script>document.cookie='ok=1';location.reload()</script>",
            ),
            Some("unknown"),
        ),
        (
            Response::html(format!(
                "<title>Just a moment...</title>{prose}<script>track('_cf_chl_opt')</script>"
            )),
            None,
        ),
        (
            Response::html(
                "<title>Notes</title><p>Their page sets <code>window._cf_chl_opt</code>.</p><script src=/app.js></script>",
            ),
            None,
        ),
        (
            Response::html(
                "<title>Are you a robot? A quiz</title><article>Ten questions.</article><script src=/app.js></script>",
            ),
            None,
        ),
        (
            Response::html(
                "<title>Sign in</title><form><input type=password><div class=g-recaptcha></div>Confirm you are human</form>",
            ),
            None,
        ),
        (
            Response::html(
                "<h1>Hello</h1><script src=/cdn-cgi/challenge-platform/scripts/jsd/main.js></script>",
            ),
            None,
        ),
        (
            Response::html("<p>Bitte bestätigen.<form><div class=h-captcha></div><input type=submit></form>"),
            Some("hcaptcha"),
        ),
        (
            Response::html(
                "<p>Confirm you&#39;re not a robot<form><textarea name=g-recaptcha-response></textarea></form>",
            ),
            Some("recaptcha"),
        ),
        (
            Response::html(
                "<title>Request Rejected</title>The requested URL was rejected. Please consult with your administrator.",
            ),
            Some("f5"),
        ),
        (Response::empty(429).header("x-kpsdk-ct", "1"), Some("kasada")),
        (Response::html("<form>Search <input name=q><div class=g-recaptcha></div></form>"), None),
        (
            Response::html(
                "<meta content='frame-src geo.captcha-delivery.com/'><style>#px-captcha{}</style><p>Shop",
            ),
            None,
        ),
        (Response::json(json!({"log": cloudflare})), None),
        (Response::text("User-agent: *\nDisallow: /private\nCrawl-delay: 10\nAllow: /\n"), None),
    ];
    let origin = Origin::numbered(cases.iter().map(|(response, _)| response.clone()));
    let client = fetchgate().allow(&origin).stdio();
    for (number, (_, vendor)) in cases.into_iter().enumerate() {
        let outcome = client.single(json!({"url": origin.url(&format!("/{number}"))}));
        assert_eq!(
            (outcome.code(), outcome["defense"]["vendor"].as_str()),
            (vendor.map(|_| "forbidden"), vendor),
            "case {number}"
        );
    }
}
