//! The binary: settings, commands and doors.

mod cli;
mod commands;
mod doors;
mod logging;
mod mcp;
mod settings;
mod termination;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn main() -> ExitCode {
    commands::run(cli::parse()).unwrap_or_else(|error| {
        eprintln!("fetchgate: {error:#}");
        ExitCode::from(if error.is::<settings::BadSetting>() { 2 } else { 1 })
    })
}
