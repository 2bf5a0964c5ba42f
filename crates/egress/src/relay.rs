//! The browser's local proxy.
