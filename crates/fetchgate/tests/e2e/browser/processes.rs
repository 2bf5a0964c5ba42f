//! What `/proc` tells about the Chromium that a binary under test has started.

use std::fs;
use std::os::unix::fs::MetadataExt;

use rustix::process::{Pid, Signal, kill_process};

#[derive(Clone, Debug)]
pub struct Process {
    pub id: i32,
    parent: i32,
    pub user: u32,
    pub command: String,
}

impl Process {
    /// `None` once it has ended, reaped or not.
    fn read(id: i32) -> Option<Process> {
        let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
        let mut fields = stat.rsplit_once(") ")?.1.split(' ');
        fields.next().filter(|state| *state != "Z")?;
        let command = fs::read_to_string(format!("/proc/{id}/cmdline")).ok()?.replace('\0', " ");
        let user = fs::metadata(format!("/proc/{id}")).ok()?.uid();
        Some(Process { id, parent: fields.next()?.parse().ok()?, user, command })
    }

    pub fn is_alive(&self) -> bool {
        Process::read(self.id).is_some()
    }

    pub fn is_renderer(&self) -> bool {
        self.command.contains("--type=renderer")
    }

    pub fn has_seccomp_filter(&self) -> bool {
        fs::read_to_string(format!("/proc/{}/status", self.id))
            .is_ok_and(|status| status.contains("Seccomp:\t2"))
    }

    pub fn kill(&self) {
        kill_process(Pid::from_raw(self.id).unwrap(), Signal::KILL).ok();
    }
}

pub fn descendants(ancestor: u32) -> Vec<Process> {
    let ids =
        fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let all = Vec::from_iter(ids.filter_map(Process::read));
    let (mut found, mut parents) = (Vec::new(), vec![ancestor as i32]);
    while let Some(parent) = parents.pop() {
        for child in all.iter().filter(|process| process.parent == parent) {
            parents.push(child.id);
            found.push(child.clone());
        }
    }
    found
}
