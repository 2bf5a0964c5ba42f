//! The child process that reads a PDF: the file on standard input, the answer on standard output.

use std::io::{self, Read, Write};
use std::process::ExitCode;

use gateway::shape::pdf;
use rustix::process::{Resource, Rlimit, getrlimit, nice, setrlimit};

pub fn run() -> anyhow::Result<ExitCode> {
    confine()?;
    answer()?;
    Ok(ExitCode::SUCCESS)
}

/// Bounds time and memory, yields to the server, ends with it, and gives up opening files and sockets.
fn confine() -> io::Result<()> {
    // Where memory runs out, the kernel should end this reader and not the server. Some systems have no such file.
    let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    let limits = [
        (Resource::Cpu, pdf::MAX_CPU_SECONDS),
        (Resource::Data, pdf::MAX_MEMORY_BYTES),
        (Resource::Core, 0),
        (Resource::Nofile, 3),
    ];
    for (resource, wanted) in limits {
        let limit = Some(getrlimit(resource).maximum.map_or(wanted, |allowed| allowed.min(wanted)));
        setrlimit(resource, Rlimit { current: limit, maximum: limit })?;
    }
    #[cfg(target_os = "linux")]
    rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
    nice(5)?;
    Ok(())
}

fn answer() -> io::Result<()> {
    let (mut file, mut output) = (Vec::new(), io::stdout().lock());
    // This fails if the server ended before `confine` could tie us to it.
    output.write_all(b" ").and_then(|()| output.flush())?;
    io::stdin().read_to_end(&mut file)?;
    output.write_all(&pdf::answer(&file))?;
    output.flush()
}
