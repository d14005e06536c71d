//! The submodules that a checkout still lacks. The tree names them, so each is only a request.

use novo_git_boundary::CommitSha;
use novo_grants::RepositoryName;
use novo_replies::Cut;

use crate::{
    CheckoutError,
    tree::{Step, WorkTree},
};

/// A submodule that is empty, or at another commit than its parent pins.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Submodule {
    /// Relative to the shell's starting folder.
    pub folder: String,
    pub commit: CommitSha,
    /// None if its URL is no repository on the gateway's GitHub.
    pub repository: Option<RepositoryName>,
    /// Whether the agent has put it at a commit of its own choice.
    pub is_moved: bool,
}

/// `own_url` is the checkout's plain clone URL.
pub(crate) async fn outstanding(
    tree: &WorkTree,
    own_url: &str,
) -> Result<Vec<Submodule>, CheckoutError> {
    let output = tree.run(Step::SUBMODULES, &[], None).await?;
    let fields: Vec<_> = output.split_terminator('\0').collect();
    let submodule = |[folder, commit, url, parent_url, is_moved]: &[&str; 5]| {
        Some(Submodule {
            folder: tree.redactor.text(*folder, Cut::NONE),
            commit: commit.parse().ok()?,
            repository: repository_at(url, parent_url, own_url),
            is_moved: *is_moved == "true",
        })
    };
    Ok(fields.as_chunks().0.iter().filter_map(submodule).collect())
}

/// The host and path of a URL, in any form that git takes for a server.
fn host_and_path(url: &str) -> Option<(&str, &str)> {
    let (authority, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/')?,
        None => url.split_once(':')?,
    };
    let host = authority.rsplit('@').next()?.split(':').next()?;
    Some((host.trim_start_matches("www.").trim_start_matches("ssh."), path))
}

fn repository_at(url: &str, parent_url: &str, own_url: &str) -> Option<RepositoryName> {
    let is_relative = url.starts_with("../") || url.starts_with("./");
    let (host, path) = host_and_path(if is_relative { parent_url } else { url })?;
    let onward = if is_relative { url } else { "" };
    let mut parts = Vec::new();
    for part in path.split('/').chain(onward.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    let [owner, name] = parts[..] else { return None };
    let name = format!("{owner}/{}", name.strip_suffix(".git").unwrap_or(name));
    name.parse().ok().filter(|_| {
        host_and_path(own_url).is_some_and(|(own_host, _)| own_host.eq_ignore_ascii_case(host))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const OWN: &str = "https://github.com/acme/app.git";

    #[test]
    fn each_spelling_of_a_repository_on_the_same_host_is_found() {
        for url in [
            "https://github.com/acme/lib.git",
            "https://user@www.GitHub.com/acme/lib/",
            "git@github.com:acme/lib.git",
            "ssh://git@ssh.github.com:443/acme/lib",
            "../lib.git",
            "./../../acme/lib",
        ] {
            assert_eq!(repository_at(url, OWN, OWN), "acme/lib".parse().ok(), "{url}");
        }
    }

    #[test]
    fn a_url_that_leads_elsewhere_names_no_repository() {
        for url in [
            "https://gitlab.com/acme/lib.git",
            "https://github.com@example.com/acme/lib",
            "https://github.com/acme/lib/tree",
            "../../../acme/lib",
            "./lib",
            "/srv/acme/lib",
            "",
        ] {
            assert_eq!(repository_at(url, OWN, OWN), None, "{url}");
        }
    }
}
