//! `cargo xtask`. It depends on almost nothing, so that it starts quickly on a new machine.

mod conformance;
mod fuzz;
mod layers;
mod package;
mod packages;
mod shell;
mod test;

use anyhow::bail;

const USAGE: &str = "\
usage: cargo xtask COMMAND

  test           install what is missing, then run every check
  generate       rewrite the generated files, which `test` checks
  conformance    judge the API with schemathesis, and /mcp with its suite; or add `api` or `mcp`
  package        install the gateway and the SDK outside the checkout, and try them
  demo [--keep]  narrate the main job against the simulator; --keep leaves it running
  bench [PART]   measure the release binary: peers, scale, import, git, or all of them
  bench history  compare a million records with a thousand
  chaos          send 10,000 writes through 200 kills; --help has its options
  fuzz [SECONDS] fuzz each parser of outside input, by default for 180 s
  gitea          check the git transport against Gitea, which micromamba installs";

fn main() -> anyhow::Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    match arguments.as_slice() {
        ["test"] => test::run_all(),
        ["conformance"] => conformance::mcp().and(conformance::api(&[])),
        ["conformance", "api", options @ ..] => conformance::api(options),
        ["conformance", "mcp"] => conformance::mcp(),
        ["package"] => package::prove(),
        ["generate"] => {
            packages::ensure_npm("sdk")?;
            let mut tests = shell::command("cargo test --workspace generated");
            shell::run(tests.env("UPDATE_GENERATED", "1"))
        }
        ["demo", options @ ..] => {
            packages::ensure(packages::FOR_DEMO)?;
            shell::run_program("dev", "demo", options)
        }
        ["bench", "git"] => bench_git(),
        ["chaos", options @ ..] => {
            packages::ensure(packages::FOR_DEMO)?;
            packages::ensure(packages::FOR_TESTS)?;
            shell::run_program("dev", "chaos", options)
        }
        ["fuzz", options @ ..] => fuzz::run_targets(options),
        ["bench", "history"] => shell::run_program("release", "bench-history", &[]),
        ["bench", part @ ..] => {
            packages::ensure_npm("tests/system")?;
            packages::ensure_npm("tests/system/peers")?;
            let api = shell::run_program("release", "bench", part);
            if part.is_empty() { api.and(bench_git()) } else { api }
        }
        ["gitea"] => {
            packages::ensure(packages::FOR_DEMO)?;
            let gitea = packages::ensure_conda("gitea=1.25.5", "gitea")?;
            shell::run(shell::build_program("dev", "gitea")?.arg(gitea))
        }
        _ => bail!("{USAGE}"),
    }
}

fn bench_git() -> anyhow::Result<()> {
    packages::ensure(packages::FOR_DEMO)?;
    shell::run_program("release", "bench-git", &[])
}
