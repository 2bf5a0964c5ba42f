//! Runs the target that `FUZZ_TARGET` names. `scripts/fuzz` builds it with coverage counters.

#![no_main]

use std::sync::LazyLock;

static CHECK: LazyLock<fuzz::Check> = LazyLock::new(|| {
    let wanted = std::env::var("FUZZ_TARGET").unwrap_or_default();
    fuzz::TARGETS.iter().find(|(name, _)| *name == wanted).expect("FUZZ_TARGET names no target").1
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| CHECK(input));
