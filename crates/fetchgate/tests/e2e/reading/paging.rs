//! `max_chars` and `cursor`.

use serde_json::{Value, json};
use testkit::{Door, Origin, Response};

use super::read;
use crate::fetchgate;

/// Follows the cursors to the end.
fn parts(door: &dyn Door, tool: &str, url: &str, mut arguments: Value) -> Vec<String> {
    let mut parts = Vec::new();
    loop {
        let outcome = read(door, tool, url, arguments.clone()).ok();
        assert_eq!((&outcome["status"], &outcome["url"]), (&json!(200), &json!(url)));
        parts.push(outcome.page().to_owned());
        let Some(cursor) = outcome["next_cursor"].as_str() else { return parts };
        assert!(outcome.text().contains(cursor) && outcome["total_chars"].is_u64());
        arguments["cursor"] = cursor.into();
    }
}

#[test]
fn parts_of_any_size_join_to_the_whole_from_one_fetch() {
    let text = "Привет, 世界 👩‍👩‍👧\n\n12 ok";
    let origin = Origin::always(Response::text(text));
    let door = fetchgate().allow(&origin).without_browser().stdio();
    for max_chars in 1..=text.chars().count() {
        let parts = parts(&door, "foura_auto", &origin.url("/"), json!({"max_chars": max_chars}));
        assert_eq!((parts.concat().as_str(), origin.hits()), (text, max_chars));
        assert!(parts.iter().all(|part| part.chars().count() <= max_chars));
    }
}

#[test]
fn auto_pages_markdown_at_block_boundaries() {
    let paragraphs: String =
        (0..600).map(|n| format!("<p>Paragraph {n} says a little more about the tides.</p>")).collect();
    let origin = Origin::always(Response::html(format!("<title>Tides</title><article>{paragraphs}")));
    let server = fetchgate().allow(&origin).serve();
    let whole = read(&server, "foura_auto", &origin.url("/"), json!({"max_chars": 0})).ok();
    assert_eq!(whole.page().matches("Paragraph").count(), 600);
    let parts = parts(&server, "foura_auto", &origin.url("/"), json!({}));
    assert_eq!((parts.len(), parts.concat().as_str()), (2, whole.page()));
    assert!(parts[0].len() <= 20_000 && parts[1].starts_with("Paragraph"));
}

#[test]
fn a_result_of_many_megabytes_is_read_across_its_segments() {
    let text: String = (0..120_000).map(|n| format!("{n} 語語語語\n")).collect();
    let origin = Origin::always(Response::text(text.clone()));
    let door = fetchgate().allow(&origin).stdio();
    for max_chars in [100_000, 700_000] {
        assert!(
            parts(&door, "foura_single", &origin.url("/"), json!({"max_chars": max_chars})).concat() == text
        );
    }
}

#[test]
fn a_cursor_is_free_and_serves_only_its_own_key_and_url() {
    let origin = Origin::always(Response::text("one two three").header("Set-Cookie", "secret=1"));
    let setup = fetchgate().allow(&origin);
    let key = setup.account("reader", &["--free-calls", "0", "--daily-limit", "1"], 2);
    let other_key = setup.output(&["key", "create", "reader"]);
    let server = setup.serve();
    let call = |key: &str, path, cursor: &str| {
        server.with_key(key.trim()).single(json!({"url": origin.url(path), "max_chars": 9, "cursor": cursor}))
    };

    let first = call(&key, "/", "").ok();
    assert_eq!((first.page(), &first["credits"], &first["total_chars"]), ("one two ", &json!(2), &json!(13)));
    let cursor = first["next_cursor"].as_str().unwrap();
    let rest = call(&key, "/", cursor).ok();
    assert_eq!((rest.page(), &rest["credits"], rest.get("next_cursor")), ("three", &json!(0), None));
    assert!(!rest.brief().contains("secret"));

    call(&other_key, "/", cursor).fails("bad_request");
    call(&key, "/other", cursor).fails("bad_request");
    for wrong in [&format!("{cursor}99"), "../../etc/passwd", &format!("{}-0", "0".repeat(32))] {
        call(&key, "/", wrong).fails("bad_request");
    }
    assert_eq!(origin.hits(), 1);
}
