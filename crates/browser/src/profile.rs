//! The private folder of one Chromium, and the user that it runs as.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;
use std::process::Stdio;

use contract::Failure;
use egress::Egress;
use rustix::process::geteuid;
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::failures;

const PREFIX: &str = "fetchgate-browser-";
/// Chromium's sandbox does not run as root, so root lends it this user and group.
const NOBODY: u32 = 65534;
/// Chromium sees no other variable, and so none of our keys or proxies.
const INHERITED: [&str; 7] =
    ["PATH", "LANG", "TZ", "LD_LIBRARY_PATH", "FONTCONFIG_PATH", "FONTCONFIG_FILE", "CHROME_DEVEL_SANDBOX"];

/// Removed when dropped. Its lock tells other servers that it is in use.
pub struct Profile {
    folder: TempDir,
    _lock: File,
}

impl Profile {
    pub fn create() -> io::Result<Profile> {
        let private = fs::Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix(PREFIX).permissions(private).tempdir()?;
        let lock = File::open(folder.path())?;
        lock.lock()?;
        if geteuid().is_root() {
            fchown(&lock, Some(NOBODY), Some(NOBODY))?;
        }
        Ok(Profile { folder, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// A command that is at home in this folder, and is never root.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env_clear().envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.env("HOME", self.path()).env("TMPDIR", self.path()).current_dir(self.path());
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).kill_on_drop(true);
        if geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    /// Puts the operator's roots into the NSS database that Chromium reads.
    ///
    /// Chromium's flag for trusting a key would also excuse wrong names and expired certificates.
    pub async fn trust(&self, egress: &Egress) -> Result<(), Failure> {
        const REMEDY: &str = "The operator can install certutil (on Debian: libnss3-tools).";
        for (index, root) in egress.roots().extra().iter().enumerate() {
            self.add_root(index, &root.to_der().map_err(|_| Failure::internal())?).await.map_err(
                |error| {
                    failures::disabled(
                        format!("certutil could not give FETCHGATE_CA_FILE to the browser: {error}."),
                        REMEDY,
                    )
                },
            )?;
        }
        Ok(())
    }

    async fn add_root(&self, index: usize, der: &[u8]) -> io::Result<()> {
        // Trusted as an authority (C), or as a server's own certificate (P).
        const ADD: &str = r#"mkdir -p .pki/nssdb && certutil -A -d sql:.pki/nssdb -t CP,, -n "root $0""#;
        let mut certutil =
            self.command("/bin/sh").args(["-c", ADD, &index.to_string()]).stdin(Stdio::piped()).spawn()?;
        if let Some(mut input) = certutil.stdin.take() {
            // If it has already failed, its own words say more than a broken pipe.
            input.write_all(der).await.ok();
        }
        let output = certutil.wait_with_output().await?;
        match output.status.success() {
            true => Ok(()),
            false => Err(io::Error::other(String::from_utf8_lossy(output.stderr.trim_ascii()))),
        }
    }
}

/// Removes the profiles of servers that were killed before they could do so.
pub fn sweep() {
    let owner = if geteuid().is_root() { NOBODY } else { geteuid().as_raw() };
    let entries = fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX)) {
        let path = entry.path();
        let is_ours = entry.metadata().is_ok_and(|about| about.is_dir() && about.uid() == owner);
        // An empty one may be a moment old, and not locked yet.
        let was_used = || fs::read_dir(&path).is_ok_and(|mut inside| inside.next().is_some());
        if is_ours && was_used() && File::open(&path).is_ok_and(|folder| folder.try_lock().is_ok()) {
            fs::remove_dir_all(&path).ok();
        }
    }
}
