//! One private file a payload: the owner's hash, the header's length, the header, the body.
//! Its modification time is its age. Nobody knows an id before its file is whole.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bytes::{Buf, Bytes};
use uuid::Uuid;

use super::{Filed, MIN_SIZE, Payload};
use crate::store::{create_private_folder, private_file};
use crate::{Error, clock};

const EXTENSION: &str = "payload";

fn path_of(folder: &Path, id: Uuid) -> PathBuf {
    folder.join(format!("{id}.{EXTENSION}"))
}

fn time(millis: i64) -> SystemTime {
    clock::timestamp(millis).into()
}

/// A missing file or folder is no fault: another process may have swept it away.
fn if_there<T>(result: io::Result<T>, path: &Path) -> Result<Option<T>, Error> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some).map_err(Error::file(path)),
    }
}

pub(super) fn put(folder: &Path, filed: &Filed) -> Result<(), Error> {
    create_private_folder(folder)?;
    let (path, Payload { header, body }) = (path_of(folder, filed.id), &filed.payload);
    let write = || {
        let mut file = private_file().create_new(true).open(&path)?;
        file.write_all(&[&filed.owner[..], &(header.len() as u64).to_be_bytes(), header].concat())?;
        file.write_all(body)?;
        file.set_modified(time(filed.created_at))
    };
    write().inspect_err(|_| drop(fs::remove_file(&path))).map_err(Error::file(&path))
}

pub(super) fn get(
    folder: &Path,
    id: Uuid,
    owner: [u8; 32],
    expired_at: i64,
) -> Result<Option<Payload>, Error> {
    let path = path_of(folder, id);
    let read = || -> io::Result<_> {
        let (mut file, mut filed_for, mut rest) = (File::open(&path)?, [0; 32], Vec::new());
        file.read_exact(&mut filed_for)?;
        if filed_for != owner || file.metadata()?.modified()? <= time(expired_at) {
            return Ok(None);
        }
        file.read_to_end(&mut rest)?;
        let mut body = Bytes::from(rest);
        let length = body.try_get_u64().ok().filter(|&length| length <= body.len() as u64);
        let header = body.split_to(length.ok_or(ErrorKind::UnexpectedEof)? as usize);
        Ok(Some(Payload { header, body }))
    };
    match read() {
        // A power cut can leave a file short. Waiting would not mend it, so it counts as gone.
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(None),
        result => Ok(if_there(result, &path)?.flatten()),
    }
}

pub(super) fn sweep(folder: &Path, expired_at: i64, keep: u64) -> Result<(), Error> {
    let Some(entries) = if_there(fs::read_dir(folder), folder)? else { return Ok(()) };
    let mut files: Vec<_> = entries
        .filter_map(|entry| {
            let path = entry.ok()?.path();
            // The folder may be one that holds other things too.
            Uuid::try_parse(path.file_name()?.to_str()?.strip_suffix(EXTENSION)?.strip_suffix('.')?).ok()?;
            let metadata = path.symlink_metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len().max(MIN_SIZE), path))
        })
        .collect();
    files.sort_unstable_by_key(|(created_at, ..)| Reverse(*created_at));
    let mut total = 0;
    for (created_at, size, path) in files {
        total += size;
        if total > keep || created_at <= time(expired_at) {
            if_there(fs::remove_file(&path), &path)?;
        }
    }
    Ok(())
}
