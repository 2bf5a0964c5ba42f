//! End-to-end tests: auto.
