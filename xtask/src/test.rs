//! `cargo xtask test`: every check, the quickest first.

use crate::{
    layers, packages,
    shell::{command, run},
};

pub(crate) fn run_all() -> anyhow::Result<()> {
    packages::ensure(packages::FOR_DEMO)?;
    packages::ensure(packages::FOR_TESTS)?;
    packages::ensure_npm("tests/system")?;
    run(&mut command("cargo fmt --all --check"))?;
    layers::check()?;
    run(&mut command("cargo clippy --workspace --all-targets --locked -- -D warnings"))?;
    // Most tests wait on other processes, so more of them run at once than there are cores.
    let threads = std::thread::available_parallelism().map_or(2, usize::from) * 2;
    run(command("cargo test --workspace --locked").env("RUST_TEST_THREADS", threads.to_string()))
}
