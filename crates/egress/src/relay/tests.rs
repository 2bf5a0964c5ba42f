//! The relay over real loopback sockets, and its parsers on arbitrary input.
