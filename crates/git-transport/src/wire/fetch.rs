//! The two commands of protocol 2. Each is one request, with no advertisement before it.

use std::{collections::BTreeMap, io};

use novo_git_boundary::{BranchName, CommitSha, GitError, Refs};
use tokio::io::{AsyncWrite, AsyncWriteExt};

use super::{
    RepositoryClient,
    packets::{DATA, DELIMITER, FATAL, FLUSH, packet},
    requests::Service,
};

/// A name is asked for as a prefix, so the answer can hold many more refs than were meant.
const MAX_LISTED_REFS: usize = 1_000_000;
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
        let options = ["symrefs", "peel", "unborn", "ref-prefix HEAD"].map(String::from);
        let prefixes = names.iter().map(|name| format!("ref-prefix {name}"));
        let request = command("ls-refs", options.into_iter().chain(prefixes));
        let mut reply = self.ask(Service::UploadPack, request).await?;
        let mut listing = Listing::default();
        for _ in 0..MAX_LISTED_REFS {
            match reply.next().await.map_err(broken)? {
                Some([b'E', b'R', b'R', b' ', said @ ..]) => {
                    return Err(GitError::Rejected(self.said(said)));
                }
                Some(line) => listing.add(&String::from_utf8_lossy(line), names),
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

#[derive(Default)]
struct Listing {
    /// What HEAD points to, and its commit.
    head: Option<(Option<String>, Option<CommitSha>)>,
    tips: BTreeMap<String, CommitSha>,
}

impl Listing {
    /// Reads `OID NAME [symref-target:NAME] [peeled:OID]`.
    fn add(&mut self, line: &str, names: &[String]) {
        let fields: Vec<_> = line.trim_end_matches('\n').split(' ').collect();
        let [id, name, attributes @ ..] = &fields[..] else { return };
        let attribute = |key| attributes.iter().find_map(|field| field.strip_prefix(key));
        let commit = attribute("peeled:").unwrap_or(id).parse().ok();
        if *name == "HEAD" {
            self.head = Some((attribute("symref-target:").map(str::to_owned), commit));
        } else if names.iter().any(|asked| asked == name) {
            self.tips.extend(commit.map(|commit| ((*name).to_owned(), commit)));
        }
    }

    fn into_refs(mut self) -> Result<Refs, GitError> {
        let (target, tip) = self.head.unwrap_or((Some(USUAL_DEFAULT_BRANCH.into()), None));
        let name = target.as_deref().and_then(|target| target.strip_prefix("refs/heads/"));
        let default_branch: BranchName = name
            .and_then(|name| name.parse().ok())
            .ok_or_else(|| GitError::Unavailable("it named no usable default branch".into()))?;
        self.tips.extend(tip.map(|tip| (default_branch.full_ref(), tip)));
        Ok(Refs { default_branch, tips: self.tips })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(lines: &[String], names: &[&str]) -> Result<Refs, GitError> {
        let names: Vec<_> = names.iter().map(ToString::to_string).collect();
        let mut listing = Listing::default();
        for line in lines {
            listing.add(line, &names);
        }
        listing.into_refs()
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
