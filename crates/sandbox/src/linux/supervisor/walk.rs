//! Listing and searching.

use std::{
    io::{self, BufReader, Read},
    path::Path,
};

use globset::GlobBuilder;
use ignore::{DirEntry, WalkBuilder};
use novo_workspaces::{Entry, EntryKind, Found, ListQuery, Match, SearchQuery};
use parking_lot::Mutex;
use regex::bytes::Regex;
use rustix::fs::OFlags;

use super::{
    files::{Deadline, next_piece, open_regular},
    ignores::Ignores,
};

const MAX_SHOWN_LINE_BYTES: usize = 400;
/// How much of a long line is shown before the match.
const LEAD_BYTES: usize = 100;
/// A smaller file is tested whole before its lines are, since most files hold no match.
const SMALL_FILE_BYTES: usize = 64 * 1024;
/// With one of these, a pattern can match a line and yet not the file that holds it.
const ANCHORS: [&str; 4] = ["^", "$", r"\A", r"\z"];
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Gathers one page of what a walk finds.
struct Pager<T> {
    skip: usize,
    limit: usize,
    found: Found<T>,
}

impl<T> Pager<T> {
    fn new(query: &ListQuery) -> Self {
        Self {
            skip: query.skip,
            limit: query.limit,
            found: Found { items: Vec::new(), has_more: false },
        }
    }

    /// Adds an item if it falls on this page, and says whether the page has room for more.
    fn offer(&mut self, item: impl FnOnce() -> T) -> bool {
        if self.skip > 0 {
            self.skip -= 1;
        } else if self.found.items.len() < self.limit {
            self.found.items.push(item());
        } else {
            self.found.has_more = true;
        }
        !self.found.has_more
    }
}

pub(super) fn list(query: &ListQuery) -> io::Result<Found<Entry>> {
    let mut pager = Pager::new(query);
    walk(query, &Deadline::start(), |found| {
        let kind = match found.file_type() {
            Some(kind) if kind.is_file() => EntryKind::File,
            Some(kind) if kind.is_dir() => EntryKind::Directory,
            Some(kind) if kind.is_symlink() => EntryKind::Symlink,
            _ => EntryKind::Other,
        };
        let size =
            || found.metadata().ok().filter(std::fs::Metadata::is_file).map(|file| file.len());
        Ok(pager.offer(|| Entry { path: shown(found.path()), kind, size: size() }))
    })?;
    Ok(pager.found)
}

pub(super) fn search(query: &SearchQuery) -> io::Result<Found<Match>> {
    let pattern = Regex::new(&query.pattern).map_err(|error| invalid("query", error))?;
    let (mut pager, deadline, mut piece) =
        (Pager::new(&query.files), Deadline::start(), Vec::new());
    let may_be_anchored = ANCHORS.iter().any(|anchor| query.pattern.contains(anchor));
    let mut head = Vec::with_capacity(SMALL_FILE_BYTES);
    walk(&query.files, &deadline, |found| {
        if found.path_is_symlink() && found.depth() > 0 {
            return Ok(true);
        }
        let Ok(file) = open_regular(found.path(), OFlags::RDONLY) else { return Ok(true) };
        head.clear();
        let read = (&file).take(SMALL_FILE_BYTES as u64).read_to_end(&mut head);
        let is_whole = read.is_ok_and(|bytes| bytes < SMALL_FILE_BYTES);
        if is_whole && !may_be_anchored && !pattern.is_match(&head) {
            return Ok(true);
        }
        let (mut reader, mut line) = (head.as_slice().chain(BufReader::new(file)), 1);
        // A NUL marks a file as binary, as it does for git.
        while next_piece(&mut reader, &mut piece).unwrap_or(false) && !piece.contains(&0) {
            deadline.check()?;
            let text = piece.strip_suffix(b"\n").unwrap_or(&piece);
            let text = text.strip_suffix(b"\r").unwrap_or(text);
            let text = text.strip_prefix(BYTE_ORDER_MARK).filter(|_| line == 1).unwrap_or(text);
            if let Some(hit) = pattern.find(text)
                && !pager.offer(|| excerpt(found.path(), line, text, hit.start()))
            {
                return Ok(false);
            }
            line += u64::from(piece.ends_with(b"\n"));
        }
        Ok(true)
    })?;
    Ok(pager.found)
}

fn excerpt(path: &Path, line: u64, whole: &[u8], hit: usize) -> Match {
    let truncated = whole.len() > MAX_SHOWN_LINE_BYTES;
    let start = if truncated { hit.saturating_sub(LEAD_BYTES) } else { 0 };
    let part = &whole[start..whole.len().min(start + MAX_SHOWN_LINE_BYTES)];
    Match { path: shown(path), line, text: String::from_utf8_lossy(part).into_owned(), truncated }
}

/// Visits entries for as long as `visit` says to go on. Those that cannot be read are left out.
fn walk(
    query: &ListQuery,
    deadline: &Deadline,
    mut visit: impl FnMut(&DirEntry) -> io::Result<bool>,
) -> io::Result<()> {
    // The walker would take a bare `-` for standard input.
    let root = Path::new(".").join(&query.path);
    let is_folder = root.metadata()?.is_dir();
    let glob =
        query.glob.as_deref().map(|glob| GlobBuilder::new(glob).literal_separator(true).build());
    let glob = glob
        .transpose()
        .map_err(|error| invalid("glob", error))?
        .map(|glob| glob.compile_matcher());
    let walker = WalkBuilder::new(&root)
        .standard_filters(false)
        .max_depth((!query.is_recursive).then_some(1))
        .sort_by_file_name(Ord::cmp)
        .filter_entry(is_wanted_by_git(&root)?)
        .build();
    for entry in walker.flatten().filter(|entry| entry.depth() > 0 || !is_folder) {
        deadline.check()?;
        let below_root = entry.path().strip_prefix(&root).unwrap_or(entry.path());
        let is_wanted = glob
            .as_ref()
            .is_none_or(|glob| glob.is_match(entry.file_name()) || glob.is_match(below_root));
        if is_wanted && !visit(&entry)? {
            break;
        }
    }
    Ok(())
}

fn is_wanted_by_git(root: &Path) -> io::Result<impl Fn(&DirEntry) -> bool + use<>> {
    let (root, absolute, ignores) =
        (root.to_owned(), root.canonicalize()?, Mutex::new(Ignores::default()));
    Ok(move |entry: &DirEntry| {
        let path = absolute.join(entry.path().strip_prefix(&root).unwrap_or(entry.path()));
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        entry.file_name() != ".git" && !ignores.lock().cover(&path, is_folder)
    })
}

fn shown(path: &Path) -> String {
    path.strip_prefix(".").unwrap_or(path).display().to_string()
}

fn invalid(field: &str, error: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("`{field}` is not valid: {error}"))
}
