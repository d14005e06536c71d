//! `cargo xtask`. It depends on almost nothing, so that it starts quickly on a new machine.

mod conformance;
mod dist;
mod fuzz;
mod layers;
mod package;
mod packages;
mod shell;
mod test;

use std::process::Command;

use anyhow::bail;

const USAGE: &str = "\
usage: cargo xtask COMMAND

  test           install what is missing, then run every check
  generate       rewrite the generated files, which `test` checks
  conformance    judge the API with schemathesis, and MCP with its suite; or add `api`, `mcp` or
                 `mcp-client`
  clients [RUN]  drive the real Claude Code and Codex; or one of claude-mcp, codex-mcp, claude-gh, codex-gh
  package        install the gateway and the SDK outside the checkout, and try them
  dist           make an archive of the release binary with its checksum, and try it
  live OWNER/REPO
                 try every tool, git and gh on a scratch repository; --help has its options
  demo [--keep]  narrate the main job against the simulator; --keep leaves it running
  bench [PART]   measure the release binary: peers, kept, scale, postgres, import, round-trips,
                 issue-to-merge, survey, exec, git, git-clients, or all
  bench alone    only Novo's side of `peers`, for a profiler
  bench waits [SCENE]
                 only the survey's longer waits: git, gh, sign-in, apply, checkouts and more
  bench history  compare a million records with a thousand
  chaos          send 10,000 writes through 200 kills; --help has its options
  fuzz [SECONDS] fuzz each parser of outside input, by default for 180 s
  gitea          check the git transport against Gitea, which micromamba installs";

fn main() -> anyhow::Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    match arguments.as_slice() {
        ["test"] => test::run_all(),
        ["conformance"] => {
            conformance::mcp("mcp").and(conformance::mcp("mcp-client")).and(conformance::api(&[]))
        }
        ["conformance", "api", options @ ..] => conformance::api(options),
        ["conformance", part @ ("mcp" | "mcp-client")] => conformance::mcp(part),
        ["clients", runs @ ..] => {
            packages::ensure(packages::FOR_GATEWAY)?;
            packages::ensure(packages::FOR_TESTS)?;
            packages::ensure_gh()?;
            packages::ensure_npm("xtask/clients")?;
            shell::run_program("clients", runs)
        }
        ["package"] => package::prove(),
        ["dist"] => dist::make(),
        ["live", options @ ..] => shell::run_program("live", options),
        ["generate"] => {
            packages::ensure_npm("sdk")?;
            let mut tests = shell::command("cargo test --workspace generated");
            shell::run(tests.env("UPDATE_GENERATED", "1"))
        }
        ["demo", options @ ..] => {
            packages::ensure(packages::FOR_GATEWAY)?;
            packages::ensure(packages::FOR_DEMO)?;
            shell::run_program("demo", options)
        }
        ["chaos", options @ ..] => {
            packages::ensure(packages::FOR_GATEWAY)?;
            packages::ensure(packages::FOR_TESTS)?;
            shell::run_program("chaos", options)
        }
        ["fuzz", options @ ..] => fuzz::run_targets(options),
        ["bench", part @ ..] => bench(part),
        ["gitea"] => {
            packages::ensure(packages::FOR_GATEWAY)?;
            let gitea = packages::ensure_conda("gitea=1.25.5", "gitea")?;
            shell::run(shell::build_program("gitea")?.arg(gitea))
        }
        _ => bail!("{USAGE}"),
    }
}

fn bench(part: &[&str]) -> anyhow::Result<()> {
    packages::ensure(packages::FOR_GATEWAY)?;
    packages::ensure(packages::FOR_TESTS)?;
    packages::ensure_gh()?;
    for folder in ["tests/system", "xtask/bench/peers", "sdk"] {
        packages::ensure_npm(folder)?;
    }
    shell::run(&mut shell::command("npm run --silent --prefix sdk build"))?;
    // In one command, so that all three share their dependencies' features and are built once.
    shell::run(&mut shell::command("cargo build --release --package novo --package bench --bins"))?;
    shell::run(Command::new(shell::target().join("release/bench")).args(part))
}
