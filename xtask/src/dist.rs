//! `cargo xtask dist`: the release binary in an archive with a checksum, tried without Rust.

use std::{fs, path::Path, process::Command};

use crate::{
    packages,
    shell::{build_program, command, output, root, run, target},
};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const DOCUMENTS: [&str; 4] = ["README.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT"];
/// Where a system's own programs are, and no Rust toolchain.
const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

pub(crate) fn make() -> anyhow::Result<()> {
    packages::ensure(packages::FOR_GATEWAY)?;
    packages::ensure(packages::FOR_DEMO)?;
    run(&mut command("cargo build --profile fastest --locked --package novo"))?;
    let name = format!("novo-{VERSION}-{}", output("rustc --print host-tuple")?.trim());
    let dist = target().join("dist");
    let (folder, archive) = (dist.join(&name), format!("{name}.tar.gz"));
    if dist.exists() {
        fs::remove_dir_all(&dist)?;
    }
    fs::create_dir_all(&folder)?;
    fs::copy(target().join("fastest/novo"), folder.join("novo"))?;
    for document in DOCUMENTS {
        fs::copy(root().join(document), folder.join(document))?;
    }
    run(command("cp -R docs").arg(&folder))?;
    let in_dist = |script: String| run(command("sh -ec").arg(script).current_dir(&dist));
    in_dist(format!(
        "tar --owner=0 --group=0 --sort=name -czf {archive} {name}; sha256sum {archive} >{archive}.sha256"
    ))?;

    // What is tried is what a user gets out of the archive.
    fs::remove_dir_all(&folder)?;
    in_dist(format!("sha256sum --check {archive}.sha256; tar -xzf {archive}"))?;
    run(&mut demo_without_rust(&folder.join("novo"))?)?;
    fs::remove_dir_all(&folder)?;
    eprintln!("{} does the main job. Its checksum is beside it.", dist.join(archive).display());
    Ok(())
}

/// The demo with an empty environment, and with the toolchain's folders and the source of the
/// gateway hidden.
fn demo_without_rust(binary: &Path) -> anyhow::Result<Command> {
    let demo = build_program("demo")?;
    let mut sandbox = command("bwrap --dev-bind / / --clearenv");
    let toolchain = output("rustc --print sysroot")?;
    for hidden in [toolchain.trim().into(), root().join("crates"), root().join("migrations")] {
        sandbox.arg("--tmpfs").arg(hidden);
    }
    sandbox.args(["--setenv", "PATH", SYSTEM_PATH, "--setenv", "CARGO_BIN_EXE_novo"]).arg(binary);
    sandbox.arg(demo.get_program());
    Ok(sandbox)
}
