//! The commits that a push would publish, and every file that any of them changes.

use std::collections::{BTreeMap, HashSet};

use novo_git_boundary::{ChangeKind, ChangedFile, Commit, GitError};

use crate::{host::Failure, objects::Objects};

const NO_FILE: &str = "000000";
const LINK: &str = "120000";
const SUBMODULE: &str = "160000";

pub(super) struct History {
    pub(super) commits: Vec<Commit>,
    pub(super) files: Vec<ChangedFile>,
    /// Each file's content that the commits bring in, by object id, with one of its paths.
    pub(super) new_files: BTreeMap<String, String>,
    /// The paths that they write symbolic links to.
    pub(super) links: HashSet<String>,
}

pub(super) async fn read(objects: &Objects, range: &str) -> Result<History, Failure> {
    // For a merge, this lists the files that differ from all of its parents.
    let listed = log(objects, range, &["--diff-merges=combined"]).await?;
    let (commits, mut changes) = parse(&listed).ok_or_else(unreadable)?;
    // A merge can also undo a change by taking the older side. Merging again shows that.
    let remerged = if commits.iter().any(|commit| commit.parents.len() == 2) {
        log(objects, range, &["--merges", "--diff-merges=remerge"]).await?
    } else {
        String::new()
    };
    let resolved = parse(&remerged).ok_or_else(unreadable)?.1;
    let paths: HashSet<_> = changes.iter().map(|change| change.path).collect();
    changes.extend(resolved.into_iter().filter(|change| !paths.contains(change.path)));
    let links = changes.iter().filter(|change| change.after.mode == LINK);
    let links = links.map(|change| change.path.to_owned()).collect();
    Ok(History { commits, files: net_changes(&changes), new_files: new_files(&changes), links })
}

/// The commits alone, without what they change.
pub(super) async fn commits(objects: &Objects, range: &str) -> Result<Vec<Commit>, Failure> {
    let listed = log(objects, range, &["--no-patch"]).await?;
    Ok(parse(&listed).ok_or_else(unreadable)?.0)
}

fn unreadable() -> GitError {
    GitError::BadPack("its history was unreadable".into())
}

async fn log(objects: &Objects, range: &str, options: &[&str]) -> Result<String, Failure> {
    const LOG: &[&str] = &[
        "log",
        "--stdin",
        "--topo-order",
        "--format=%x00%H %P%x00%an%x00%s",
        "--raw",
        "--root",
        "-z",
        "--no-abbrev",
        "--no-renames",
        "--ignore-submodules=none",
    ];
    objects.run(&[LOG, options].concat(), range).await
}

/// One file in one commit. A merge's "before" is its first parent's.
#[derive(Debug, PartialEq, Eq)]
struct Change<'a> {
    /// The commit's place in the log, where older ones come later.
    commit: usize,
    path: &'a str,
    before: Version<'a>,
    after: Version<'a>,
}

#[derive(Debug, PartialEq, Eq)]
struct Version<'a> {
    mode: &'a str,
    id: &'a str,
}

/// No name or subject can hold a NUL, so a field's place alone says what it is.
fn parse(log: &str) -> Option<(Vec<Commit>, Vec<Change<'_>>)> {
    let (mut commits, mut changes) = (Vec::new(), Vec::new());
    let mut fields = log.split('\0');
    while let Some(field) = fields.next() {
        let field = field.trim_start_matches('\n');
        if field.starts_with(':') {
            // A colon for each parent; then modes and ids, the result's after the parents'.
            let words: Vec<_> = field.trim_start_matches(':').split(' ').collect();
            let sides = words.len() / 2;
            let version = |side: usize| {
                Some(Version {
                    mode: words.get(side).copied()?,
                    id: words.get(sides + side).copied()?,
                })
            };
            let (before, after) = (version(0)?, version(sides.checked_sub(1)?)?);
            changes.push(Change { commit: commits.len(), path: fields.next()?, before, after });
        } else if !field.is_empty() {
            let mut ids = field.split_whitespace().map(|id| id.parse().ok());
            let mut line = || Some(fields.next()?.chars().take(Commit::MAX_LINE_CHARS).collect());
            let (sha, parents) = (ids.next()??, ids.collect::<Option<_>>()?);
            commits.push(Commit { sha, author: line()?, subject: line()?, parents });
        }
    }
    Some((commits, changes))
}

/// `changes` run from newest to oldest.
fn net_changes(changes: &[Change<'_>]) -> Vec<ChangedFile> {
    let mut presence = BTreeMap::new();
    for Change { path, before, after, .. } in changes {
        let (was_there, _) = presence.entry(*path).or_insert((false, after.mode != NO_FILE));
        *was_there = before.mode != NO_FILE;
    }
    let describe = |(path, presence): (&str, _)| {
        let status = match presence {
            (false, true) => ChangeKind::Added,
            (true, true) => ChangeKind::Modified,
            (true, false) => ChangeKind::Removed,
            (false, false) => ChangeKind::AddedThenRemoved,
        };
        ChangedFile { path: path.to_owned(), status }
    };
    presence.into_iter().map(describe).collect()
}

/// Content that its oldest commit also replaces or removes, as in a rename, was there before.
fn new_files(changes: &[Change<'_>]) -> BTreeMap<String, String> {
    let mut oldest_use = BTreeMap::new();
    for Change { commit, before, .. } in changes {
        oldest_use.insert(before.id, *commit);
    }
    let is_new = |Change { commit, after, .. }: &&Change<'_>| {
        !matches!(after.mode, NO_FILE | SUBMODULE)
            && oldest_use.get(after.id).is_none_or(|replaced_in| replaced_in < commit)
    };
    let new = changes.iter().filter(is_new);
    new.map(|change| (change.after.id.to_owned(), change.path.to_owned())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commit(digit: &str, subject: &str, changes: &[&str]) -> String {
        format!(
            "\0{} {}\0author\0{subject}\0\n{}",
            digit.repeat(40),
            "f".repeat(40),
            changes.concat()
        )
    }

    #[test]
    fn a_subject_or_path_that_imitates_a_record_stays_what_it_is() {
        let fake = ":100644 100644 a b M";
        let log = commit("a", fake, &[":000000 100644 0 b A\0", fake, "\0"]);
        let (commits, changes) = parse(&log).unwrap();
        assert_eq!((commits.len(), &*commits[0].subject), (1, fake));
        assert_eq!(
            net_changes(&changes),
            [ChangedFile { path: fake.into(), status: ChangeKind::Added }]
        );
    }

    #[test]
    fn a_file_that_came_and_went_is_listed_and_its_content_is_new() {
        let log = commit("b", "", &[":100644 000000 key 0 D\0id_rsa\0"])
            + &commit("a", "", &[":000000 100644 0 key A\0id_rsa\0"]);
        let changes = parse(&log).unwrap().1;
        assert_eq!(net_changes(&changes)[0].status, ChangeKind::AddedThenRemoved);
        assert_eq!(new_files(&changes).into_keys().collect::<Vec<_>>(), ["key"]);
    }

    #[test]
    fn renamed_content_and_submodules_are_not_new_files() {
        let changes = [
            ":000000 100644 0 logo A\0new.png\0",
            ":100644 000000 logo 0 D\0old.png\0",
            ":160000 160000 one two M\0vendor\0",
            "::100644 100644 100644 ours theirs both MM\0merged.rs\0",
        ];
        let log = commit("a", "", &changes);
        assert_eq!(new_files(&parse(&log).unwrap().1).into_keys().collect::<Vec<_>>(), ["both"]);
    }
}
