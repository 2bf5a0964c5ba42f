//! End-to-end tests: references.
