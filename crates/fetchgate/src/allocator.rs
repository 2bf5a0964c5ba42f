//! The allocator.

use std::time::Duration;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// `mi_option_purge_delay`, which the binding does not name.
const PURGE_DELAY: libmimalloc_sys::mi_option_t = 15;

/// Freed memory is kept for a second by default, which doubles the peak in a burst of large bodies. A tenth
/// of that still lets one call reuse what the last one freed.
#[expect(unsafe_code, reason = "the allocator has no safe interface for its options")]
pub fn tune() {
    // SAFETY: no other thread runs yet.
    unsafe { libmimalloc_sys::mi_option_set_default(PURGE_DELAY, 100) }
}

/// The allocator returns memory only while it is in use, so an idle process would keep its last burst.
#[expect(unsafe_code, reason = "the allocator has no safe interface for collecting")]
pub async fn return_freed_memory() {
    loop {
        tokio::time::sleep(Duration::from_secs(2)).await;
        // SAFETY: any thread may call this at any time.
        unsafe { libmimalloc_sys::mi_collect(true) }
    }
}
