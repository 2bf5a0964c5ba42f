//! The worker behind `scripts/extraction`: `extract COMMAND [MODEL]`.
//!
//! It reads one page a line, as JSON with `html` and `url`, and answers each with a line of JSON. `features`
//! follows that line with the rows as little-endian 32-bit floats.

use std::error::Error;
use std::io::{self, BufWriter, Write};
use std::{env, fs};

use page::training::{self, Model};
use page::{Options, Scope};
use serde_json::{Value, json};

fn main() -> Result<(), Box<dyn Error>> {
    let command =
        env::args().nth(1).ok_or("usage: extract samples|features|main|whole|shell|idle [MODEL]")?;
    let model = match env::args().nth(2) {
        Some(path) => Some(Model::parse(&fs::read_to_string(path)?).ok_or("the model is malformed")?),
        None => None,
    };
    let mut out = BufWriter::new(io::stdout().lock());
    for line in io::stdin().lines() {
        let page: Value = serde_json::from_str(&line?)?;
        let html = page["html"].as_str().ok_or("a page has no html")?;
        let url = page["url"].as_str().and_then(|url| url.parse().ok());
        match command.as_str() {
            "samples" => {
                let samples = training::samples(html)?.into_iter();
                let samples = samples.map(|s| json!({"text": s.text, "words": s.words, "names": s.names}));
                writeln!(out, "{}", samples.collect::<Value>())?;
            }
            "features" => {
                let rows = training::features(html, model.as_ref().ok_or("features needs a model")?)?;
                writeln!(out, "{}", json!([rows.len(), rows.first().map_or(0, Vec::len)]))?;
                rows.iter().flatten().try_for_each(|value| out.write_all(&value.to_le_bytes()))?;
            }
            "main" | "whole" => {
                let scope = if command == "main" { Scope::MainContent } else { Scope::WholePage };
                let options = Options { scope, url: url.as_ref(), ..Options::default() };
                let reading = match &model {
                    Some(model) => training::read(html, model, &options)?,
                    None => page::read(html, &options, &page::Allowance::unlimited())?,
                };
                let warning = reading.warning.map(|warning| warning.to_string());
                writeln!(out, "{}", json!({"text": reading.text, "warning": warning}))?;
            }
            "shell" => writeln!(out, "{}", page::needs_scripts(html))?,
            // What the others cost besides their work.
            "idle" => writeln!(out, "null")?,
            _ => return Err(format!("unknown command {command}").into()),
        }
    }
    Ok(out.flush()?)
}
