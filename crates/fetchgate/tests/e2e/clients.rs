//! End-to-end tests: clients.
