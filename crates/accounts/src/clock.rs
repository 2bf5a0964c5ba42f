//! Time as an input, so that tests can cross a day's end without waiting for one.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;

const DAY_MS: i64 = 86_400_000;

#[derive(Clone, Debug)]
pub struct Clock(Option<Arc<AtomicI64>>);

impl Clock {
    pub fn system() -> Self {
        Self(None)
    }

    /// A clock that stands at `start` until it is [advanced](Self::advance). Clones share one time.
    pub fn manual(start: Timestamp) -> Self {
        Self(Some(Arc::new(AtomicI64::new(start.as_millisecond()))))
    }

    /// # Panics
    /// On the system's clock.
    pub fn advance(&self, by: Duration) {
        let manual = self.0.as_ref().expect("only a manual clock can be advanced");
        manual.fetch_add(by.as_millis() as i64, Ordering::Relaxed);
    }

    pub fn now(&self) -> Timestamp {
        timestamp(self.millis())
    }

    /// Milliseconds since 1970, the form in which the store keeps every time.
    pub(crate) fn millis(&self) -> i64 {
        match &self.0 {
            Some(manual) => manual.load(Ordering::Relaxed),
            None => Timestamp::now().as_millisecond(),
        }
    }
}

pub(crate) fn timestamp(millis: i64) -> Timestamp {
    Timestamp::from_millisecond(millis).unwrap_or_default()
}

/// UTC days since 1970.
pub(crate) fn day(millis: i64) -> i64 {
    millis.div_euclid(DAY_MS)
}

pub(crate) fn date(day: i64) -> Date {
    Offset::UTC.to_datetime(timestamp(day.saturating_mul(DAY_MS))).date()
}

/// Months since the year 0.
pub(crate) fn month(day: i64) -> i64 {
    let date = date(day);
    i64::from(date.year()) * 12 + i64::from(date.month())
}

pub(crate) fn start_of(day: i64) -> i64 {
    day * DAY_MS
}

/// Rounded up, so that whoever waits this long has waited enough.
pub(crate) fn seconds_until(then: i64, now: i64) -> u64 {
    u64::try_from(then - now).unwrap_or(0).div_ceil(1000)
}
