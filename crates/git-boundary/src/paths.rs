//! Patterns of the files that an agent leaves alone.

use std::sync::{Arc, LazyLock};

use globset::{Glob, GlobBuilder, GlobSet};
use serde::{Deserialize, Serialize};

const MAX_PATTERNS: usize = 100;
const MAX_PATTERN_BYTES: usize = 256;
const WORKFLOWS: &str = ".github/workflows/";

/// Compiled once: reading any policy starts from the default, and most policies keep it.
static DEFAULT: LazyLock<ProtectedPaths> = LazyLock::new(|| {
    ProtectedPaths::compile(vec![format!("{WORKFLOWS}**")]).expect("the default pattern is a glob")
});

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub(crate) struct ProtectedPaths {
    patterns: Vec<String>,
    globs: Arc<GlobSet>,
}

impl ProtectedPaths {
    fn compile(patterns: Vec<String>) -> Result<Self, String> {
        if patterns.len() > MAX_PATTERNS {
            return Err(format!("use at most {MAX_PATTERNS} patterns"));
        }
        let pairs: Vec<_> = patterns.iter().map(|each| globs(each)).collect::<Result<_, _>>()?;
        let globs = GlobSet::new(pairs.as_flattened()).map_err(|error| error.to_string())?;
        Ok(Self { patterns, globs: Arc::new(globs) })
    }

    pub(crate) fn covers(&self, path: &str) -> bool {
        self.globs.is_match(normalized(path))
    }
}

pub(crate) fn is_workflow(path: &str) -> bool {
    normalized(path).starts_with(WORKFLOWS)
}

/// The one spelling of the file that a server would take `path` for.
fn normalized(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    // A glob's wildcards do not match a line break, and a name may hold one.
    parts.join("/").to_lowercase().replace('\n', " ")
}

/// As in `.gitignore`: a pattern without a slash holds at any depth, and one that matches a
/// folder covers all that is in it.
fn globs(pattern: &str) -> Result<[Glob; 2], String> {
    let trimmed = pattern.trim_end_matches('/').to_lowercase();
    if trimmed.is_empty() || trimmed.starts_with('!') || pattern.len() > MAX_PATTERN_BYTES {
        return Err(format!("a pattern has 1 to {MAX_PATTERN_BYTES} bytes and no leading `!`"));
    }
    let depth = if trimmed.contains('/') { "" } else { "**/" };
    let rooted = trimmed.trim_start_matches("./").trim_start_matches('/');
    let glob = |inside| {
        let built =
            GlobBuilder::new(&format!("{depth}{rooted}{inside}")).literal_separator(true).build();
        built.map_err(|error| format!("{pattern:?} is not a glob: {}", error.kind()))
    };
    Ok([glob("")?, glob("/**")?])
}

impl TryFrom<Vec<String>> for ProtectedPaths {
    type Error = String;

    fn try_from(patterns: Vec<String>) -> Result<Self, String> {
        if patterns == DEFAULT.patterns { Ok(Self::default()) } else { Self::compile(patterns) }
    }
}

impl From<ProtectedPaths> for Vec<String> {
    fn from(paths: ProtectedPaths) -> Self {
        paths.patterns
    }
}

impl Default for ProtectedPaths {
    fn default() -> Self {
        DEFAULT.clone()
    }
}

impl PartialEq for ProtectedPaths {
    fn eq(&self, other: &Self) -> bool {
        self.patterns == other.patterns
    }
}

impl Eq for ProtectedPaths {}
