//! Bytes to text, main content, Markdown and PDF. It never knows the network.

pub mod bytes;

pub use bytes::{Kind, decode, sniff};
