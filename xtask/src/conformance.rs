//! `cargo xtask conformance`: schemathesis and the MCP conformance suite. They are too slow, and
//! need too much, to be part of `cargo xtask test`.

use std::path::Path;

use crate::{
    packages,
    shell::{build_program, output, run},
};

const FOLDER: &str = "tests/system/conformance";
/// The MCP suite crashes on older ones.
const NODE_VERSION: u32 = 22;

pub(crate) fn api(options: &[&str]) -> anyhow::Result<()> {
    let programs = packages::ensure_pip("schemathesis", &format!("{FOLDER}/requirements.txt"))?;
    judge(Some(&programs), "api", options)
}

/// `part` is `mcp` for the gateway as a server, and `mcp-client` for it as a client.
pub(crate) fn mcp(part: &str) -> anyhow::Result<()> {
    packages::ensure(packages::FOR_TESTS)?;
    packages::ensure_npm(FOLDER)?;
    let version = output("node --print parseInt(process.versions.node)")?;
    if version.trim().parse::<u32>()? >= NODE_VERSION {
        return judge(None, part, &[]);
    }
    let node = packages::ensure_conda(&format!("nodejs={NODE_VERSION}"), "node")?;
    judge(node.parent(), part, &[])
}

/// The folder `programs` comes first on the `PATH`.
fn judge(programs: Option<&Path>, part: &str, options: &[&str]) -> anyhow::Result<()> {
    packages::ensure(packages::FOR_GATEWAY)?;
    let usual = std::env::var_os("PATH").unwrap_or_default();
    let first = programs.map(Path::to_owned);
    let path = std::env::join_paths(first.into_iter().chain(std::env::split_paths(&usual)))?;
    run(build_program("conformance")?.arg(part).args(options).env("PATH", path))
}
