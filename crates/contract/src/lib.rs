//! What callers send and receive: arguments, replies, errors and schemas. No I/O.
