//! The system packages that the checks need.

use std::path::{Path, PathBuf};

use anyhow::bail;

use crate::shell::{command, output, root, run, target};

/// A Debian package, and a program that shows that it or its like is installed.
pub(crate) struct Package {
    debian: &'static str,
    program: &'static str,
}

const fn package(debian: &'static str, program: &'static str) -> Package {
    Package { debian, program }
}

pub(crate) const FOR_DEMO: &[Package] = &[
    package("build-essential", "cc"),
    package("git", "git"),
    package("openssl", "openssl"),
    package("bubblewrap", "bwrap"),
];

pub(crate) const FOR_TESTS: &[Package] =
    &[package("postgresql", "initdb"), package("npm", "npm"), package("chromium", "chromium")];

/// Installs what is missing if it may, and otherwise fails with the command to run.
pub(crate) fn ensure(packages: &[Package]) -> anyhow::Result<()> {
    let missing: Vec<_> = packages
        .iter()
        .filter(|package| !is_installed(package.program))
        .map(|package| package.debian)
        .collect();
    if missing.is_empty() {
        return Ok(());
    }
    let names = missing.join(" ");
    let sudo = match output("id -u") {
        Ok(user) if user.trim() == "0" => Some(""),
        _ => output("sudo -n true").ok().map(|_| "sudo -n"),
    };
    let Some(sudo) = sudo.filter(|_| is_installed("apt-get")) else {
        bail!(
            "some programs are missing. On Debian or Ubuntu, run:\n\n    sudo apt-get install {names}\n"
        );
    };
    eprintln!("Installing missing system packages: {names}");
    run(&mut command(&format!("{sudo} apt-get update -qq")))?;
    run(&mut command(&format!(
        "{sudo} env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends {names}"
    )))
}

/// Installs a folder's npm packages, unless they are as new as its lock file.
pub(crate) fn ensure_npm(folder: &str) -> anyhow::Result<()> {
    let folder = root().join(folder);
    let modified = |file: &str| folder.join(file).metadata().and_then(|file| file.modified()).ok();
    if modified("node_modules/.package-lock.json") >= modified("package-lock.json") {
        return Ok(());
    }
    run(command("npm ci --ignore-scripts").current_dir(&folder))
}

/// Installs a conda-forge package under `target`, and returns the path of its `program`.
pub(crate) fn ensure_conda(package: &str, program: &str) -> anyhow::Result<PathBuf> {
    let prefix = target().join("tools").join(program);
    let path = prefix.join("bin").join(program);
    if !path.exists() {
        if !is_installed("micromamba") {
            bail!("{package} is installed with micromamba. Put `micromamba` on the PATH");
        }
        let mut create = command("micromamba create --yes --quiet --channel conda-forge");
        run(create.args([package, "--prefix"]).arg(prefix))?;
    }
    Ok(path)
}

fn is_installed(program: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    // Debian keeps PostgreSQL's server programs off the PATH.
    let postgres = Path::new("/usr/lib/postgresql").read_dir().into_iter().flatten().flatten();
    std::env::split_paths(&path)
        .chain(postgres.map(|version| version.path().join("bin")))
        .any(|folder| folder.join(program).exists())
}
