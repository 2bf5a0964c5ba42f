//! Chromium starts when needed, comes back after a crash, and leaves nothing behind.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use tempfile::TempDir;
use testkit::{Door, Origin, Stdio, eventually, open_folder};

use super::processes::{Process, descendants};
use super::{TIMEOUT_MS, browse, gate_to, site};
use crate::fetchgate;

fn entries(folder: &TempDir) -> usize {
    fs::read_dir(folder).unwrap().count()
}

/// Starts a call for a page that never comes, and waits until the site has been asked.
fn begin_stuck_call(gate: &Stdio, origin: &Origin) -> u64 {
    let before = origin.hits();
    let arguments = json!({"url": origin.url("/never"), "timeout_ms": TIMEOUT_MS});
    let id = gate.begin_call("foura_browser", arguments);
    eventually("the site is asked", || origin.hits() > before);
    id
}

#[test]
fn it_starts_on_first_use_in_its_sandbox_and_never_as_root() {
    let origin = site(&[]);
    let gate = fetchgate().allow(&origin).env("A_SECRET", "hush").stdio();
    gate.single(json!({"url": origin.url("/end")})).ok();
    assert!(descendants(gate.pid()).is_empty());

    browse(&gate, &origin.url("/end"), json!({})).ok();
    let chromium = descendants(gate.pid());
    assert!(!chromium[0].command.contains("--no-sandbox") && chromium[0].user != 0, "{chromium:?}");
    assert!(!fs::read_to_string(format!("/proc/{}/environ", chromium[0].id)).unwrap().contains("hush"));
    eventually("a renderer is confined", || {
        descendants(gate.pid()).iter().any(|process| process.is_renderer() && process.has_seccomp_filter())
    });
}

#[test]
fn however_the_server_ends_no_chromium_and_no_profile_stays() {
    let (origin, temporary) =
        (site(&[("spins", "<script>fetch('/data'); for (;;);</script>")]), open_folder());
    let setup = fetchgate().allow(&origin).env("TMPDIR", temporary.path());
    // The profile that the killed server leaves is swept by the next.
    let ends: [fn(&Stdio); 3] = [|gate| gate.kill(), |gate| gate.terminate(), Stdio::close_input];
    for (end, left) in ends.into_iter().zip([1, 0, 0]) {
        let mut gate = setup.stdio();
        browse(&gate, &origin.url("/end"), json!({})).ok();
        if left == 1 {
            gate.begin_call("foura_browser", json!({"url": origin.url("/spins")}));
            eventually("the page spins", || origin.last().path() == "/data");
        }
        let chromium = descendants(gate.pid());
        assert!(chromium.len() > 2, "{chromium:?}");
        end(&gate);
        gate.wait();
        eventually("Chromium has ended", || !chromium.iter().any(Process::is_alive));
        assert_eq!(entries(&temporary), left);
    }
}

#[test]
fn two_servers_keep_a_profile_each() {
    let (origin, temporary) = (site(&[]), open_folder());
    let setup = fetchgate().allow(&origin).env("TMPDIR", temporary.path());
    let gates = [setup.stdio(), setup.stdio()];
    for gate in gates.iter().chain(&gates) {
        browse(gate, &origin.url("/end"), json!({})).ok();
    }
    assert_eq!(entries(&temporary), 2);
}

#[test]
fn a_crash_fails_its_call_and_the_next_call_works() {
    let origin = site(&[("waits", "<script src=/never></script>")]);
    let gate = gate_to(&origin);
    for victims in [Process::is_renderer as fn(&Process) -> bool, |_| true] {
        let arguments = json!({"url": origin.url("/waits"), "timeout_ms": TIMEOUT_MS});
        let before = origin.hits();
        let id = gate.begin_call("foura_browser", arguments);
        eventually("the page is loading", || origin.hits() == before + 2);
        descendants(gate.pid()).iter().filter(|process| victims(process)).for_each(Process::kill);
        gate.outcome(id).fails("service_unavailable");
        browse(&gate, &origin.url("/end"), json!({})).ok();
    }
}

#[test]
fn a_call_waits_for_a_tab_within_its_deadline_and_a_cancelled_one_gives_its_tab_back() {
    let origin = site(&[]);
    let gate = fetchgate().allow(&origin).env("FETCHGATE_BROWSER_TABS", "1").stdio();
    let stuck = begin_stuck_call(&gate, &origin);
    browse(&gate, &origin.url("/end"), json!({"timeout_ms": 3000})).fails("at_capacity");
    gate.cancel(stuck);
    browse(&gate, &origin.url("/end"), json!({})).ok();
    eventually("every connection has closed", || origin.open_connections() == 0);
}

#[test]
fn without_a_working_browser_the_tool_and_the_doctor_name_the_remedy() {
    let (origin, folder) = (site(&[]), open_folder());
    let broken = folder.path().join("chromium");
    fs::write(&broken, "#!/bin/sh\necho 'FATAL: No usable sandbox!' >&2\nexit 1\n").unwrap();
    fs::set_permissions(&broken, Permissions::from_mode(0o755)).unwrap();
    let setups = [
        (fetchgate().without_browser(), "FETCHGATE_CHROMIUM"),
        (fetchgate().env("FETCHGATE_CHROMIUM", &broken), "FETCHGATE_BROWSER_SANDBOX=0"),
    ];
    for (setup, remedy) in setups {
        let gate = setup.clone().allow(&origin).stdio();
        for _ in 0..2 {
            let outcome = browse(&gate, &origin.url("/end"), json!({})).fails("service_disabled");
            assert!(outcome.text().contains(remedy), "{}", outcome.brief());
        }
        gate.single(json!({"url": origin.url("/end")})).ok();
        assert!(String::from_utf8_lossy(&setup.run(&["doctor"]).stdout).contains(remedy));
    }
}

#[test]
fn a_browser_that_is_killed_as_it_starts_is_not_taken_for_broken() {
    let (origin, folder) = (site(&[]), open_folder());
    let doomed = folder.path().join("chromium");
    fs::write(&doomed, "#!/bin/sh\nkill -KILL $$\n").unwrap();
    fs::set_permissions(&doomed, Permissions::from_mode(0o755)).unwrap();
    let gate = fetchgate().allow(&origin).env("FETCHGATE_CHROMIUM", &doomed).stdio();
    browse(&gate, &origin.url("/end"), json!({})).fails("service_unavailable");
}

#[test]
fn the_doctor_tells_whether_the_sandbox_is_on() {
    assert!(fetchgate().output(&["doctor"]).contains("ok    sandbox"));
    assert!(fetchgate().env("FETCHGATE_BROWSER_SANDBOX", "0").output(&["doctor"]).contains("warn  sandbox"));
}
