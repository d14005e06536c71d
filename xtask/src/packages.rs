//! The system packages that the checks need.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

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

pub(crate) const FOR_GATEWAY: &[Package] = &[
    package("build-essential", "cc"),
    package("git", "git"),
    package("openssl", "openssl"),
    package("bubblewrap", "bwrap"),
];

pub(crate) const FOR_DEMO: &[Package] = &[package("gh", "gh"), package("nodejs", "node")];

pub(crate) const FOR_TESTS: &[Package] = &[
    package("postgresql", "initdb"),
    package("npm", "npm"),
    package("chromium", "chromium"),
    package("curl", "curl"),
    package("jq", "jq"),
];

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
    let Some(sudo) = sudo_for_apt() else {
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

/// What to put before `apt-get` to run it as root, if that is possible without a password.
fn sudo_for_apt() -> Option<&'static str> {
    let sudo = match output("id -u") {
        Ok(user) if user.trim() == "0" => Some(""),
        _ => output("sudo -n true").ok().map(|_| "sudo -n"),
    };
    sudo.filter(|_| is_installed("apt-get"))
}

/// Puts a recent `gh` and Debian's older one under `target`, where the system tests find them.
pub(crate) fn ensure_gh() -> anyhow::Result<()> {
    ensure_conda("gh=2.102.0", "gh")?;
    let folder = target().join("tools/debian-gh");
    if folder.join("usr/bin/gh").exists() {
        return Ok(());
    }
    std::fs::create_dir_all(&folder)?;
    let download = || run(command("apt-get download -qq gh").current_dir(&folder));
    if let Err(error) = download() {
        // A new machine has no list of packages yet.
        let Some(sudo) = sudo_for_apt() else { return Err(error) };
        run(&mut command(&format!("{sudo} apt-get update -qq")))?;
        download()?;
    }
    run(command("sh -c").arg("dpkg-deb --extract gh_*.deb . && rm gh_*.deb").current_dir(&folder))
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

/// Installs Python packages in an environment of their own under `target`, and returns the folder
/// of its programs. Without `venv`, Python comes from conda-forge.
pub(crate) fn ensure_pip(name: &str, requirements: &str) -> anyhow::Result<PathBuf> {
    let environment = target().join("tools").join(name);
    let programs = environment.join("bin");
    let create =
        |python: &Path| run(Command::new(python).args(["-m", "venv", "--clear"]).arg(&environment));
    if !programs.join("pip").exists() && create(Path::new("python3")).is_err() {
        create(&ensure_conda("python=3.12", "python")?)?;
    }
    let mut install = Command::new(programs.join("pip"));
    install.args(["install", "--quiet", "--disable-pip-version-check", "--requirement"]);
    run(install.arg(root().join(requirements)))?;
    Ok(programs)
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
