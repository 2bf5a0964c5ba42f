//! What a process that a test started is using, from `/proc` and `/metrics`.

use std::fs;

use testkit::Server;

/// What each open descriptor leads to.
pub fn descriptors(pid: u32) -> Vec<String> {
    let entries = fs::read_dir(format!("/proc/{pid}/fd")).unwrap().flatten();
    entries.filter_map(|entry| Some(fs::read_link(entry.path()).ok()?.display().to_string())).collect()
}

/// A size in the process's status, such as `VmHWM`, its peak.
pub fn megabytes(pid: u32, name: &str) -> u64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let line = status.lines().find(|line| line.starts_with(name)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap() / 1024
}

/// The id and command line of each child. One that has ended and was not reaped has an empty line.
pub fn children(parent: u32) -> Vec<(u32, String)> {
    let child = |entry: fs::DirEntry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        let stat = fs::read_to_string(entry.path().join("stat")).ok()?;
        stat.rsplit_once(") ")?.1.split(' ').nth(1).filter(|id| id.parse() == Ok(parent))?;
        Some((id, fs::read_to_string(entry.path().join("cmdline")).ok()?))
    };
    fs::read_dir("/proc").unwrap().flatten().filter_map(child).collect()
}

pub fn is_browser(command: &str) -> bool {
    command.contains("--remote-debugging-pipe")
}

pub fn gauge(server: &Server, name: &str) -> u64 {
    let metrics = server.get("/metrics", &server.key).text;
    let value = metrics.lines().find_map(|line| line.strip_prefix(&format!("fetchgate_{name} ")));
    value.unwrap_or_else(|| panic!("no {name} in {metrics}")).parse().unwrap()
}
