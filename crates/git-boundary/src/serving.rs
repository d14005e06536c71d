//! Serving a client's fetch from the mirror.
//!
//! A mirror also holds what GitHub has dropped since, and git would hand out any object by its id.
//! So each object that a client wants must be reachable from a ref that GitHub has just listed.

use std::collections::{BTreeMap, BTreeSet};

use novo_grants::Permit;
use tokio::io::AsyncWrite;

use crate::{BranchName, CommitSha, GitBoundary, GitError, Mirror, Refs, protocol::FetchRequest};

pub const BRANCHES_AND_TAGS: &[&str] = &["refs/heads/", "refs/tags/"];
pub const EVERY_REF: &[&str] = &["refs/"];

/// Refs as GitHub lists them to a client.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OfferedRefs {
    pub default_branch: BranchName,
    /// By full name. The default branch is among them, unless the repository is empty.
    pub refs: BTreeMap<String, OfferedRef>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OfferedRef {
    pub id: CommitSha,
    /// What an annotated tag points to.
    pub peeled: Option<CommitSha>,
}

impl OfferedRefs {
    pub(crate) fn head(&self) -> Option<&OfferedRef> {
        self.refs.get(&self.default_branch.full_ref())
    }

    /// Whether these refs are all that it takes to allow and answer the request.
    pub fn cover(&self, request: &FetchRequest) -> bool {
        !request.names_refs() && self.beyond_tips(request.wants()).is_empty()
    }

    /// The branch that a request is for, if that is the only one here beside the default.
    pub fn sole_branch(&self, request: &FetchRequest) -> Option<BranchName> {
        let mut others = self.refs.iter().filter_map(|(name, offered)| {
            let name = name.strip_prefix("refs/heads/")?;
            (name != self.default_branch.as_str()).then_some((name, offered))
        });
        let (name, offered) = others.next().filter(|_| others.next().is_none())?;
        name.parse().ok().filter(|_| request.wants().iter().eq([&offered.id]))
    }

    fn beyond_tips(&self, wants: &BTreeSet<CommitSha>) -> BTreeSet<CommitSha> {
        let mut rest = wants.clone();
        for offered in self.refs.values() {
            rest.remove(&offered.id);
        }
        rest
    }

    /// A tag stands for itself.
    pub fn all(&self) -> Refs {
        self.only(|_, _| true)
    }

    /// The default branch and the refs that `keep` accepts. A tag stands for itself.
    pub(crate) fn only(&self, keep: impl Fn(&str, &OfferedRef) -> bool) -> Refs {
        let default = self.default_branch.full_ref();
        let kept = self.refs.iter().filter(|(name, each)| **name == default || keep(name, each));
        Refs {
            default_branch: self.default_branch.clone(),
            tips: kept.map(|(name, offered)| (name.clone(), offered.id.clone())).collect(),
        }
    }
}

/// A fetch that wants only what GitHub offers, with a mirror that holds it.
pub struct CheckedFetch {
    mirror: Box<dyn Mirror>,
    request: FetchRequest,
}

impl CheckedFetch {
    pub async fn answer(self, sink: &mut (dyn AsyncWrite + Send + Unpin)) -> Result<(), GitError> {
        self.mirror.upload(&self.request, sink).await
    }
}

impl GitBoundary {
    /// The refs that start with one of `prefixes`, as the granted repository has them now.
    pub async fn offered_refs(
        &self,
        permit: &Permit,
        prefixes: &[&str],
    ) -> Result<OfferedRefs, GitError> {
        let (is_granted_one, offered) = tokio::join!(
            self.remote.check_name(permit),
            self.remote.offered_refs(permit, prefixes)
        );
        is_granted_one.and(offered)
    }

    /// Checks a fetch, and brings what it wants into the mirror. `listed` spares a request to
    /// GitHub if it [covers](OfferedRefs::cover) the fetch, and must be only moments old.
    pub async fn check_fetch(
        &self,
        permit: &Permit,
        request: FetchRequest,
        listed: Option<&OfferedRefs>,
    ) -> Result<CheckedFetch, GitError> {
        if let Some(offered) = listed.filter(|offered| offered.cover(&request)) {
            return self.fetch_of_tips(permit, request, offered).await;
        }
        let mut unproven = request.wants().clone();
        // Pull requests can far outnumber branches, so their refs are looked at last.
        for prefixes in [BRANCHES_AND_TAGS, EVERY_REF] {
            let offered = self.offered_refs(permit, prefixes).await?;
            if offered.cover(&request) {
                return self.fetch_of_tips(permit, request, &offered).await;
            }
            let mirror = self.remote.client_mirror(permit, &offered.all()).await?;
            unproven = mirror.unreachable(offered.beyond_tips(request.wants())).await?;
            if unproven.is_empty() {
                return Ok(CheckedFetch { mirror, request });
            }
        }
        Err(GitError::NotOffered(unproven.pop_first().ok_or(GitError::Host)?))
    }

    async fn fetch_of_tips(
        &self,
        permit: &Permit,
        request: FetchRequest,
        offered: &OfferedRefs,
    ) -> Result<CheckedFetch, GitError> {
        let refs = offered.only(|_, OfferedRef { id, peeled }| {
            request.wants().contains(id) || (request.includes_tags() && peeled.is_some())
        });
        Ok(CheckedFetch { mirror: self.remote.client_mirror(permit, &refs).await?, request })
    }
}
