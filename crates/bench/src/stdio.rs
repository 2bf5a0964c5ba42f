//! An MCP client over a child's pipes, with any number of requests in flight.

use std::collections::HashMap;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout, Command};
use tokio::sync::oneshot;

use crate::process::Process;

type Waiting = Arc<Mutex<HashMap<u64, oneshot::Sender<Value>>>>;

pub struct Session {
    input: tokio::sync::Mutex<ChildStdin>,
    waiting: Waiting,
}

impl Session {
    pub async fn start(command: &mut Command) -> Result<(Process, Session)> {
        let mut process = Process::start(command.stdin(Stdio::piped()).stdout(Stdio::piped()))?;
        let pipes = process.child.stdin.take().zip(process.child.stdout.take());
        let (input, output) = pipes.context("no pipes")?;
        let session = Session { input: input.into(), waiting: Waiting::default() };
        tokio::spawn(hand_out(output, session.waiting.clone()));
        let client = json!({"name": "bench", "version": "1"});
        let greeting = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        session.request("initialize", &greeting.to_string()).await?;
        session.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}).to_string()).await?;
        Ok((process, session))
    }

    pub async fn request(&self, method: &str, params: &str) -> Result<Value> {
        let (id, message) = message(method, params);
        let (sender, reply) = oneshot::channel();
        self.waiting.lock().insert(id, sender);
        self.send(message).await?;
        result(reply.await.context("the server ended")?)
    }

    async fn send(&self, message: String) -> Result<()> {
        Ok(self.input.lock().await.write_all((message + "\n").as_bytes()).await?)
    }
}

/// A JSON-RPC request with an id of its own.
pub fn message(method: &str, params: &str) -> (u64, String) {
    static NEXT_ID: AtomicU64 = AtomicU64::new(1);
    let id = NEXT_ID.fetch_add(1, Relaxed);
    (id, format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{params}}}"#))
}

pub fn result(mut reply: Value) -> Result<Value> {
    reply.get_mut("result").map(Value::take).with_context(|| format!("{:.300}", reply.to_string()))
}

async fn hand_out(output: ChildStdout, waiting: Waiting) {
    let (mut output, mut line) = (BufReader::with_capacity(1 << 20, output), Vec::new());
    while output.read_until(b'\n', &mut line).await.is_ok() {
        let Ok(reply) = serde_json::from_slice::<Value>(&line) else { break };
        if let Some(caller) = reply["id"].as_u64().and_then(|id| waiting.lock().remove(&id)) {
            let _ = caller.send(reply);
        }
        line.clear();
    }
    waiting.lock().clear();
}
