//! A program under measurement: its CPU time and memory, with those of all its descendants.

use std::fs;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::process::{Child, Command};

/// The unit of the times in `/proc/PID/stat`.
const TICK: Duration = Duration::from_millis(10);

/// Dropping it ends the program and its descendants.
pub struct Process {
    pub child: Child,
    pid: u32,
}

impl Process {
    pub fn start(command: &mut Command) -> Result<Process> {
        let child = command.spawn().with_context(|| format!("cannot start {}", name(command)))?;
        Ok(Process { pid: child.id().context("it ended at once")?, child })
    }

    /// User and system time of every thread, ended ones included.
    pub fn cpu(&self) -> Duration {
        family(self.pid).into_iter().map(|pid| own_cpu(pid) + reaped_cpu(pid).unwrap_or_default()).sum()
    }

    /// Resident bytes of the program itself.
    pub fn resident(&self) -> f64 {
        bytes(self.pid, "status", "VmRSS:")
    }

    /// The most that `resident` has been.
    pub fn peak(&self) -> f64 {
        bytes(self.pid, "status", "VmHWM:")
    }

    /// Resident bytes of the whole tree, each shared page counted once.
    pub fn tree_memory(&self) -> f64 {
        family(self.pid).into_iter().map(|pid| bytes(pid, "smaps_rollup", "Pss:")).sum()
    }
}

impl Drop for Process {
    #[expect(unsafe_code, reason = "the standard library signals only direct children")]
    fn drop(&mut self) {
        for pid in family(self.pid) {
            // SAFETY: it takes no pointers.
            unsafe { libc::kill(pid as libc::pid_t, libc::SIGKILL) };
        }
    }
}

/// Runs a command to its end, and gives its standard output.
pub async fn output(command: &mut Command) -> Result<String> {
    let ended = command.stdin(Stdio::null()).output().await;
    let ended = ended.with_context(|| format!("cannot start {}", name(command)))?;
    ensure!(ended.status.success(), "{}: {}", name(command), String::from_utf8_lossy(&ended.stderr));
    Ok(String::from_utf8(ended.stdout)?)
}

/// The CPU time of the commands that have ended.
#[expect(unsafe_code, reason = "/proc gives this only in hundredths of a second")]
pub fn commands_cpu() -> Duration {
    // SAFETY: all zeroes is a valid `rusage`, and the call writes only to it.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let duration = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    duration(usage.ru_utime) + duration(usage.ru_stime)
}

#[expect(unsafe_code, reason = "/proc gives this only in hundredths of a second")]
fn own_cpu(pid: u32) -> Duration {
    let (mut clock, mut time) = (0, libc::timespec { tv_sec: 0, tv_nsec: 0 });
    // SAFETY: both calls write only to the locals that they are given.
    unsafe {
        if libc::clock_getcpuclockid(pid as libc::pid_t, &mut clock) == 0 {
            libc::clock_gettime(clock, &mut time);
        }
    }
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

fn reaped_cpu(pid: u32) -> Option<Duration> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let user_and_system = stat.rsplit_once(") ")?.1.split(' ').skip(13).take(2);
    Some(TICK * user_and_system.map(|ticks| ticks.parse::<u32>().ok()).sum::<Option<u32>>()?)
}

fn family(pid: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let children: String =
        threads.flat_map(|task| fs::read_to_string(task.path().join("children"))).collect();
    children.split_whitespace().flat_map(str::parse).flat_map(family).chain([pid]).collect()
}

/// Zero for a process that has just ended.
fn bytes(pid: u32, file: &str, label: &str) -> f64 {
    let text = fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap_or_default();
    let kilobytes =
        text.lines().find_map(|line| line.strip_prefix(label)?.trim_end_matches("kB").trim().parse().ok());
    kilobytes.unwrap_or(0.0) * 1024.0
}

fn name(command: &Command) -> String {
    command.as_std().get_program().display().to_string()
}
