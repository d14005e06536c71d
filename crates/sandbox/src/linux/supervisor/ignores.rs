//! What git ignores. The walker's own support would read a `.gitignore` whatever it is, and a
//! checkout can make that a link to an endless device.

use std::{
    collections::HashMap,
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustix::fs::OFlags;

use super::files::open_regular;

const MAX_RULES_BYTES: u64 = 1 << 20;

/// The rules of each folder, read once.
#[derive(Default)]
pub(super) struct Ignores(HashMap<PathBuf, Rules>);

struct Rules {
    patterns: Gitignore,
    is_repository: bool,
}

impl Ignores {
    /// `path` is absolute. The nearest rule decides, and only inside a repository.
    pub(super) fn cover(&mut self, path: &Path, is_folder: bool) -> bool {
        let mut verdict = None;
        for folder in path.ancestors().skip(1) {
            let rules = self.0.entry(folder.to_owned()).or_insert_with(|| Rules::of(folder));
            let found = rules.patterns.matched(path, is_folder);
            verdict = verdict.or((!found.is_none()).then(|| found.is_ignore()));
            if rules.is_repository {
                return verdict == Some(true);
            }
        }
        false
    }
}

impl Rules {
    fn of(folder: &Path) -> Self {
        let mut builder = GitignoreBuilder::new(folder);
        for name in [".git/info/exclude", ".gitignore"] {
            let Ok(file) = open_regular(&folder.join(name), OFlags::RDONLY) else { continue };
            for line in BufReader::new(file.take(MAX_RULES_BYTES)).lines().map_while(Result::ok) {
                // Git passes over a pattern that it cannot read, too.
                let _ = builder.add_line(None, line.trim_start_matches('\u{feff}'));
            }
        }
        let patterns = builder.build().unwrap_or_else(|_| Gitignore::empty());
        Self { patterns, is_repository: folder.join(".git").exists() }
    }
}
