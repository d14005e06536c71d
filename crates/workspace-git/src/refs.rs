//! Which of a checkout's refs must change for it to have GitHub's branches and tags.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Write as _,
    ops::Bound::{Included, Unbounded},
};

use novo_git_boundary::{CommitSha, Refs};

use crate::tree::{self, MAX_HELD_COMMITS};

const TAGS: &str = "refs/tags/";

/// What a checkout says that it has. A new one has nothing.
#[derive(Default)]
pub(crate) struct LocalRefs<'a> {
    ids: BTreeMap<&'a str, &'a str>,
    /// Each name and id that a tag has been given from GitHub. Any other is the agent's own.
    fetched_tags: BTreeSet<(&'a str, &'a str)>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct RefChanges {
    /// Gone from GitHub, and in the way of a new name, as `a` is of `a/b`.
    pub(crate) removed: Vec<String>,
    /// By their names on GitHub.
    pub(crate) set: BTreeMap<String, CommitSha>,
}

impl RefChanges {
    /// As git's `packed-refs` has them.
    pub(crate) fn lines(&self) -> String {
        self.set.iter().fold(String::new(), |mut lines, (name, id)| {
            let _ = writeln!(lines, "{id} {}", local_ref(name));
            lines
        })
    }
}

/// The name in a checkout of one of GitHub's refs.
pub(crate) fn local_ref(name: &str) -> String {
    match name.strip_prefix("refs/heads/") {
        Some(branch) => format!("refs/remotes/origin/{branch}"),
        None if name.starts_with(TAGS) => name.to_owned(),
        None => name.trim_end_matches("/head").replacen("refs/", "refs/remotes/", 1),
    }
}

impl<'a> LocalRefs<'a> {
    /// Reads the output of `prepare.sh`.
    pub(crate) fn parse(output: &'a str) -> Self {
        let mut lines = output.lines();
        let entry = |line: &'a str| line.split_once(' ').map(|(id, name)| (name, id));
        Self {
            ids: lines.by_ref().map_while(entry).collect(),
            fetched_tags: lines.filter_map(entry).collect(),
        }
    }

    fn is_agents_tag(&self, name: &str) -> bool {
        name.starts_with(TAGS)
            && self.ids.get(name).is_some_and(|id| !self.fetched_tags.contains(&(name, *id)))
    }

    /// The refs that git cannot keep beside `name`.
    fn in_the_way_of(&self, name: &str) -> Vec<&'a str> {
        let folder = format!("{name}/");
        let above = name
            .match_indices('/')
            .filter_map(|(end, _)| self.ids.get_key_value(&name[..end]).map(|(above, _)| *above));
        let below = self
            .ids
            .range::<str, _>((Included(folder.as_str()), Unbounded))
            .map(|(below, _)| *below);
        above.chain(below.take_while(|below| below.starts_with(&folder))).collect()
    }

    /// The agent's own tags stay, unless one has the name of `source`, which it has asked for.
    pub(crate) fn changes(&self, refs: &Refs, source: Option<&str>) -> RefChanges {
        let mut changes = RefChanges::default();
        for (name, id) in &refs.tips {
            let local = local_ref(name);
            // `origin/HEAD` names the default branch, so no branch can take its place.
            let is_reserved = format!("{name}/").starts_with("refs/heads/HEAD/");
            if is_reserved || self.ids.get(local.as_str()) == Some(&id.as_str()) {
                continue;
            }
            let in_the_way = self.in_the_way_of(&local);
            let is_taken = self.is_agents_tag(&local) && source != Some(name);
            if !is_taken && !in_the_way.iter().any(|other| self.is_agents_tag(other)) {
                changes.removed.extend(in_the_way.into_iter().map(str::to_owned));
                changes.set.insert(name.clone(), id.clone());
            }
        }
        changes.removed.dedup();
        changes
    }

    /// What must be delivered for `changes`. The default branch is always among them, since a
    /// mirror starts from it.
    pub(crate) fn wanted(&self, refs: &Refs, changes: &RefChanges) -> Option<Refs> {
        let held: BTreeSet<_> = self.ids.values().copied().collect();
        let mut tips = changes.set.clone();
        tips.retain(|_, id| !held.contains(id.as_str()));
        if tips.is_empty() {
            return None;
        }
        let default_branch = refs.default_branch.clone();
        tips.extend(
            refs.branch(&default_branch).map(|tip| (default_branch.full_ref(), tip.clone())),
        );
        Some(Refs { default_branch, tips })
    }

    /// Commits that a pack of `wanted` can leave out, starting with those that save the most.
    pub(crate) fn held(&self, wanted: &Refs) -> Vec<CommitSha> {
        let moved = std::iter::once(tree::tracking_ref(&wanted.default_branch))
            .chain(wanted.tips.keys().map(|name| local_ref(name)))
            .filter_map(|name| self.ids.get_key_value(name.as_str()));
        let remote = moved.chain(&self.ids).filter(|(name, _)| !name.starts_with(TAGS));
        let mut seen = BTreeSet::new();
        let distinct = remote.filter(|(_, id)| seen.insert(**id));
        distinct.filter_map(|(_, id)| id.parse().ok()).take(MAX_HELD_COMMITS).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(digit: char) -> String {
        digit.to_string().repeat(40)
    }

    fn github(tips: &[(&str, char)]) -> Refs {
        let tips =
            tips.iter().map(|(name, digit)| ((*name).to_owned(), id(*digit).parse().unwrap()));
        Refs { default_branch: "main".parse().unwrap(), tips: tips.collect() }
    }

    fn names(changes: &RefChanges) -> Vec<&str> {
        changes.set.keys().map(String::as_str).collect()
    }

    #[test]
    fn a_fetched_tag_follows_github_and_the_agents_own_stays() {
        let (a, b) = (id('a'), id('b'));
        let output = format!("{a} refs/tags/nightly\n{b} refs/tags/v2\n\n{a} refs/tags/nightly\n");
        let refs =
            github(&[("refs/tags/nightly", 'c'), ("refs/tags/v2", 'c'), ("refs/tags/v2/x", 'c')]);
        let local = LocalRefs::parse(&output);
        assert_eq!(names(&local.changes(&refs, None)), ["refs/tags/nightly"]);
        let asked = local.changes(&refs, Some("refs/tags/v2"));
        assert_eq!(names(&asked), ["refs/tags/nightly", "refs/tags/v2"]);
    }

    #[test]
    fn a_deleted_branch_goes_only_if_it_is_in_the_way() {
        let output = ["fix", "merged", "ui/a"]
            .map(|name| format!("{} refs/remotes/origin/{name}\n", id('a')));
        let output = output.concat();
        let refs =
            github(&[("refs/heads/fix/b", 'b'), ("refs/heads/ui", 'b'), ("refs/heads/HEAD", 'b')]);
        let changes = LocalRefs::parse(&output).changes(&refs, None);
        assert_eq!(changes.removed, ["refs/remotes/origin/fix", "refs/remotes/origin/ui/a"]);
        assert_eq!(names(&changes), ["refs/heads/fix/b", "refs/heads/ui"]);
    }

    #[test]
    fn a_new_name_for_a_held_commit_needs_no_pack() {
        let output = format!("{} refs/remotes/origin/main\n\n", id('a'));
        let refs = github(&[("refs/heads/main", 'a'), ("refs/tags/v1", 'a')]);
        let local = LocalRefs::parse(&output);
        let changes = local.changes(&refs, None);
        assert_eq!((names(&changes), local.wanted(&refs, &changes)), (vec!["refs/tags/v1"], None));
    }
}
