//! End-to-end tests: proxies.
