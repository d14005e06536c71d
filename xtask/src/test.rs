//! `cargo xtask test`: every check, the quickest first.

use crate::{
    layers, packages,
    shell::{command, run},
};

pub(crate) fn run_all() -> anyhow::Result<()> {
    packages::ensure(packages::FOR_GATEWAY)?;
    packages::ensure(packages::FOR_TESTS)?;
    packages::ensure_gh()?;
    packages::ensure_conda("git-lfs", "git-lfs")?;
    packages::ensure_conda("caddy", "caddy")?;
    packages::ensure_pip("python-mcp", "tests/system/suite/adapters/python/requirements.txt")?;
    packages::ensure_npm("tests/system")?;
    packages::ensure_npm("sdk")?;
    run(&mut command("cargo fmt --all --check"))?;
    layers::check()?;
    // The SDK's source compiles by itself, and the lint of its tests needs the result.
    run(&mut command("npm run --silent --prefix sdk build"))?;
    run(&mut command("npm run --silent --prefix sdk lint"))?;
    run(&mut command("npm run --silent --prefix sdk check:console"))?;
    run(&mut command("cargo clippy --workspace --all-targets --locked -- -D warnings"))?;
    let mut documentation = command("cargo doc --workspace --no-deps --locked");
    run(documentation.env("RUSTDOCFLAGS", "-D warnings"))?;
    // Most tests wait on other processes, so more of them run at once than there are cores.
    let threads = std::thread::available_parallelism().map_or(2, usize::from) * 2;
    let mut tests = command("cargo test --workspace --locked --no-fail-fast");
    run(tests.env("RUST_TEST_THREADS", threads.to_string()))
}
