//! Markdown and screenshots hold what a person sees, and nothing else.

use base64::prelude::*;
use serde_json::json;
use testkit::{Origin, Response};

use super::{all_arrive, browse, gate_to, site};
use crate::fetchgate;

#[test]
fn text_that_css_hides_is_dropped_and_text_that_it_reveals_is_kept() {
    let hidden_by = |css: &str| {
        format!(
            "<style>main > .x {{ {css} }}</style><main><p>ARRIVED</p><div class=x>UNSEEN <b>UNSEEN</b></div></main>"
        )
    };
    all_arrive(&[
        ("display", &hidden_by("display: none")),
        ("visibility", &hidden_by("visibility: hidden")),
        ("opacity", &hidden_by("opacity: 0")),
        ("font", &hidden_by("font-size: 0")),
        ("off-screen", &hidden_by("position: absolute; left: -9999px")),
        ("clipped", &hidden_by("width: 1px; height: 1px; overflow: hidden")),
        ("noscript", "<p>ARRIVED</p><noscript><p>UNSEEN</p></noscript><template>UNSEEN</template>"),
        ("revealed", "<style>p[hidden] { display: block }</style><h1>A</h1><p hidden>ARRIVED</p>"),
        (
            "overruled",
            "<style>[class] { display: block !important }</style><h1>A</h1><p class=hidden style='display:none'>ARRIVED</p>",
        ),
        (
            "child",
            "<h1>A</h1><div style='visibility:hidden'>UNSEEN <b style='visibility:visible'>ARRIVED</b></div>",
        ),
        ("contents", "<h1>A</h1><div style='display:contents'><p>ARRIVED</p></div>"),
        (
            "fade",
            "<style>@keyframes in { to { opacity: 1 } }</style><h1>A</h1><p style='opacity:0; animation: in 1s 9s forwards'>ARRIVED</p>",
        ),
        ("folded", "<details><summary>Question</summary><p>ARRIVED</p><p hidden>UNSEEN</p></details>"),
        (
            "markup-as-text",
            "<p>ARRIVED</p><script>document.currentScript.append('<' + '/script>UNSEEN')</script>",
        ),
    ]);
}

#[test]
fn shadow_trees_and_frames_are_read_where_they_are_shown() {
    all_arrive(&[
        (
            "open",
            "<div id=h>UNSEEN</div><script>h.attachShadow({ mode: 'open' }).innerHTML = '<p>ARRIVED</p>'</script>",
        ),
        (
            "closed",
            "<div id=h><span slot=s>IVED</span></div><script>h.attachShadow({ mode: 'closed' }).innerHTML = 'ARR<slot name=s>UNSEEN</slot>'</script>",
        ),
        ("frame", "<h1>A</h1><iframe src=/end>UNSEEN</iframe><iframe hidden srcdoc=UNSEEN></iframe>"),
        ("sandboxed", "<h1>A</h1><iframe sandbox src=/end></iframe>"),
        (
            "timer-in-frame",
            "<h1>A</h1><iframe srcdoc=\"<body><script>setTimeout(() => document.body.append('ARRIVED'), 900)</script>\"></iframe>",
        ),
        ("frameset", "<frameset cols='*,*'><frame src=/data><frame src=/end></frameset>"),
    ]);
}

#[test]
fn a_frame_of_another_site_is_read_with_its_own_links() {
    let inner = Origin::always(Response::html("<p><a href=more>Inner</a></p>"));
    let outer = Origin::always(Response::html(format!(
        "<h1>Outer</h1><iframe src={}></iframe>",
        inner.named("other.test", "/a/")
    )));
    let gate = fetchgate().allow(&inner).allow(&outer).stdio();
    let outcome = browse(&gate, &outer.named("site.test", "/"), json!({"format": "markdown_full"})).ok();
    assert!(
        outcome.page().contains(&format!("[Inner]({})", inner.named("other.test", "/a/more"))),
        "{}",
        outcome.brief()
    );
}

#[test]
fn raw_html_is_the_document_itself_with_its_shadow_trees() {
    let origin = site(&[(
        "page",
        "<p style='display:none'>a</p><div id=h></div><script>h.attachShadow({ mode: 'closed' }).append(6 * 7)</script>",
    )]);
    let outcome = browse(&gate_to(&origin), &origin.url("/page"), json!({})).ok();
    let start = r#"<!DOCTYPE html><html><head></head><body><p style="display:none">a</p><div id="h"><template shadowrootmode="closed">42</template>"#;
    assert!(outcome.page().starts_with(start), "{}", outcome.brief());
}

#[test]
fn consent_overlays_are_put_aside_without_agreeing_to_them() {
    all_arrive(&[
        (
            "banner",
            "<main aria-hidden=true><p>ARRIVED</p></main><div style='position:fixed; inset:0'>UNSEEN: we use cookies <button onclick=\"location='/never'\">Accept</button></div>",
        ),
        (
            "dialog",
            "<p>ARRIVED</p><dialog id=d>UNSEEN Cookies <button>Agree</button></dialog><script>d.showModal()</script>",
        ),
        (
            "fixed-app",
            "<div style='position:fixed; inset:0'><main>ARRIVED: allow the cookies to cool</main></div>",
        ),
        ("only-the-question", "<div style='position:fixed'>ARRIVED: cookies? <button>Accept</button></div>"),
    ]);
}

#[test]
fn a_screenshot_is_a_png_of_the_page_up_to_a_height() {
    let origin = site(&[("tall", "<div style='height:9000px; background:teal'>Tall</div>")]);
    let gate = gate_to(&origin);
    for (path, height) in [("/end", 800), ("/data", 800), ("/tall", 4000)] {
        let outcome = browse(&gate, &origin.url(path), json!({"format": "screenshot"})).ok();
        let blocks = outcome.result["content"].as_array().unwrap();
        let image = blocks.iter().find(|block| block["type"] == "image").expect("an image block");
        let png = BASE64_STANDARD.decode(image["data"].as_str().unwrap()).unwrap();
        let number = |at: usize| u32::from_be_bytes(png[at..at + 4].try_into().unwrap());
        assert_eq!((&png[1..4], number(16), number(20)), (&b"PNG"[..], 1280, height));
    }
}
