//! `fetchgate store`.

use crate::settings::Settings;

#[derive(clap::Subcommand)]
pub enum Command {}

pub async fn run(command: Command, _settings: &Settings) -> anyhow::Result<()> {
    match command {}
}
