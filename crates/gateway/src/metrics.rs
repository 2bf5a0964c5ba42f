//! Counts of calls.

use std::time::Duration;

use contract::{Code, Tool};

#[derive(Default)]
pub struct Metrics {}

impl Metrics {
    /// `code` is `None` for a success.
    pub(crate) fn observe(&self, _tool: Tool, _code: Option<Code>, _took: Duration) {}
}
