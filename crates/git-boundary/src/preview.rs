//! What an approver is shown of a push. All of it comes from the gateway's own copy of the objects.

use std::collections::{HashMap, HashSet};

use novo_replies::{Cut, Redactor};
use serde::Serialize;

use crate::{
    ChangeKind, ChangedFile, Commit, CommitSha, Outgoing, PatchLog, PushReport, ShownDiff,
};

const MAX_COMMITS: usize = 100;
const MAX_FILES: usize = 500;
const COMMIT_START: &str = "commit ";
const FILE_START: &str = "diff --git ";
/// What git puts before each line of a message, and of a patch.
const MESSAGE_MARGIN: usize = 4;
const PATCH_MARGIN: usize = 1;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PushPreview {
    sha: CommitSha,
    previous_sha: Option<CommitSha>,
    rewrite: bool,
    commit_count: usize,
    commits: Vec<Commit>,
    /// Those that someone else added to the branch.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    dropped_commits: Vec<Commit>,
    file_count: usize,
    files: Vec<ShownFile>,
    #[serde(flatten)]
    diff: ShownDiff,
    /// Whether the commits add a projected secret, shown or not.
    publishes_secret: bool,
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
struct ShownFile {
    path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    previous_path: Option<String>,
    status: ShownChange,
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum ShownChange {
    Renamed,
    #[serde(untagged)]
    Other(ChangeKind),
}

impl PushPreview {
    pub(crate) fn new(report: &PushReport, log: &PatchLog, redactor: &Redactor) -> Self {
        let Outgoing { commits, files, .. } = &report.outgoing;
        let mut shown_commits = commits[..commits.len().min(MAX_COMMITS)].to_vec();
        for Commit { author, subject, .. } in &mut shown_commits {
            for line in [author, subject] {
                redactor.hide_in(line, cut_if(line.chars().count() == Commit::MAX_LINE_CHARS));
            }
        }
        let mut shown_files = with_renames(files, &log.text);
        let file_count = shown_files.len();
        shown_files.truncate(MAX_FILES);
        for ShownFile { path, previous_path, .. } in &mut shown_files {
            for path in previous_path.iter_mut().chain([path]) {
                redactor.hide_in(path, Cut::NONE);
            }
        }
        Self {
            sha: report.update.new.clone(),
            previous_sha: report.update.old.clone(),
            rewrite: report.is_rewrite,
            commit_count: commits.len(),
            commits: shown_commits,
            dropped_commits: report.foreign.dropped.clone(),
            file_count,
            files: shown_files,
            diff: diff_of(log, redactor),
            publishes_secret: parts(&log.text).any(|part| adds_secret(part, redactor)),
        }
    }
}

/// The checks need both paths of a rename as changes of their own. An approver is shown one.
fn with_renames(files: &[ChangedFile], log: &str) -> Vec<ShownFile> {
    let mut origins = HashMap::<&str, &str>::new();
    for part in parts(log) {
        let side = |name: &str| part.lines().find_map(|line| line.strip_prefix(name));
        if let Some((from, to)) = side("rename from ").zip(side("rename to ")) {
            let origin = origins.remove(from).unwrap_or(from);
            origins.insert(to, origin);
        }
    }
    let kinds: HashMap<_, _> = files.iter().map(|file| (&*file.path, file.status)).collect();
    origins.retain(|to, from| {
        (kinds.get(*from), kinds.get(*to)) == (Some(&ChangeKind::Removed), Some(&ChangeKind::Added))
    });
    let moved: HashSet<_> = origins.values().copied().collect();
    let show = |ChangedFile { path, status }: &ChangedFile| {
        let previous_path = origins.get(path.as_str()).map(|&from| from.to_owned());
        let status = if previous_path.is_some() {
            ShownChange::Renamed
        } else {
            ShownChange::Other(*status)
        };
        ShownFile { path: path.clone(), previous_path, status }
    };
    files.iter().filter(|file| !moved.contains(file.path.as_str())).map(show).collect()
}

fn cut_if(end: bool) -> Cut {
    Cut { start: false, end }
}

fn diff_of(log: &PatchLog, redactor: &Redactor) -> ShownDiff {
    let mut diff = ShownDiff::default();
    if !log.is_whole {
        diff.omit("The end of the push", "too large to read, so see the list of files");
    }
    for commit in &log.with_more_headers {
        diff.omit(commit, "its further headers, such as a signature");
    }
    for part in parts(&log.text) {
        let (name, margin) = match path_of(part) {
            Some(path) => (redactor.text(path, Cut::NONE), PATCH_MARGIN),
            None => (part.lines().next().unwrap_or_default().to_owned(), MESSAGE_MARGIN),
        };
        if part.lines().any(|line| line.starts_with("Binary files ")) {
            diff.omit(&name, "binary, or too large to compare");
        }
        diff.add_through(&name, part, |kept| {
            redact_lines(
                redactor,
                &without_hunk_titles(kept),
                margin,
                cut_if(kept.len() < part.len()),
            )
        });
    }
    diff
}

/// Each commit's heading and each file's patch. Content has a margin, so it cannot start one.
fn parts(mut log: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let mut lines = log.split_inclusive('\n');
        let first = lines.next()?;
        let rest = lines
            .take_while(|line| !line.starts_with(COMMIT_START) && !line.starts_with(FILE_START));
        let part;
        (part, log) = log.split_at(first.len() + rest.map(str::len).sum::<usize>());
        Some(part)
    })
}

/// None for a commit's heading.
fn path_of(part: &str) -> Option<&str> {
    let both_sides = part.lines().next()?.strip_prefix(FILE_START)?;
    let renamed = part.lines().find_map(|line| line.strip_prefix("rename to "));
    // Without a rename the two sides are equally long, whatever spaces they hold.
    let second_side = both_sides.get(both_sides.len() / 2 + 1..).unwrap_or(both_sides);
    let second_side = second_side.trim_matches('"');
    Some(renamed.or(second_side.strip_prefix("b/")).unwrap_or(second_side))
}

/// Git titles a hunk with the start of an earlier line, which it may cut through a secret.
fn without_hunk_titles(patch: &str) -> String {
    let pieces = patch.split_inclusive('\n').flat_map(|line| match line.split_once(" @@ ") {
        Some((range, _)) if line.starts_with("@@") => [range, " @@\n"],
        _ => [line, ""],
    });
    pieces.collect()
}

/// A secret that spans lines is whole only without their margins.
fn redact_lines(redactor: &Redactor, text: &str, margin: usize, cut: Cut) -> String {
    let (margins, contents): (Vec<_>, Vec<_>) =
        text.split('\n').map(|line| line.split_at(line.floor_char_boundary(margin))).unzip();
    let contents = redactor.text(contents.join("\n"), cut);
    let lines = margins.into_iter().zip(contents.split('\n'));
    lines.map(|(margin, content)| [margin, content].concat()).collect::<Vec<_>>().join("\n")
}

/// All of a commit's heading is new, and of a patch the added lines and the file's name.
fn adds_secret(part: &str, redactor: &Redactor) -> bool {
    let lines = part.split_inclusive('\n');
    let added: String = match path_of(part) {
        Some(path) => lines.filter_map(|line| line.strip_prefix('+')).chain([path]).collect(),
        None => lines.map(|line| line.strip_prefix("    ").unwrap_or(line)).collect(),
    };
    redactor.text(added.as_str(), Cut::NONE) != added
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn shown(secret: &str, text: &str, is_whole: bool) -> Value {
        let redactor = Redactor::new([&secret.into()]);
        let log = PatchLog { text: text.into(), is_whole, with_more_headers: Vec::new() };
        json!(diff_of(&log, &redactor))
    }

    #[test]
    fn a_secret_is_published_by_adding_it_and_not_by_removing_it() {
        let redactor = Redactor::new([&"canary-value".into()]);
        let adds =
            |line| adds_secret(&format!("diff --git a/k b/k\n{line}canary-value\n"), &redactor);
        assert_eq!(["+", "-", " "].map(adds), [true, false, false]);
    }

    #[test]
    fn a_secret_is_hidden_across_lines_and_in_a_hunks_title() {
        let log = "commit a\n\n    SHORT\n    LINES\n\ndiff --git a/k b/k\n\
                   @@ -9 +9,2 @@ key = SHORTLI\n+SHORT\n+LINES\n";
        let diff = "commit a\n\n    [reda\n    cted]\n\ndiff --git a/k b/k\n\
                    @@ -9 +9,2 @@\n+[reda\n+cted]\n";
        assert_eq!(shown("SHORT\nLINES", log, true)["diff"], diff);
    }

    #[test]
    fn content_that_imitates_a_heading_starts_no_part() {
        let log =
            "commit a\n    diff --git a/x b/x\ndiff --git a/y b/y\n+commit b\n+Binary files \n";
        assert_eq!(parts(log).count(), 2);
        assert_eq!(shown("", log, true)["notShown"], json!([]));
    }

    #[test]
    fn a_file_is_named_with_its_spaces_and_after_a_rename() {
        for (part, path) in [
            ("diff --git a/a b/c b/a b/c\n", "a b/c"),
            ("diff --git \"a/x\\ty\" \"b/x\\ty\"\n", "x\\ty"),
            ("diff --git a/é b/longer\nrename from é\nrename to longer\n", "longer"),
        ] {
            assert_eq!(path_of(part), Some(path));
        }
    }

    #[test]
    fn a_log_that_was_not_read_to_its_end_says_so() {
        assert_eq!(shown("", "commit a\n", false)["notShownCount"], 1);
    }
}
