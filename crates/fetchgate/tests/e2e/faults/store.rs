//! A full disk and a damaged store: a clear outcome, and nothing lost.

mod damage;

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio as Pipe};

use serde_json::{Value, json};
use tempfile::TempDir;
use testkit::{Door, Fetchgate, Origin, Response, Server};

const CREDITS: u64 = 100_000;

/// A small file system in a mount namespace of its own. It goes when the test's process does.
struct Disk {
    holder: Child,
    folder: TempDir,
}

impl Disk {
    fn new() -> Disk {
        const HOLD: &str = r#"mkdir disk && mount -t tmpfs -o size=2m tmpfs disk || exit
            printf '#!/bin/sh\nexec nsenter -t %s -U -m --preserve-credentials "%s" "$@"\n' $$ "$0" >fetchgate
            chmod +x fetchgate; echo mounted; read -r _"#;
        let (folder, mut unshare) = (TempDir::new().unwrap(), Command::new("unshare"));
        unshare.args(["-rm", "sh", "-c", HOLD, env!("CARGO_BIN_EXE_fetchgate")]).current_dir(&folder);
        let mut holder = unshare.stdin(Pipe::piped()).stdout(Pipe::piped()).spawn().unwrap();
        let said = BufReader::new(holder.stdout.take().unwrap()).lines().next();
        assert!(said.is_some(), "this test needs user namespaces");
        Disk { holder, folder }
    }

    /// The binary, with its data on this disk.
    fn setup(&self) -> Fetchgate {
        let folder = self.folder.path();
        Fetchgate::new(folder.join("fetchgate")).env("FETCHGATE_DATA_DIR", folder.join("disk"))
    }

    fn path(&self, name: &str) -> PathBuf {
        format!("/proc/{}/root{}/disk/{name}", self.holder.id(), self.folder.path().display()).into()
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.holder.wait();
    }
}

fn metered_key(setup: &Fetchgate) -> String {
    setup.account("team", &["--rpm", "0", "--free-calls", "0"], CREDITS)
}

fn balance(server: &Server, key: &str) -> Value {
    server.get("/v1/account", key).json()["balance"].take()
}

#[track_caller]
fn complaint(setup: &Fetchgate, arguments: &[&str]) -> String {
    let output = setup.run(arguments);
    assert_eq!(output.status.code(), Some(1), "{arguments:?}: {output:?}");
    String::from_utf8_lossy(&output.stderr).into_owned()
}

#[test]
fn a_full_disk_refuses_what_it_cannot_record_and_recovers_by_itself() {
    let (disk, origin) = (Disk::new(), Origin::always(Response::text("word ".repeat(20_000))));
    let (setup, url) = (disk.setup().allow(&origin), origin.url("/"));
    let mut server = setup.serve();
    let (key, unmetered) = (metered_key(&setup), setup.output(&["key", "create", "owner"]));
    let (team, owner) = (server.with_key(&key), server.with_key(unmetered.trim()));
    team.single(json!({"url": url})).ok();

    assert!(fs::write(disk.path("filler"), vec![0; 2 << 20]).is_err());
    assert_eq!(team.single(json!({"url": url})).fails("service_unavailable")["credits"], 0);
    server.log().wait_for("disk is full");
    assert_eq!(server.http("GET", "/readyz", &[], "").status, 503);
    assert!(complaint(&setup, &["key", "create", "team"]).contains("disk is full"));
    assert_eq!(balance(&server, &key), CREDITS - 2);
    // What needs no record still works, and a body that cannot be stored comes in the reply.
    assert_eq!(owner.single(json!({"url": url, "offload_large": true})).ok().page().len(), 100_000);
    let paged = owner.single(json!({"url": url, "max_chars": 100})).fails("service_unavailable");
    assert!(paged.text().contains("max_chars: 0"));
    assert_eq!(fs::read_dir(disk.path("payloads")).unwrap().count(), 0);

    fs::remove_file(disk.path("filler")).unwrap();
    assert_eq!(server.http("GET", "/readyz", &[], "").status, 200);
    team.single(json!({"url": url})).ok();
    assert!(fs::write(disk.path("filler"), vec![0; 2 << 20]).is_err());
    server.kill();
    server.wait();
    fs::remove_file(disk.path("filler")).unwrap();
    assert_eq!(balance(&setup.serve(), &key), CREDITS - 4);
    setup.output(&["store", "check"]);
}
