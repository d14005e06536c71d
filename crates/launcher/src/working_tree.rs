//! The folder that the command starts in.

use std::{
    collections::{BTreeMap, BTreeSet},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    process::Stdio,
};

use novo_primitives::Name;
use novo_signing::Digest;
use tokio::process::Command;

use crate::{Error, git_config::GitConfig, remote_url::RemoteUrl};

/// Stands for a source that names no repository on a host, which the gateway takes to be private.
const UNKNOWN_SOURCE: &str = "unknown";
/// Of a name that does not fit, so many characters of its end are kept beside its digest.
const KEPT_CHARS: usize = 150;

pub(crate) struct WorkingTree {
    /// The top of the clone or, outside one, the current folder.
    pub(crate) folder: PathBuf,
    is_clone: bool,
    pub(crate) config: GitConfig,
    /// The hosts that the remotes' ssh aliases stand for.
    pub(crate) ssh_aliases: BTreeMap<String, String>,
}

impl WorkingTree {
    pub(crate) async fn current() -> Result<Self, Error> {
        let current = std::env::current_dir().map_err(Error::cannot("find the current folder"))?;
        let top = current.ancestors().find(|folder| folder.join(".git").exists());
        let config = GitConfig::read().await?;
        let ssh_aliases = resolve_ssh_aliases(&config).await;
        Ok(Self {
            folder: top.unwrap_or(&current).into(),
            is_clone: top.is_some(),
            config,
            ssh_aliases,
        })
    }

    /// Parses an address as git and ssh would understand it.
    pub(crate) fn resolve<'a>(&self, url: &'a str) -> Option<RemoteUrl<'a>> {
        let mut url = RemoteUrl::parse(url)?;
        if let Some(host) = self.ssh_aliases.get(&url.host).filter(|_| url.is_ssh) {
            url.host.clone_from(host);
        }
        Some(url)
    }

    /// The repositories that its content came from, each as `HOST/OWNER/NAME`.
    pub(crate) fn sources(&self) -> Vec<String> {
        // Git does not read the settings of a clone that belongs to another user.
        if self.is_clone && !self.config.has_repository() {
            return vec![UNKNOWN_SOURCE.into()];
        }
        let name = |url| self.resolve(&self.config.rewritten(url))?.repository();
        let names = self.config.sources().map(|url| name(url).unwrap_or(UNKNOWN_SOURCE.into()));
        names.collect::<BTreeSet<_>>().into_iter().collect()
    }
}

/// `ssh -G` prints the settings for a host without connecting to it.
async fn resolve_ssh_aliases(config: &GitConfig) -> BTreeMap<String, String> {
    let ssh_host =
        |url| Some(RemoteUrl::parse(&config.rewritten(url)).filter(|url| url.is_ssh)?.host);
    let hosts: BTreeSet<_> = config.remote_urls().filter_map(ssh_host).collect();
    let mut aliases = BTreeMap::new();
    for alias in hosts.into_iter().filter(|host| host != "github.com") {
        let settings = output_of("ssh", &["-G", "--", &alias]).await;
        let host = settings.lines().find_map(|line| line.strip_prefix("hostname "));
        aliases.extend(host.map(|host| (alias, host.to_ascii_lowercase())));
    }
    aliases
}

pub(crate) async fn machine_name() -> String {
    output_of("uname", &["-n"]).await.trim().to_owned()
}

/// Empty if the program is missing.
async fn output_of(program: &str, arguments: &[&str]) -> String {
    let output = Command::new(program).args(arguments).stdin(Stdio::null()).output().await;
    output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default()
}

/// `MACHINE:FOLDER`. Where that is no valid name as it stands, a digest keeps it apart from others.
pub(crate) fn default_thread_name(machine: &str, folder: &Path) -> Name {
    let exact = [machine.as_bytes(), b":", folder.as_os_str().as_bytes()].concat();
    let text = String::from_utf8_lossy(&exact);
    let whole = text.parse().ok().filter(|name: &Name| name.as_str().as_bytes() == exact);
    whole.unwrap_or_else(|| {
        let visible: Vec<char> = text.chars().filter(|each| !each.is_control()).collect();
        let end: String = visible[visible.len().saturating_sub(KEPT_CHARS)..].iter().collect();
        let digest = Digest::of(&exact).to_string();
        format!("{end}#{digest:.16}").parse().expect("it is one short line")
    })
}

#[cfg(test)]
pub(crate) fn for_tests(settings: &[(&str, &str)]) -> WorkingTree {
    WorkingTree {
        folder: "/src/app".into(),
        is_clone: true,
        config: crate::git_config::for_tests(settings),
        ssh_aliases: [("work".into(), "github.com".into())].into(),
    }
}

#[cfg(test)]
mod tests {
    use std::ffi::OsStr;

    use super::*;

    #[test]
    fn folders_that_differ_get_names_that_differ() {
        let long = "x".repeat(300);
        let (a, b) = (format!("/a/{long}"), format!("/b/{long}"));
        let folders: [&[u8]; 7] =
            [b"/app", b"/app ", b"/app\n", b"/\xff", b"/\xfe", a.as_bytes(), b.as_bytes()];
        let names = folders.map(|folder| {
            default_thread_name("laptop", OsStr::from_bytes(folder).as_ref()).to_string()
        });
        assert_eq!(names[0], "laptop:/app");
        assert_eq!(BTreeSet::from(names).len(), folders.len());
    }

    #[test]
    fn a_source_is_named_without_its_credential_or_else_is_unknown() {
        let tree = for_tests(&[
            ("url.https://github.com/.insteadof", "gh:"),
            ("remote.origin.url", "https://person:secret@github.com/acme/app.git"),
            ("remote.short.url", "gh:acme/short"),
            ("remote.alias.url", "git@work:acme/alias"),
            ("remote.copy.url", "../copy"),
            ("remote.origin.pushurl", "git@github.com:acme/pushed"),
            ("submodule.lib.url", "git@github.com:acme/lib"),
        ]);
        let named = ["alias", "app", "lib", "short"].map(|name| format!("github.com/acme/{name}"));
        assert_eq!(tree.sources(), [&named[..], &["unknown".into()]].concat());
        assert_eq!(for_tests(&[]).sources(), ["unknown"]);
    }
}
