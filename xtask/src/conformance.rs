//! `cargo xtask conformance`: schemathesis and the MCP conformance suite. They are too slow, and
//! need too much, to be part of `cargo xtask test`.

use std::{path::Path, process::Command};

use anyhow::Context;

use crate::{
    packages,
    shell::{build_program, command, output, root, run, target},
};

const FOLDER: &str = "tests/system/conformance";
/// The MCP suite crashes on older ones.
const NODE_VERSION: u32 = 22;

pub(crate) fn api(options: &[&str]) -> anyhow::Result<()> {
    let environment = target().join("tools/schemathesis");
    if !environment.join("bin/pip").exists() {
        run(command("python3 -m venv").arg(&environment))
            .context("schemathesis needs Python 3 with `venv`: on Debian, install python3-venv")?;
    }
    let mut install = Command::new(environment.join("bin/pip"));
    install.args(["install", "--quiet", "--requirement"]);
    run(install.arg(root().join(FOLDER).join("requirements.txt")))?;
    judge(Some(&environment.join("bin")), "api", options)
}

pub(crate) fn mcp() -> anyhow::Result<()> {
    packages::ensure(packages::FOR_TESTS)?;
    packages::ensure_npm(FOLDER)?;
    let version = output("node --print parseInt(process.versions.node)")?;
    if version.trim().parse::<u32>()? >= NODE_VERSION {
        return judge(None, "mcp", &[]);
    }
    let node = packages::ensure_conda(&format!("nodejs={NODE_VERSION}"), "node")?;
    judge(node.parent(), "mcp", &[])
}

/// The folder `programs` comes first on the `PATH`.
fn judge(programs: Option<&Path>, part: &str, options: &[&str]) -> anyhow::Result<()> {
    packages::ensure(packages::FOR_GATEWAY)?;
    let usual = std::env::var_os("PATH").unwrap_or_default();
    let first = programs.map(Path::to_owned);
    let path = std::env::join_paths(first.into_iter().chain(std::env::split_paths(&usual)))?;
    run(build_program("conformance")?.arg(part).args(options).env("PATH", path))
}
