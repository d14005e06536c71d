//! The settings that lead the command's git to the relay.
//!
//! Each remote is rewritten to one plain HTTP address, whose proxy is the relay. `gh` still sees
//! GitHub's host there, which it needs. The relay's secret is in the proxy's address alone, so a git
//! that loses that setting sends it nowhere.

use std::{ffi::OsString, fs, io, path::Path};

use crate::{addresses::Addresses, environment::Environment, working_tree::WorkingTree};

/// Writes the settings into `folder`, and names them in `environment`.
///
/// Git reads them twice. Of two equal rewrites it takes the first, so they come before the system's
/// settings. Of other settings it takes the last, so they come after the repository's too.
pub(crate) fn install(
    folder: &Path,
    tree: &WorkingTree,
    addresses: &Addresses,
    proxy_url: &str,
    environment: &mut Environment,
) -> io::Result<()> {
    let (ours, system) = (folder.join("gitconfig"), folder.join("gitconfig-system"));
    fs::write(&ours, settings(tree, addresses, proxy_url))?;
    let ours = ours.to_string_lossy();
    let includes = [Some(&*ours), tree.config.system_file()].into_iter().flatten();
    fs::write(
        &system,
        includes.map(|file| setting("include", None, "path", file)).collect::<String>(),
    )?;
    environment.remove("GIT_CONFIG_NOSYSTEM");
    environment.set("GIT_CONFIG_SYSTEM", system);

    let mut parameters =
        environment.get("GIT_CONFIG_PARAMETERS").map(OsString::from).unwrap_or_default();
    parameters.push(if parameters.is_empty() { "" } else { " " });
    parameters.push(format!("'include.path={}'", ours.replace('\'', r"'\''")));
    environment.set("GIT_CONFIG_PARAMETERS", parameters);
    environment.keep_proxy_for(addresses.shown_host());
    Ok(())
}

fn settings(tree: &WorkingTree, addresses: &Addresses, proxy_url: &str) -> String {
    let shown = addresses.shown_base();
    let mut text = String::new();
    for (prefix, path) in rewrites(tree, addresses) {
        for field in ["insteadOf", "pushInsteadOf"] {
            text += &setting("url", Some(&format!("{shown}{path}")), field, &prefix);
        }
    }
    text += &setting("http", Some(&shown), "proxy", proxy_url);
    text += &setting("http", Some(&shown), "proxyAuthMethod", "basic");
    // An empty helper drops all those before it.
    text += &setting("credential", None, "helper", "");
    text += &setting("core", None, "askPass", "");
    // LFS then applies the rewrites to the links in the gateway's replies.
    text += &setting("lfs", Some("transfer"), "enablehrefrewrite", "true");
    if tree.config.get("gpg.format") == Some("ssh") {
        // Every commit would fail without the person's ssh key.
        text += &setting("commit", None, "gpgSign", "false");
        text += &setting("tag", None, "gpgSign", "false");
    }
    text
}

/// Each start of an address that must be rewritten, and the path on GitHub that it stands for. The
/// person's own rewrites and remotes are among them, since git takes the longest match.
fn rewrites(tree: &WorkingTree, addresses: &Addresses) -> Vec<(String, String)> {
    let path_of = |url: &str| Some(addresses.path_of(&tree.resolve(url)?)?.to_owned());
    let usual = addresses.usual_prefixes().into_iter().map(|prefix| (prefix, String::new()));
    let theirs = tree.config.rewrites().filter_map(|rewrite| {
        let stands_for = || path_of(rewrite.base).filter(|_| !rewrite.is_for_pushes);
        Some((rewrite.prefix.to_owned(), path_of(rewrite.prefix).or_else(stands_for)?))
    });
    let remotes = tree.config.remote_urls().filter_map(|url| {
        Some((url.to_owned(), path_of(url).or_else(|| path_of(&tree.config.rewritten(url)))?))
    });
    let all = usual.chain(theirs).chain(remotes);
    all.filter(|(prefix, path)| !prefix.contains('\n') && !path.contains('\n')).collect()
}

fn setting(section: &str, name: Option<&str>, field: &str, value: &str) -> String {
    let quoted = |text: &str| format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\""));
    let name = name.map(|name| format!(" {}", quoted(name))).unwrap_or_default();
    format!("[{section}{name}]\n\t{field} = {}\n", quoted(value))
}
