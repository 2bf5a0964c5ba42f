//! Reads a PDF in a child process of our own binary, since a file can crash, stall or bloat its reader.

use std::io;
use std::process::Stdio;

use contract::{Code, Failure, Source};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

/// The limits that the child sets itself.
pub const MAX_CPU_SECONDS: u64 = 20;
pub const MAX_MEMORY_BYTES: u64 = 768 * 1024 * 1024;
const MAX_ANSWER_BYTES: u64 = 32 * 1024 * 1024;

#[derive(Serialize, Deserialize)]
pub(super) struct Document {
    pub text: String,
    pub title: Option<String>,
    pub warning: Option<String>,
}

/// The child's work: the bytes to write on its standard output for a file.
pub fn answer(file: &[u8]) -> Vec<u8> {
    let document = page::pdf::read(file).map_err(|error| error.to_string()).map(|pdf| {
        let (all, unread) = (pdf.pages.len(), pdf.pages.iter().filter(|page| page.is_none()).count());
        let pages: Vec<String> = pdf.pages.into_iter().flatten().filter(|page| !page.is_empty()).collect();
        let warning = if unread > 0 {
            Some(format!("{unread} of the PDF's {all} pages could not be read."))
        } else {
            pages.is_empty().then(|| "The PDF holds no text. It may be a scan.".to_owned())
        };
        Document { text: pages.join("\n\n"), title: pdf.title, warning }
    });
    serde_json::to_vec(&document).expect("a document always serialises")
}

/// Dropping the future kills the child.
pub(super) async fn read(file: &[u8]) -> Result<Document, Failure> {
    let answer = ask_child(file).await.map_err(|error| {
        tracing::error!(%error, "could not run the PDF reader");
        Failure::new(Code::ServiceUnavailable, Source::Gateway, "The PDF reader could not be started.")
    })?;
    if answer.len() as u64 > MAX_ANSWER_BYTES {
        let failure = Failure::new(Code::TooLarge, Source::Target, "The PDF holds more than 32 MB of text.");
        return Err(failure.hint("Call foura_single with returnBuffer: true to get the bytes."));
    }
    let died = |_| Err("The PDF is damaged, or needs more time or memory than one file may have.".to_owned());
    let document: Result<Document, String> = serde_json::from_slice(&answer).unwrap_or_else(died);
    document.map_err(|reason| Failure::new(Code::UnsupportedContent, Source::Target, reason))
}

async fn ask_child(file: &[u8]) -> io::Result<Vec<u8>> {
    // This path still leads to the running binary after an upgrade has replaced it.
    let binary = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
    let mut child = Command::new(binary)
        .arg0("fetchgate")
        .arg("pdf-worker")
        .env_clear()
        // The allocator would otherwise map a gigabyte before the memory limit is set.
        .env("MIMALLOC_ARENA_RESERVE", "32MiB")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()?;
    let (mut input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
    // The child reads the whole file before it answers. If it dies first, its empty answer says so.
    _ = input.write_all(file).await;
    drop(input);
    let mut answer = Vec::new();
    output.take(MAX_ANSWER_BYTES + 1).read_to_end(&mut answer).await?;
    child.kill().await?;
    Ok(answer)
}
