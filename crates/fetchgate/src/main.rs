//! The binary: settings, commands and doors.

mod allocator;
mod cli;
mod commands;
mod doors;
mod logging;
mod mcp;
mod pipes;
mod settings;
mod termination;

use std::process::ExitCode;

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn main() -> ExitCode {
    allocator::tune();
    commands::run(cli::parse()).unwrap_or_else(|error| {
        eprintln!("fetchgate: {error:#}");
        ExitCode::from(if error.is::<settings::BadSetting>() { 2 } else { 1 })
    })
}
