//! Which lines of a pull request can take a comment: those that its diff shows.

use std::{num::NonZeroU64, ops::RangeInclusive};

use novo_tools::visible;
use serde_json::Map;

use super::{diffs::ChangedFile, pulls};
use crate::github::{
    paging::{MAX_LIMIT, MAX_PAGES, items},
    prelude::*,
};

const MAX_QUOTED_BYTES: usize = 200;
const MAX_NAMED_RANGES: usize = 20;

/// Where a comment is meant to go.
pub(super) struct Anchor {
    /// The comment's place in the input.
    pub(super) field: String,
    pub(super) path: String,
    pub(super) is_on_old_side: bool,
    /// Its last line, and its first if it spans several.
    pub(super) lines: Vec<usize>,
}

/// Refuses the first comment that is certainly outside the diff. It has no notes of its own.
pub(super) async fn check(
    github: Github,
    number: NonZeroU64,
    anchors: Vec<Anchor>,
) -> Result<Map<String, Value>, ToolError> {
    let list = pulls::route(&github, number).at("files").get();
    if !anchors.is_empty()
        && let Ok(pages) = github.all_pages(&list).await
        && let Ok(files) = items::<ChangedFile<'_>>(&pages)
    {
        anchors.iter().try_for_each(|anchor| anchor.check(&files))?;
    }
    Ok(Map::new())
}

impl Anchor {
    fn check(&self, files: &[ChangedFile<'_>]) -> Result<(), ToolError> {
        let path = visible(&self.path, MAX_QUOTED_BYTES);
        let refuse = |fault: String| Err(ToolError::invalid_input(&self.field, fault));
        let diff = match files.iter().find(|file| file.paths().any(|its| its == self.path)) {
            Some(file) => file.patch.as_deref(),
            // GitHub ends the list there without a sign.
            None if files.len() >= MAX_PAGES * MAX_LIMIT => None,
            None => return refuse(format!("the pull request does not change `{path}`")),
        };
        let Some(diff) = diff else { return Ok(()) };
        let shown = shown_lines(diff, self.is_on_old_side);
        let is_outside = |line: &&usize| !shown.iter().any(|range| range.contains(*line));
        let Some(line) = self.lines.iter().find(is_outside) else { return Ok(()) };
        let ranges = shown.iter().take(MAX_NAMED_RANGES);
        let ranges: Vec<_> = ranges.map(|it| format!("{}-{}", it.start(), it.end())).collect();
        let ranges = if ranges.is_empty() { "none".to_owned() } else { ranges.join(", ") };
        refuse(format!(
            "line {line} of `{path}` is outside the diff. Its lines on that side: {ranges}"
        ))
    }
}

/// Reads each hunk's header, such as `@@ -3,7 +3 @@`, in which a count of one is left out.
fn shown_lines(patch: &str, is_old_side: bool) -> Vec<RangeInclusive<usize>> {
    let range = |line: &str| {
        let mut sides = line.strip_prefix("@@ -")?.split([' ', '+']).filter(|it| !it.is_empty());
        let side = sides.nth(usize::from(!is_old_side))?;
        let (start, count) = side.split_once(',').unwrap_or((side, "1"));
        let (start, count): (usize, usize) = (start.parse().ok()?, count.parse().ok()?);
        Some(start..=start.checked_add(count.checked_sub(1)?)?)
    };
    patch.lines().filter_map(range).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_side_has_the_lines_of_its_hunks() {
        let patch = "@@ -0,0 +1,2 @@\n+a\n+@@ -7 +7 @@\n@@ -9,3 +11 @@ fn a() -> b + c\n";
        assert_eq!(shown_lines(patch, false), [1..=2, 11..=11]);
        assert_eq!(shown_lines(patch, true).as_slice(), std::slice::from_ref(&(9..=11)));
    }
}
