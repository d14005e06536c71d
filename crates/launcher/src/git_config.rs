//! The person's git settings, as git itself reads them. They are never changed.

use std::{io::ErrorKind, process::Stdio};

use tokio::process::Command;

use crate::Error;

#[derive(Debug, Default)]
pub(crate) struct GitConfig(Vec<Setting>);

#[derive(Debug)]
pub(crate) struct Setting {
    /// `system`, `global`, `local`, `worktree` or `command`.
    scope: String,
    /// None for a setting from the environment.
    pub(crate) file: Option<String>,
    pub(crate) key: String,
    pub(crate) value: String,
}

/// A `url.BASE.insteadOf` or `pushInsteadOf`.
pub(crate) struct Rewrite<'a> {
    pub(crate) prefix: &'a str,
    pub(crate) base: &'a str,
    pub(crate) is_for_pushes: bool,
}

impl GitConfig {
    /// Without git there are no settings.
    pub(crate) async fn read() -> Result<Self, Error> {
        let mut git = Command::new("git");
        git.args(["config", "--list", "--null", "--show-scope", "--show-origin"]);
        match git.stdin(Stdio::null()).output().await {
            Ok(output) if output.status.success() => {
                Ok(Self::parse(&String::from_utf8_lossy(&output.stdout)))
            }
            Ok(output) => {
                Err(Error::GitSettings(String::from_utf8_lossy(&output.stderr).trim().to_owned()))
            }
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => Err(Error::cannot("run git")(error)),
        }
    }

    fn parse(listing: &str) -> Self {
        let fields: Vec<_> = listing.split('\0').collect();
        let setting = |[scope, origin, entry]: &[&str; 3]| {
            let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
            let file = origin.strip_prefix("file:").map(str::to_owned);
            Setting { scope: (*scope).into(), file, key: key.into(), value: value.into() }
        };
        Self(fields.as_chunks().0.iter().map(setting).collect())
    }

    pub(crate) fn settings(&self) -> impl Iterator<Item = &Setting> {
        self.0.iter()
    }

    /// The value that counts, which is the last.
    pub(crate) fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().rfind(|setting| setting.key == key).map(|setting| setting.value.as_str())
    }

    /// The system's file. Its first setting is its own, even if that one includes another file.
    pub(crate) fn system_file(&self) -> Option<&str> {
        self.0.iter().find(|setting| setting.scope == "system")?.file.as_deref()
    }

    pub(crate) fn has_repository(&self) -> bool {
        self.0.iter().any(|setting| setting.scope == "local")
    }

    /// Each `section.NAME.field` of these, with its `NAME`.
    pub(crate) fn named<'a>(
        &'a self,
        section: &'a str,
        field: &'a str,
    ) -> impl Iterator<Item = (&'a str, &'a Setting)> {
        self.0.iter().filter_map(move |setting| {
            let (its_section, rest) = setting.key.split_once('.')?;
            let (name, its_field) = rest.rsplit_once('.').unwrap_or(("", rest));
            (its_section == section && its_field == field).then_some((name, setting))
        })
    }

    /// Where the repository's content came from: its remotes, and the submodules that are in use.
    pub(crate) fn sources(&self) -> impl Iterator<Item = &str> {
        let sources = self.named("remote", "url").chain(self.named("submodule", "url"));
        sources.map(|(_, setting)| setting.value.as_str())
    }

    /// The sources, and the addresses that are only pushed to.
    pub(crate) fn remote_urls(&self) -> impl Iterator<Item = &str> {
        let push_urls = self.named("remote", "pushurl").map(|(_, setting)| setting.value.as_str());
        self.sources().chain(push_urls)
    }

    pub(crate) fn rewrites(&self) -> impl Iterator<Item = Rewrite<'_>> {
        [("insteadof", false), ("pushinsteadof", true)].into_iter().flat_map(
            |(field, is_for_pushes)| {
                self.named("url", field).map(move |(base, setting)| Rewrite {
                    prefix: &setting.value,
                    base,
                    is_for_pushes,
                })
            },
        )
    }

    /// The address that git would fetch from: the longest prefix wins, and of equal ones the first.
    pub(crate) fn rewritten(&self, url: &str) -> String {
        let rewrites = self.rewrites().filter(|rewrite| !rewrite.is_for_pushes);
        let matches = rewrites.filter_map(|it| Some((it.base, url.strip_prefix(it.prefix)?)));
        let best = matches.min_by_key(|(_, rest)| rest.len());
        best.map_or_else(|| url.to_owned(), |(base, rest)| format!("{base}{rest}"))
    }
}

#[cfg(test)]
pub(crate) fn for_tests(settings: &[(&str, &str)]) -> GitConfig {
    let entry = |(key, value): &(&str, &str)| format!("local\0file:.git/config\0{key}\n{value}\0");
    GitConfig::parse(&settings.iter().map(entry).collect::<Vec<_>>().concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_rewrite_for_fetches_applies() {
        let config = for_tests(&[
            ("url.https://github.com/.insteadof", "gh:"),
            ("url.git@github.com:acme/.insteadof", "gh:work/"),
            ("url.https://other.test/.pushinsteadof", "gh:work/app"),
        ]);
        assert_eq!(config.rewritten("gh:rival/app"), "https://github.com/rival/app");
        assert_eq!(config.rewritten("gh:work/app"), "git@github.com:acme/app");
        assert_eq!(config.rewritten("/src/app"), "/src/app");
    }
}
