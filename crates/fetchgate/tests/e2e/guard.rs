//! End-to-end tests: guard.
