//! Counts and times of calls. No label names an account or a target, so the series are few.

use std::time::Duration;

use contract::{Code, Tool};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::{Registry, Unit};

const BUCKETS: [f64; 13] = [0.005, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 120.0];

type Label = (&'static str, &'static str);

pub struct Metrics {
    calls: Family<[Label; 2], Counter>,
    durations: Family<[Label; 1], Histogram>,
}

impl Default for Metrics {
    fn default() -> Metrics {
        Metrics {
            calls: Family::default(),
            durations: Family::new_with_constructor(|| Histogram::new(BUCKETS)),
        }
    }
}

impl Metrics {
    /// `code` is `None` for a success.
    pub(crate) fn observe(&self, tool: Tool, code: Option<Code>, took: Duration) {
        let tool = ("tool", tool.service());
        self.calls.get_or_create(&[tool, ("code", code.map_or("ok", Code::as_str))]).inc();
        self.durations.get_or_create(&[tool]).observe(took.as_secs_f64());
    }

    pub fn register(&self, registry: &mut Registry) {
        registry.register("calls", "Calls answered, refusals included", self.calls.clone());
        registry.register_with_unit(
            "call_duration",
            "Time to answer a call",
            Unit::Seconds,
            self.durations.clone(),
        );
    }
}
