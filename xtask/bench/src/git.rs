//! Managed checkouts and pushes beside direct git, on the same server.

pub(crate) mod clients;
pub(crate) mod repository;

use std::path::Path;

use base64::{Engine, prelude::BASE64_STANDARD};
use github_sim::{Repository, Visibility};
use serde_json::json;
use system_tests::{Run, Setup, World, local_command, local_shell, text};

use self::repository::Shape;
use crate::measure::{median, millis, peak_megabytes};

const ROUNDS: usize = 11;
const COMMAND_ROUNDS: usize = 201;
/// About 100 MB packed, a quarter of it in the newest commit.
const WITH_HISTORY: Shape =
    Shape { files: 5000, file_bytes: 7000, commits: 2000, files_per_commit: 8 };
/// The same size with no history, where writing the files is most of any checkout.
const ONE_COMMIT: Shape = Shape { file_bytes: 30_000, commits: 0, ..WITH_HISTORY };
const TENFOLD: Shape = Shape { files: 50_000, commits: 20_000, ..WITH_HISTORY };
const CHANGE_THREE_FILES: &str =
    "for n in 1 2 3; do date +%N >>src/0/$n.txt; done; git commit -qam Edit";

const MAX_WARM_RATIO: f64 = 0.3;
const MAX_RATIO: f64 = 1.5;
const MAX_COMMAND_ADDED_MILLIS: f64 = 3.0;
/// How much the gateway's peak memory may grow and still count as flat.
const MAX_MEMORY_RATIO: f64 = 1.25;

/// Returns whether every target is met.
pub(crate) async fn measure() -> bool {
    println!("Load average before: {}", load_average());
    let bench = Bench::start().await;
    println!("\nMedians of {ROUNDS} interleaved runs\n");
    println!("| Operation | Direct git | Novo | Ratio | Target |\n|---|---|---|---|---|");
    let mut results = Vec::new();
    results.extend(bench.checkouts("with history", &bench.with_history).await);
    results.extend(bench.checkouts("one commit", &bench.one_commit).await);
    results.push(bench.pushes(&bench.with_history[0]).await);
    results.push(bench.commands().await);
    results.push(bench.memory().await);
    println!("\nLoad average after: {}", load_average());
    !results.contains(&false)
}

struct Bench {
    world: World,
    agent: String,
    /// Copies of one repository, so that each round has one that no mirror holds.
    with_history: Vec<Repository>,
    one_commit: Vec<Repository>,
    tenfold: Repository,
    /// The setting that gives direct git a token up front, which spares it a 401.
    header: String,
}

impl Bench {
    async fn start() -> Self {
        let world = Setup::unpaced().start().await;
        world.github.set_logging(false);
        let with_history = publish(&world, "history", WITH_HISTORY, ROUNDS);
        let one_commit = publish(&world, "flat", ONE_COMMIT, ROUNDS);
        let tenfold = publish(&world, "tenfold", TENFOLD, 1).remove(0);
        let agent = world.agent_body(json!({"approval": "never", "repositories": null})).await;
        let agent = world.create_agent(agent).await;
        let header = token_header(&world);
        Self { world, agent, with_history, one_commit, tenfold, header }
    }

    /// Lets the disk finish earlier work first, so that no run pays for another's.
    async fn time(&self, work: impl Future) -> f64 {
        local_shell(self.world.folder.path(), "sync -f .");
        millis(work).await.0
    }

    async fn git(&self, folder: &Path, arguments: &[&str]) {
        let mut git = tokio::process::Command::from(local_command("git", folder));
        let status = git.args(["-c", &self.header]).args(arguments).status().await;
        assert!(status.expect("git runs").success());
    }

    async fn direct_clone(&self, repository: &Repository) -> (tempfile::TempDir, f64) {
        let (folder, url) = (tempfile::tempdir().expect("a folder"), repository.clone_url());
        let time = self.time(self.git(folder.path(), &["clone", "-q", &url, "."])).await;
        (folder, time)
    }

    /// In a new thread, so the time includes making its workspace and starting a sandbox.
    async fn checkout(&self, repository: &Repository) -> (Run, f64) {
        let run = self.world.open_run(&self.agent).await;
        let input = json!({"repository": repository.full_name()});
        let time = self.time(run.completed("github_checkout", input)).await;
        (run, time)
    }

    async fn delete_workspaces(&self) {
        for workspace in self.world.admin.get("/v1/workspaces").await.items() {
            self.world
                .admin
                .delete(&format!("/v1/workspaces/{}", text(&workspace["id"])))
                .await
                .ok();
        }
    }

    async fn checkouts(&self, shape: &str, copies: &[Repository]) -> [bool; 2] {
        let [mut direct, mut cold, mut warm] = [const { Vec::new() }; 3];
        for repository in copies {
            direct.push(self.direct_clone(repository).await.1);
            for times in [&mut cold, &mut warm] {
                times.push(self.checkout(repository).await.1);
                self.delete_workspaces().await;
            }
        }
        let [direct, cold, warm] = [direct, cold, warm].map(median);
        [
            compare(&format!("Cold checkout, {shape}"), direct, cold, MAX_RATIO),
            compare(&format!("Warm checkout, {shape}"), direct, warm, MAX_WARM_RATIO),
        ]
    }

    async fn managed_push(&self, run: &Run, repository: &Repository, change: &str) -> f64 {
        run.shell(&format!("set -e; cd *; {change}")).await;
        let input = json!({"repository": repository.full_name(), "branch": "novo/bench"});
        self.time(run.completed("github_push_branch", input)).await
    }

    async fn pushes(&self, repository: &Repository) -> bool {
        let (clone, run) =
            (self.direct_clone(repository).await.0, self.checkout(repository).await.0);
        let (mut direct, mut managed) = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            local_shell(clone.path(), CHANGE_THREE_FILES);
            let push = self.git(clone.path(), &["push", "-q", "origin", "HEAD:refs/heads/direct"]);
            direct.push(self.time(push).await);
            managed.push(self.managed_push(&run, repository, CHANGE_THREE_FILES).await);
        }
        compare("Push of three files", median(direct), median(managed), MAX_RATIO)
    }

    /// Through MCP and HTTP, as an agent sends it.
    async fn commands(&self) -> bool {
        let run = self.world.open_run(&self.agent).await;
        let (mut direct, mut managed) = (Vec::new(), Vec::new());
        for _ in 0..COMMAND_ROUNDS {
            let mut bash = local_command("/bin/bash", self.world.folder.path());
            let (outside, status) = millis(async { bash.args(["-c", "true"]).status() }).await;
            let (inside, result) =
                millis(run.client.mcp_call("shell", json!({"command": "true"}))).await;
            assert!(status.expect("bash runs").success() && !result.is_error, "{result:?}");
            direct.push(outside);
            managed.push(inside);
        }
        let (direct, managed) = (median(direct), median(managed));
        let added = managed - direct;
        let is_met = added <= MAX_COMMAND_ADDED_MILLIS;
        print!("\nA command in a warm sandbox takes {managed:.1} ms, and {direct:.1} outside it: ");
        println!("{added:.1} more, target {MAX_COMMAND_ADDED_MILLIS}{}", verdict(is_met));
        is_met
    }

    async fn memory(&self) -> bool {
        let peak_after = async |repository, megabytes: u32| {
            self.checkout(repository).await;
            let run = self.checkout(repository).await.0;
            let add_files = format!(
                "head -c {megabytes}000000 /dev/urandom | split -b 5000000; git add -A; git commit -qm Data"
            );
            self.managed_push(&run, repository, &add_files).await;
            self.delete_workspaces().await;
            peak_megabytes(self.world.server.pid())
        };
        let before = peak_after(&self.with_history[1], 10).await;
        let after = peak_after(&self.tenfold, 100).await;
        let is_flat = after <= before * MAX_MEMORY_RATIO;
        print!(
            "The gateway's peak memory is {before:.0} MB, and {after:.0} MB after checkouts and "
        );
        println!("a push at ten times the size{}", verdict(is_flat));
        is_flat
    }
}

fn token_header(world: &World) -> String {
    let token = world.github.installation("acme").expect("it is connected").token("contents:write");
    let pair = BASE64_STANDARD.encode(format!("x-access-token:{token}"));
    format!("http.extraHeader=Authorization: Basic {pair}")
}

fn publish(world: &World, name: &str, shape: Shape, copies: usize) -> Vec<Repository> {
    let source = tempfile::tempdir().expect("a folder");
    repository::generate(source.path(), shape);
    let size = local_shell(source.path(), "git count-objects -vH | sed -n 's/^size-pack: //p'");
    let (files, commits) = (shape.files, shape.commits + 1);
    println!("{name}: {files} files, {commits} commits, {}", String::from_utf8_lossy(&size).trim());
    let copy = |number| {
        let repository =
            world.github.add_repository(&format!("acme/{name}-{number}"), Visibility::Private);
        repository.import(source.path());
        repository
    };
    (0..copies).map(copy).collect()
}

/// Prints a row, and returns whether it meets its target.
fn compare(operation: &str, direct: f64, managed: f64, target: f64) -> bool {
    let ratio = managed / direct;
    let verdict = verdict(ratio <= target);
    println!("| {operation} | {direct:.0} ms | {managed:.0} ms | {ratio:.2} | {target}{verdict} |");
    ratio <= target
}

fn verdict(is_met: bool) -> &'static str {
    if is_met { "" } else { ", MISSED" }
}

fn load_average() -> String {
    let load = std::fs::read_to_string("/proc/loadavg").expect("this is Linux");
    load.split(' ').take(3).collect::<Vec<_>>().join(" ")
}
