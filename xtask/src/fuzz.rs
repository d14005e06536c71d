//! `cargo xtask fuzz`: libFuzzer on the stable toolchain. The code has no `unsafe`, so it needs no
//! sanitizer.

use std::fs;

use anyhow::{Context, ensure};

use crate::shell::{command, output, root, run};

const TARGETS: [&str; 8] = [
    "signature_header",
    "git_framing",
    "git_request",
    "search_query",
    "openapi",
    "graphql_document",
    "rest_target",
    "api_write",
];
const DEFAULT_SECONDS: &str = "180";
const COVERAGE: &str = "-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares";

/// `options` are the seconds for each target, and then the targets if not all.
pub(crate) fn run_targets(options: &[&str]) -> anyhow::Result<()> {
    let (seconds, chosen) = options.split_first().unwrap_or((&DEFAULT_SECONDS, &[]));
    let seconds: u32 = seconds.parse().context("give the seconds for each target first")?;
    ensure!(chosen.iter().all(|name| TARGETS.contains(name)), "the targets are {TARGETS:?}");

    let folder = root().join("fuzz");
    // So that the libraries have the versions that the gateway is built with.
    fs::copy(root().join("Cargo.lock"), folder.join("Cargo.lock"))?;
    // Naming the platform keeps the counters out of build scripts.
    let platform = output("rustc --print host-tuple")?;
    let mut build = command(&format!("cargo build --target-dir target --target {platform}"));
    run(build.current_dir(&folder).env("RUSTFLAGS", COVERAGE))?;

    for target in if chosen.is_empty() { &TARGETS } else { chosen } {
        fs::create_dir_all(folder.join("findings").join(target))?;
        let program = folder.join("target").join(platform.trim()).join("debug").join(target);
        run(std::process::Command::new(program).current_dir(&folder).args([
            &format!("-max_total_time={seconds}"),
            "-timeout=10",
            "-artifact_prefix=findings/",
            &format!("findings/{target}"),
            &format!("seeds/{target}"),
        ]))?;
    }
    Ok(())
}
