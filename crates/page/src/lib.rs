//! Bytes to text, main content, Markdown and PDF. It never knows the network.
