//! Runs a test again in a network namespace that has only `lo`, where no address leads anywhere else.

use std::process::Command;

use testkit::succeed;

const INSIDE: &str = "FETCHGATE_TEST_NAMESPACE";

/// The test has mounts of its own, too.
pub fn in_namespace(test: impl FnOnce()) {
    if std::env::var_os(INSIDE).is_none() {
        let mut again = Command::new("unshare");
        if !rustix::process::geteuid().is_root() {
            again.args(["--map-current-user", "--keep-caps"]);
        }
        again.args(["--net", "--mount"]).arg(std::env::current_exe().unwrap()).env(INSIDE, "1");
        let printed = succeed(again.args(["--exact", std::thread::current().name().unwrap()]));
        return assert!(printed.contains(" 1 passed"), "{printed}");
    }
    assert_eq!(ip("-brief link show up") + &ip("route"), "", "this is no fresh namespace");
    ip("link set lo up");
    test();
}

pub fn ip(line: &str) -> String {
    let path = format!("{}:/usr/sbin", std::env::var("PATH").unwrap());
    succeed(Command::new("ip").env("PATH", path).args(line.split(' ')))
}
