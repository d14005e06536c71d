//! `cargo xtask package`: installs the gateway and the SDK as their users would, and has each do
//! the main job outside the checkout. Nothing is published.

use std::{
    fmt::Write,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Context;

use crate::{
    packages,
    shell::{build_program, command, root, run},
};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// A user has none of this shell's build settings.
const BUILD_SETTINGS: [&str; 4] =
    ["CARGO_BUILD_", "CARGO_PROFILE_", "CARGO_RESOLVER_", "CARGO_TARGET_"];

/// A temporary folder, which every command runs in.
struct Scratch(PathBuf);

pub(crate) fn prove() -> anyhow::Result<()> {
    packages::ensure(packages::FOR_GATEWAY)?;
    packages::ensure(packages::FOR_TESTS)?;
    packages::ensure_npm("sdk")?;
    let scratch =
        Scratch(std::env::temp_dir().join(format!("novo-package-{}", std::process::id())));
    fs::create_dir(&scratch.0)?;
    let outcome = scratch.prove();
    outcome.with_context(|| format!("what was built is left in {}", scratch.0.display()))?;
    eprintln!("The gateway works from git and from its crates, and the SDK from its archive.");
    Ok(fs::remove_dir_all(&scratch.0)?)
}

impl Scratch {
    fn prove(&self) -> anyhow::Result<()> {
        let repository = self.snapshot()?;
        self.install_sdk()?;
        let crates = self.unpack_crates()?;
        let url = format!("file://{}", repository.display());
        self.install_and_try("from-git", &["--git", &url, "novo"])?;
        self.install_and_try("from-crates", &["--path", &crates.to_string_lossy()])
    }

    fn command(&self, line: &str) -> Command {
        let mut command = command(line);
        for (name, _) in std::env::vars() {
            if BUILD_SETTINGS.iter().any(|prefix| name.starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        // Both installs then share the dependencies' build. A packaged crate has no profiles.
        command
            .env("CARGO_TARGET_DIR", self.0.join("target"))
            .env("CARGO_PROFILE_DEV_DEBUG", "false");
        command.current_dir(&self.0);
        command
    }

    /// A repository of the working tree as it is, committed or not.
    fn snapshot(&self) -> anyhow::Result<PathBuf> {
        let repository = self.0.join("source.git");
        run(self.command("git init --quiet --bare").arg(&repository))?;
        let author = "-c user.name=xtask -c user.email=xtask@localhost -c commit.gpgSign=false";
        for line in ["git add --all".into(), format!("git {author} commit --quiet -m Snapshot")] {
            run(command(&line).env("GIT_DIR", &repository).env("GIT_WORK_TREE", root()))?;
        }
        run(&mut self.command("git clone --quiet source.git source"))?;
        Ok(repository)
    }

    /// Returns the folder of the crate `novo`, in which the other crates stand in for a registry.
    fn unpack_crates(&self) -> anyhow::Result<PathBuf> {
        let mut names = vec!["novo".to_owned()];
        for folder in fs::read_dir(root().join("crates"))? {
            names.push(format!("novo-{}", folder?.file_name().display()));
        }
        // Installing them is the verification.
        let package = format!("cargo package --quiet --no-verify -p {}", names.join(" -p "));
        run(self.command(&package).current_dir(self.0.join("source")))?;
        let mut patches = "[patch.crates-io]\n".to_owned();
        for name in &names {
            run(&mut self.command(&format!("tar -xzf target/package/{name}-{VERSION}.crate")))?;
            if name != "novo" {
                writeln!(patches, "{name} = {{ path = \"../{name}-{VERSION}\" }}")?;
            }
        }
        let binary = self.0.join(format!("novo-{VERSION}"));
        fs::create_dir(binary.join(".cargo"))?;
        fs::write(binary.join(".cargo/config.toml"), patches)?;
        // Points the packaged lock file at those folders, and keeps every other version.
        run(self.command("cargo update --quiet --workspace").current_dir(&binary))?;
        Ok(binary)
    }

    fn install_sdk(&self) -> anyhow::Result<()> {
        run(command("npm pack --silent --pack-destination")
            .arg(&self.0)
            .current_dir(root().join("sdk")))?;
        fs::write(self.0.join("package.json"), r#"{"private": true, "type": "module"}"#)?;
        run(&mut self.command(&format!("npm install --silent ./novoagents-{VERSION}.tgz")))?;
        fs::copy(root().join("sdk/examples/first-write.js"), self.0.join("first-write.js"))?;
        Ok(())
    }

    fn install_and_try(&self, name: &str, source: &[&str]) -> anyhow::Result<()> {
        run(self
            .command(&format!("cargo install --quiet --locked --debug --root {name}"))
            .args(source))?;
        let binary = self.0.join(name).join("bin/novo");
        self.run_with(&binary, "demo", &[])?;
        self.run_with(&binary, "with-gateway", &["node", "first-write.js"])
    }

    /// Runs the demo or a program of `tests/system` on the installed binary.
    fn run_with(&self, binary: &Path, program: &str, arguments: &[&str]) -> anyhow::Result<()> {
        let mut program = build_program(program)?;
        run(program.args(arguments).env("CARGO_BIN_EXE_novo", binary).current_dir(&self.0))
    }
}
