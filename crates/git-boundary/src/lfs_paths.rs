//! Which paths a repository keeps in Git LFS, as its `.gitattributes` files say.

use std::collections::HashMap;

use globset::{Glob, GlobBuilder, GlobSet};

const FILE_NAME: &str = ".gitattributes";

/// For each attributes file, its patterns that set or unset a filter, and whether each sets LFS's.
#[derive(Default)]
pub struct LfsPaths(HashMap<String, (GlobSet, Vec<bool>)>);

/// None for a line that says nothing about filters. As in git, a malformed one is passed over.
fn rule(line: &str) -> Option<(Glob, bool)> {
    let line = line.trim_start_matches(['\u{feff}', ' ', '\t']);
    let (pattern, attributes) = match line.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"')?,
        None => line.split_once([' ', '\t']).filter(|_| !line.starts_with(['#', '!']))?,
    };
    let is_filter =
        |each: &&str| each.trim_start_matches(['-', '!']).split('=').next() == Some("filter");
    let is_lfs = attributes.split_whitespace().rfind(is_filter)? == "filter=lfs";
    // Git LFS writes a space as a class, and git gives braces no meaning.
    let pattern = pattern.replace("[[:space:]]", " ").replace('{', "[{]").replace('}', "[}]");
    let depth = if pattern.contains('/') { "" } else { "**/" };
    let pattern = format!("{depth}{}", pattern.trim_start_matches('/'));
    let glob = GlobBuilder::new(&pattern).literal_separator(true).backslash_escape(true).build();
    Some((glob.ok()?, is_lfs))
}

/// Where each folder above `path` ends in it, from the root down.
fn folder_ends(path: &str) -> impl Iterator<Item = usize> {
    std::iter::once(0).chain(path.match_indices('/').map(|(slash, _)| slash + 1))
}

impl LfsPaths {
    /// The attributes files that have a say on `path`, from the root down.
    pub fn files_for(path: &str) -> impl Iterator<Item = String> {
        folder_ends(path).map(|end| format!("{}{FILE_NAME}", &path[..end]))
    }

    pub fn add(&mut self, file: &str, content: &[u8]) {
        let (globs, verdicts): (Vec<_>, _) =
            String::from_utf8_lossy(content).lines().filter_map(rule).unzip();
        self.0.insert(file.to_owned(), (GlobSet::new(globs).unwrap_or_default(), verdicts));
    }

    /// The last line that matches decides, and a deeper file comes later.
    pub fn cover(&self, path: &str) -> bool {
        let verdicts = folder_ends(path).zip(Self::files_for(path)).filter_map(|(end, file)| {
            let (globs, verdicts) = self.0.get(&file)?;
            Some(verdicts[globs.matches(&path[end..]).pop()?])
        });
        verdicts.last().unwrap_or(false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn later_lines_and_deeper_files_decide() {
        let mut paths = LfsPaths::default();
        let root = "\u{feff}*.png filter=lfs -text\r\nicon.png !filter\n/big[[:space:]]data/** filter=lfs\n\
                    *.png diff\n# *.txt filter=lfs\n*.key filter=crypt\n";
        paths.add(".gitattributes", root.as_bytes());
        paths.add("docs/.gitattributes", b"*.png -filter\n/movie.mp4 filter=lfs\n");
        for (path, is_covered) in [
            ("a.png", true),
            ("art/deep/a.png", true),
            ("a.PNG", false),
            ("art/icon.png", false),
            ("big data/set/1.csv", true),
            ("docs/a.png", false),
            ("docs/movie.mp4", true),
            ("docs/old/movie.mp4", false),
            ("a.txt", false),
            ("a.key", false),
        ] {
            assert_eq!(paths.cover(path), is_covered, "{path}");
        }
    }
}
