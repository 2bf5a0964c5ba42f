//! Room in the pipe on standard output.

use std::os::fd::AsFd;

/// Room for a usual reply, so that it goes out in one write.
pub const OUTPUT_BUFFER: usize = 1 << 20;

/// The usual 64 KB would make this process and its reader take many turns. It is only an offer: the system
/// may have a lower limit, and only Linux lets it be set.
pub fn widen(_pipe: impl AsFd) {
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(_pipe, OUTPUT_BUFFER);
}
