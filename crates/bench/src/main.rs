//! Measures Fetchgate beside its peers and prints Markdown tables. docs/performance.md has the method.

mod contender;
mod http;
mod lab;
mod measure;
mod peers;
mod process;
mod product;
mod report;
mod scripted;
mod sections;
mod stdio;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::{Parser, ValueEnum};

use crate::lab::Lab;
use crate::sections::Section;

#[derive(Parser)]
pub struct Options {
    /// The binary to measure
    #[arg(long)]
    fetchgate: PathBuf,
    /// The folder that the peers and the documentation pages are installed in
    #[arg(long)]
    peers: PathBuf,
    /// A folder of saved pages, as *.html or *.html.gz
    #[arg(long)]
    pages: Option<PathBuf>,
    /// The sections to run [default: all]
    sections: Vec<Section>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<ExitCode> {
    let lab = Lab::open(Options::parse()).await?;
    let chosen = &lab.options.sections;
    for section in Section::value_variants().iter().filter(|one| chosen.is_empty() || chosen.contains(one)) {
        let started = Instant::now();
        if let Err(error) = section.run(&lab).await {
            lab.report.fault(format!("The section {section:?} stopped: {error:#}"));
        }
        eprintln!("({section:?} took {:.0?})", started.elapsed());
    }
    Ok(lab.close())
}
