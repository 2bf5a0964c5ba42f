//! End-to-end tests: reading.
