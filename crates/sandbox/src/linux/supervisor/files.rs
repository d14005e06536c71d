//! Opening and reading files. The mounts confine every path, so none is checked before it is opened.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write},
    os::unix::net::UnixStream,
    path::Path,
    time::{Duration, Instant},
};

use novo_workspaces::ReadQuery;
use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};

use crate::platform::wire::{self, CHUNK_BYTES, Channel, Extent};

const MAX_SCAN_TIME: Duration = Duration::from_secs(20);
/// A longer line is taken in several pieces.
const MAX_PIECE_BYTES: u64 = 1 << 20;

/// Bounds work whose size a file or a tree decides.
pub(super) struct Deadline(Instant);

impl Deadline {
    pub(super) fn start() -> Self {
        Self(Instant::now() + MAX_SCAN_TIME)
    }

    pub(super) fn check(&self) -> io::Result<()> {
        if Instant::now() > self.0 {
            return Err(io::Error::other("there is too much to look through. Narrow the request"));
        }
        Ok(())
    }
}

/// Opens without waiting, as a pipe would make it, and then looks at what it really opened.
/// The links under `/proc` are refused, since they lead to the supervisor's own descriptors.
pub(super) fn open_regular(path: &Path, access: OFlags) -> io::Result<File> {
    let flags = access | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = File::from(openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_MAGICLINKS)?);
    match file.metadata()?.file_type() {
        kind if kind.is_file() => Ok(file),
        kind if kind.is_dir() => Err(io::Error::other("it is a folder. Use list_files")),
        _ => Err(io::Error::other("it is not a regular file")),
    }
}

/// Replaces `piece` with the next line or part of one, and says whether there was any.
pub(super) fn next_piece(reader: &mut impl BufRead, piece: &mut Vec<u8>) -> io::Result<bool> {
    piece.clear();
    Ok(reader.take(MAX_PIECE_BYTES).read_until(b'\n', piece)? > 0)
}

pub(super) fn read(mut socket: &UnixStream, query: &ReadQuery) -> io::Result<Extent> {
    let file = open_regular(query.path.as_ref(), OFlags::RDONLY)?;
    let size = file.metadata()?.len();
    let mut reader = BufReader::with_capacity(CHUNK_BYTES, file);
    reader.seek(SeekFrom::Start(query.offset.min(size)))?;
    let (deadline, mut piece, mut skipped) = (Deadline::start(), Vec::new(), 0);
    while skipped < query.skip_lines && next_piece(&mut reader, &mut piece)? {
        deadline.check()?;
        skipped += u64::from(piece.ends_with(b"\n"));
    }
    let offset = reader.stream_position()?;
    let mut wanted = reader.take(query.max_bytes as u64);
    while let chunk @ [_, ..] = wanted.fill_buf()? {
        let length = chunk.len();
        socket.write_all(&wire::frame(Channel::Stdout, chunk))?;
        wanted.consume(length);
    }
    // The kernel's own files report a size of zero.
    Ok(Extent { offset, size: size.max(wanted.into_inner().stream_position()?) })
}
