//! Cursors as a model might garble them.

use rand::prelude::*;
use serde_json::json;
use testkit::{Door, Origin, Response};

use super::rig::setting;

const PIECES: [&str; 12] =
    ["-", "0", "1", "7", "+", " ", "é", "{", "../", "\0", "urn:uuid:", "18446744073709551615"];

#[test]
fn a_garbled_cursor_reads_a_part_of_its_page_or_is_refused() {
    let seed = setting("FAULTS_SEED", 1);
    println!("FAULTS_SEED={seed}");
    let mut random = StdRng::seed_from_u64(seed);
    let text = String::from_iter((0..3000).map(|number| format!("é語{number} ")));
    let origin = Origin::always(Response::text(text.clone()));
    let gate = crate::fetchgate().allow(&origin).stdio();
    let read = |cursor: &str| gate.single(json!({"url": origin.url("/"), "max_chars": 50, "cursor": cursor}));
    let cursor = read("").ok()["next_cursor"].as_str().unwrap().to_owned();

    let mut parts = 0;
    for _ in 0..300 * setting("FAULTS_ROUNDS", 1) {
        let mut garbled = cursor.clone();
        for _ in 0..random.random_range(1..4) {
            // Mostly in the offset, since any change to the id ends the same way.
            let back = if random.random_ratio(3, 4) {
                random.random_range(0..3)
            } else {
                random.random_range(0..40)
            };
            let at = garbled.floor_char_boundary(garbled.len().saturating_sub(back));
            let end = garbled.ceil_char_boundary(at + random.random_range(0..2));
            garbled.replace_range(at..end, PIECES.choose(&mut random).unwrap());
        }
        let outcome = read(&garbled);
        if outcome.code().is_some() {
            outcome.fails("bad_request");
        } else {
            assert!(!outcome.page().is_empty() && text.contains(outcome.page()), "{garbled:?}");
            parts += 1;
        }
    }
    assert!(parts > 0 && origin.hits() == 1);
}
