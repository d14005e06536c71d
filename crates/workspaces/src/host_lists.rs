//! Ready lists of the hosts that package managers download from.

/// Each is named with `@` in a network's `allow`.
pub(crate) const HOST_LISTS: [(&str, &[&str]); 9] = [
    ("cargo", &["index.crates.io", "static.crates.io"]),
    ("conda", &["conda.anaconda.org", "repo.anaconda.com"]),
    ("go", &["proxy.golang.org", "sum.golang.org"]),
    ("gradle", &["plugins.gradle.org", "plugins-artifacts.gradle.org", "services.gradle.org"]),
    ("maven", &["repo.maven.apache.org", "repo1.maven.org"]),
    ("npm", &["registry.npmjs.org", "registry.yarnpkg.com"]),
    ("nuget", &["api.nuget.org"]),
    ("pypi", &["pypi.org", "files.pythonhosted.org"]),
    ("rubygems", &["rubygems.org", "index.rubygems.org"]),
];

pub(crate) fn hosts_of(list: &str) -> Option<&'static [&'static str]> {
    HOST_LISTS.iter().find(|(name, _)| *name == list).map(|(_, hosts)| *hosts)
}

pub(crate) fn list_with(host: &str) -> Option<&'static str> {
    HOST_LISTS.iter().find(|(_, hosts)| hosts.contains(&host)).map(|(name, _)| *name)
}

pub(crate) fn names() -> String {
    HOST_LISTS.map(|(name, _)| format!("@{name}")).join(", ")
}
