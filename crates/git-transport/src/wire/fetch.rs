//! The two commands of protocol 2. Each is one request, with no advertisement before it.

use std::{collections::BTreeMap, io};

use novo_git_boundary::{BranchName, CommitSha, GitError, OfferedRef, OfferedRefs, Refs};
use tokio::io::{AsyncWrite, AsyncWriteExt};

use super::{
    RepositoryClient,
    packets::{DATA, DELIMITER, FATAL, FLUSH, packet},
    requests::Service,
};

/// A name is asked for as a prefix, so the answer can hold many more refs than were meant.
const MAX_LISTED_REFS: usize = 1_000_000;
const MAX_REF_BYTES: usize = 1024;
/// For an empty repository whose server does not say what its first branch will be.
const USUAL_DEFAULT_BRANCH: &str = "refs/heads/main";

fn command(name: &str, arguments: impl Iterator<Item = String>) -> String {
    let arguments: String = arguments.map(packet).collect();
    format!("{}{DELIMITER}{arguments}{FLUSH}", packet(format_args!("command={name}")))
}

#[expect(clippy::needless_pass_by_value, reason = "it is passed to `map_err`")]
fn broken(error: io::Error) -> GitError {
    GitError::Unavailable(format!("its reply broke off ({error})"))
}

impl RepositoryClient {
    pub(crate) async fn list_refs(&mut self, names: &[String]) -> Result<Refs, GitError> {
        let prefixes: Vec<_> = names.iter().map(String::as_str).collect();
        self.list(&prefixes, |name| prefixes.contains(&name)).await.map(peeled)
    }

    pub(crate) async fn offered_refs(
        &mut self,
        prefixes: &[&str],
    ) -> Result<OfferedRefs, GitError> {
        self.list(prefixes, is_passable).await
    }

    async fn list(
        &mut self,
        prefixes: &[&str],
        keep: impl Fn(&str) -> bool,
    ) -> Result<OfferedRefs, GitError> {
        let options = ["symrefs", "peel", "unborn", "ref-prefix HEAD"].map(String::from);
        let prefixes: Vec<_> = prefixes.iter().map(|start| format!("ref-prefix {start}")).collect();
        let request = command("ls-refs", options.into_iter().chain(prefixes));
        let mut reply = self.ask(Service::UploadPack, request).await?;
        let mut listing = Listing::default();
        for _ in 0..MAX_LISTED_REFS {
            match reply.next().await.map_err(broken)? {
                Some([b'E', b'R', b'R', b' ', said @ ..]) => {
                    return Err(GitError::Rejected(self.said(said)));
                }
                Some(line) => listing.add(&String::from_utf8_lossy(line), &keep),
                None => {
                    reply.finish().await;
                    return listing.into_refs();
                }
            }
        }
        Err(GitError::Limit("GitHub listed too many refs that start with that name".into()))
    }

    /// Streams a thin pack of `wanted`, without the history of those of `held` that GitHub knows.
    pub(crate) async fn fetch(
        &mut self,
        wanted: &[CommitSha],
        held: &[CommitSha],
        mut sink: impl AsyncWrite + Unpin,
        max_bytes: u64,
    ) -> Result<(), GitError> {
        let options = ["thin-pack", "ofs-delta", "no-progress"].map(String::from);
        let wants = wanted.iter().map(|commit| format!("want {commit}"));
        let haves = held.iter().map(|commit| format!("have {commit}"));
        let arguments = options.into_iter().chain(wants).chain(haves).chain(["done".into()]);
        let mut reply = self.ask(Service::UploadPack, command("fetch", arguments)).await?;
        let mut received = 0;
        while let Some(packet) = reply.next().await.map_err(broken)? {
            received += packet.len() as u64;
            if received > max_bytes {
                return Err(GitError::Limit(format!(
                    "the repository is larger than the {max_bytes} bytes that mirrors may take. \
                     The operator can raise NOVO_GIT_MIRROR_MIB"
                )));
            }
            match packet {
                // If git stops reading, its exit status says why.
                [DATA, data @ ..] if sink.write_all(data).await.is_err() => break,
                [FATAL, said @ ..] => return Err(GitError::Unavailable(self.said(said))),
                [b'E', b'R', b'R', b' ', said @ ..] => {
                    let said = self.said(said);
                    let is_missing = |commit: &&CommitSha| said.contains(commit.as_str());
                    let missing = wanted.iter().find(is_missing).map(ToString::to_string);
                    return Err(missing.map_or(GitError::Rejected(said), GitError::NoSuchRef));
                }
                _ => {}
            }
        }
        reply.finish().await;
        Ok(())
    }
}

/// Whether a ref's name can be written to a client and into a file of refs as it is.
fn is_passable(name: &str) -> bool {
    name.starts_with("refs/")
        && name.len() <= MAX_REF_BYTES
        && !name.contains(|c: char| c.is_ascii_control() || c == char::REPLACEMENT_CHARACTER)
}

fn peeled(OfferedRefs { default_branch, refs }: OfferedRefs) -> Refs {
    let tips = refs.into_iter().map(|(name, each)| (name, each.peeled.unwrap_or(each.id)));
    Refs { default_branch, tips: tips.collect() }
}

#[derive(Default)]
struct Listing {
    /// What HEAD points to, and its commit.
    head: Option<(Option<String>, Option<CommitSha>)>,
    refs: BTreeMap<String, OfferedRef>,
}

impl Listing {
    /// Reads `OID NAME [symref-target:NAME] [peeled:OID]`.
    fn add(&mut self, line: &str, keep: impl Fn(&str) -> bool) {
        let fields: Vec<_> = line.trim_end_matches('\n').split(' ').collect();
        let [id, name, attributes @ ..] = &fields[..] else { return };
        let attribute = |key| attributes.iter().find_map(|field| field.strip_prefix(key));
        let (id, peeled) = (id.parse().ok(), attribute("peeled:").and_then(|id| id.parse().ok()));
        if *name == "HEAD" {
            self.head = Some((attribute("symref-target:").map(str::to_owned), id));
        } else if keep(name) {
            self.refs.extend(id.map(|id| ((*name).to_owned(), OfferedRef { id, peeled })));
        }
    }

    fn into_refs(mut self) -> Result<OfferedRefs, GitError> {
        let (target, tip) = self.head.unwrap_or((Some(USUAL_DEFAULT_BRANCH.into()), None));
        let name = target.as_deref().and_then(|target| target.strip_prefix("refs/heads/"));
        let default_branch: BranchName = name
            .and_then(|name| name.parse().ok())
            .ok_or_else(|| GitError::Unavailable("it named no usable default branch".into()))?;
        self.refs
            .extend(tip.map(|id| (default_branch.full_ref(), OfferedRef { id, peeled: None })));
        Ok(OfferedRefs { default_branch, refs: self.refs })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(lines: &[String], names: &[&str]) -> Result<Refs, GitError> {
        let mut listing = Listing::default();
        for line in lines {
            listing.add(line, |name| names.contains(&name));
        }
        listing.into_refs().map(peeled)
    }

    #[test]
    fn only_the_exact_names_are_kept_and_tags_are_peeled() {
        let [a, b] = ["a", "b"].map(|digit| digit.repeat(40));
        let lines = [
            format!("{a} HEAD symref-target:refs/heads/trunk\n"),
            format!("{b} refs/heads/novo/ab\n"),
            format!("{b} refs/tags/v1 peeled:{a}\n"),
        ];
        let refs = list(&lines, &["refs/heads/novo/a", "refs/tags/v1"]).unwrap();
        let tips: Vec<_> = refs.tips.iter().map(|(name, tip)| (&**name, tip.as_str())).collect();
        assert_eq!(tips, [("refs/heads/trunk", &*a), ("refs/tags/v1", &*a)]);
    }

    #[test]
    fn a_head_that_names_no_branch_is_refused() {
        assert!(list(&[format!("{} HEAD\n", "a".repeat(40))], &[]).is_err());
    }
}
