//! End-to-end tests: mcp.
