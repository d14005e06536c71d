//! Hides the files and sockets that hold the person's credentials. The command keeps the rest of
//! the machine, so this stops what an agent would try in passing, and is no wall.

use std::{
    collections::BTreeSet,
    ffi::OsString,
    fmt, fs,
    path::{Path, PathBuf},
};

use crate::{
    addresses::Addresses,
    environment::{Environment, holds_authorization, holds_token},
    git_config::{GitConfig, Setting},
    working_tree::WorkingTree,
};

/// A variable that names a folder, its default under the home folder, and what is hidden in it.
const USUAL_PLACES: [(&str, Option<&str>, &[&str]); 6] = [
    ("HOME", None, &[".ssh", ".git-credentials", ".git-credential-cache", ".gcm", ".1password"]),
    (
        "XDG_CONFIG_HOME",
        Some(".config"),
        &["gh", "hub", "github-copilot", "git/credentials", "novo"],
    ),
    ("XDG_CACHE_HOME", Some(".cache"), &["git/credential"]),
    ("XDG_DATA_HOME", Some(".local/share"), &["keyrings", "kwalletd", "novo"]),
    ("XDG_RUNTIME_DIR", None, &["bus", "keyring", "gcr", "gnupg/S.gpg-agent.ssh", "openssh_agent"]),
    ("GNUPGHOME", Some(".gnupg"), &["S.gpg-agent.ssh"]),
];
/// Each names a path that is hidden.
const PATH_VARIABLES: [&str; 5] = [
    "GH_CONFIG_DIR",
    "SSH_AUTH_SOCK",
    "VSCODE_GIT_IPC_HANDLE",
    "NOVO_DATA_DIR",
    "NOVO_GITHUB_PRIVATE_KEY_FILE",
];

/// Something that the command can still read, and why.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Exposure {
    what: Vec<String>,
    reason: &'static str,
}

impl fmt::Display for Exposure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "not hidden from the command, since {}: {}", self.reason, self.what.join(", "))
    }
}

impl Exposure {
    fn of(what: impl IntoIterator<Item = String>, reason: &'static str) -> Option<Self> {
        let what: Vec<_> = what.into_iter().collect();
        (!what.is_empty()).then_some(Self { what, reason })
    }
}

/// What is to be hidden. Each path exists, has no link in it, and is not inside another.
pub(crate) struct Hiding {
    paths: Vec<PathBuf>,
    /// What stays in sight even with bubblewrap.
    pub(crate) exposures: Vec<Exposure>,
}

impl Hiding {
    /// `environment` is the person's. A folder that holds one of `needed` cannot be hidden.
    pub(crate) fn plan(
        environment: &Environment,
        tree: &WorkingTree,
        addresses: &Addresses,
        data_folder: Option<PathBuf>,
        needed: &[&Path],
    ) -> Self {
        let resolved = |path: PathBuf| path.canonicalize().ok();
        let places = places(environment, &tree.config, addresses).into_iter().chain(data_folder);
        let needed: Vec<_> = needed.iter().filter_map(|path| resolved(path.into())).collect();
        let existing: BTreeSet<_> = places.filter_map(resolved).collect();
        let (in_use, mut paths): (Vec<_>, Vec<_>) = existing
            .into_iter()
            .partition(|path| needed.iter().any(|needed| needed.starts_with(path)));
        paths.dedup_by(|inner, outer| inner.starts_with(outer));

        let in_use = in_use.iter().map(|path| path.display().to_string());
        let settings =
            tree.config.settings().filter(|setting| is_credential(setting, tree, addresses));
        let files: BTreeSet<_> = settings.filter_map(|setting| setting.file.as_ref()).collect();
        let bus = environment.get("DBUS_SESSION_BUS_ADDRESS");
        let abstract_bus = bus.filter(|bus| bus.to_string_lossy().contains("abstract="));
        let exposures = [
            Exposure::of(in_use, "the command needs files in there"),
            Exposure::of(
                files.iter().map(|file| format!("a credential in {file}")),
                "git reads its settings",
            ),
            Exposure::of(abstract_bus.map(|_| "your keyring".into()), "its socket is not a file"),
        ];
        Self { paths, exposures: exposures.into_iter().flatten().collect() }
    }

    /// All that is in sight when bubblewrap is not used.
    pub(crate) fn exposure_without_bubblewrap(&self, reason: &'static str) -> Exposure {
        let paths = self.paths.iter().map(|path| path.display().to_string());
        let keychain = cfg!(target_os = "macos").then(|| "your keychain".into());
        let variables = "the variables of your other processes".into();
        Exposure { what: paths.chain(keychain).chain([variables]).collect(), reason }
    }

    /// The command gets the machine as it is, but for the hidden paths. From a user namespace of its
    /// own it cannot look into other processes, and without `CAP_SYS_ADMIN` not even root unmounts.
    /// Of all launches' folders it sees only `own_folder`.
    pub(crate) fn bubblewrap_arguments(&self, own_folder: &Path) -> Vec<OsString> {
        let whole = "--unshare-user --cap-drop CAP_SYS_ADMIN --die-with-parent --dev-bind / /";
        let mut arguments: Vec<OsString> = whole.split(' ').map(Into::into).collect();
        for path in &self.paths {
            let cover: &[&str] =
                if path.is_dir() { &["--tmpfs"] } else { &["--dev-bind", "/dev/null"] };
            arguments.extend(cover.iter().map(Into::into).chain([path.into()]));
        }
        if let Some(all) = own_folder.parent() {
            let words = ["--tmpfs".as_ref(), all, "--bind".as_ref(), own_folder, own_folder];
            arguments.extend(words.map(OsString::from));
        }
        arguments
    }
}

/// Where credentials may be. A variable does not take the place of its default: both count.
fn places(environment: &Environment, config: &GitConfig, addresses: &Addresses) -> Vec<PathBuf> {
    let home = environment.get("HOME").map(Path::new);
    let mut places = Vec::new();
    for (variable, default, names) in USUAL_PLACES {
        let folders = [
            environment.get(variable).map(PathBuf::from),
            home.zip(default).map(|(home, default)| home.join(default)),
        ];
        for folder in folders.iter().flatten() {
            places.extend(names.iter().map(|name| folder.join(name)));
        }
    }
    for variable in PATH_VARIABLES {
        places.extend(environment.get(variable).map(PathBuf::from));
    }
    let mentions_github = |file: &PathBuf| {
        let text = text_of(file);
        text.contains("github.com") || text.contains(addresses.shown_host())
    };
    places.extend(home.map(|home| home.join(".netrc")).filter(mentions_github));

    let bus = environment.get("DBUS_SESSION_BUS_ADDRESS").unwrap_or_default().to_string_lossy();
    places.extend(
        bus.split([':', ',', ';']).filter_map(|part| part.strip_prefix("path=")).map(PathBuf::from),
    );
    let commands = config.named("credential", "helper").map(|(_, helper)| helper.value.as_str());
    let ssh = [
        config.get("core.sshcommand"),
        environment.get("GIT_SSH_COMMAND").and_then(|it| it.to_str()),
    ];
    for file in commands.chain(ssh.into_iter().flatten()).flat_map(credential_files) {
        places.extend(match file.strip_prefix("~/") {
            Some(rest) => home.map(|home| home.join(rest)),
            None => Some(file.into()),
        });
    }
    // An ssh key may be a link to somewhere else.
    let entries = home.and_then(|home| home.join(".ssh").read_dir().ok()).into_iter().flatten();
    let links = entries.flatten().map(|entry| entry.path()).filter(|path| path.is_symlink());
    places.extend(links.filter(|link| text_of(link).contains("PRIVATE KEY")));
    places
}

/// Empty unless it is a regular file of text. Reading a pipe would never end.
fn text_of(path: &Path) -> String {
    path.is_file().then(|| fs::read_to_string(path).ok()).flatten().unwrap_or_default()
}

/// What a command line such as `store --file FILE` or `ssh -i FILE` keeps credentials in.
fn credential_files(command: &str) -> Vec<&str> {
    let words = command.split([' ', '=']).map(|word| word.trim_matches(['"', '\'']));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let options = words
        .windows(2)
        .filter(|pair| ["--file", "--socket", "-i", "IdentityFile"].contains(&pair[0]));
    options.map(|pair| pair[1]).collect()
}

fn is_credential(setting: &Setting, tree: &WorkingTree, addresses: &Addresses) -> bool {
    let Setting { key, value, .. } = setting;
    let has_password = |url: &str| {
        tree.resolve(url).is_some_and(|url| url.has_password && addresses.path_of(&url).is_some())
    };
    holds_token(key)
        || holds_token(value)
        || has_password(value)
        || key.strip_prefix("url.").is_some_and(has_password)
        || (key.ends_with(".extraheader") && holds_authorization(value))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{addresses, working_tree};

    fn plan(home: &Path, settings: &[(&str, &str)], data_folder: &Path) -> Hiding {
        let environment = Environment::from([("HOME", home.to_str().unwrap())]);
        let (tree, addresses) =
            (working_tree::for_tests(settings), addresses::for_tests("https://github.com"));
        Hiding::plan(
            &environment,
            &tree,
            &addresses,
            Some(data_folder.into()),
            &[&home.join("work")],
        )
    }

    #[test]
    fn links_and_the_files_that_helpers_name_are_followed() {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap();
        fs::create_dir(home.join(".ssh")).unwrap();
        for file in [".ssh/id_rsa", "linked-key", "store", "deploy-key"] {
            fs::write(home.join(file), "PRIVATE KEY").unwrap();
        }
        fs::write(home.join(".netrc"), "machine registry.test").unwrap();
        std::os::unix::fs::symlink(home.join("linked-key"), home.join(".ssh/id_ed25519")).unwrap();
        let settings = [
            ("credential.helper", "store --file=~/store"),
            ("core.sshcommand", "ssh -i '~/deploy-key'"),
        ];
        let hiding = plan(&home, &settings, &home.join("absent"));
        assert_eq!(
            hiding.paths,
            [".ssh", "deploy-key", "linked-key", "store"].map(|name| home.join(name))
        );
        assert_eq!(hiding.exposures, []);
    }

    #[test]
    fn a_folder_in_use_and_a_credential_in_gits_settings_are_reported() {
        let home = tempfile::tempdir().unwrap();
        fs::create_dir(home.path().join("work")).unwrap();
        for setting in [
            ("remote.origin.url", "https://person:password@github.com/acme/app"),
            ("url.https://person:password@github.com/.insteadof", "https://github.com/"),
            ("http.https://github.com/.extraheader", "AUTHORIZATION: basic eDp5"),
        ] {
            let hiding = plan(home.path(), &[setting], home.path());
            assert_eq!(hiding.paths, [] as [PathBuf; 0]);
            let [in_use, in_settings] = &hiding.exposures[..] else { panic!("{setting:?}") };
            assert!(in_use.to_string().contains("needs files in there"));
            assert_eq!(in_settings.what, ["a credential in .git/config"]);
        }
    }
}
