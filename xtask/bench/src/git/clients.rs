//! Stock git through a gateway on its machine, beside direct git. GitHub is far from both.

use std::path::Path;

use serde_json::json;
use system_tests::{Setup, local_command, local_shell};

use super::{
    CHANGE_THREE_FILES, MAX_RATIO, MAX_WARM_RATIO, ROUNDS, WITH_HISTORY, compare, load_average,
    publish, token_header,
};
use crate::{
    distant,
    measure::{median, millis, peak_megabytes},
};

/// A direct clone takes nearly ten seconds.
const CLONES: usize = 3;

/// One way to the repository. Git is given its credential up front, which spares it a 401.
struct Way {
    url: String,
    header: String,
    branch: &'static str,
    folder: tempfile::TempDir,
}

impl Way {
    fn new(url: String, header: String, branch: &'static str) -> Self {
        Self { url, header, branch, folder: tempfile::tempdir().expect("a folder") }
    }

    async fn git(&self, folder: &Path, arguments: &[&str]) -> f64 {
        let mut git = tokio::process::Command::from(local_command("git", folder));
        let (time, output) =
            millis(async { git.args(["-c", &self.header]).args(arguments).output().await }).await;
        assert!(output.as_ref().is_ok_and(|output| output.status.success()), "{output:?}");
        time
    }

    async fn clone_anew(&self) -> f64 {
        local_shell(self.folder.path(), "rm -rf app; sync -f .");
        self.git(self.folder.path(), &["clone", "-q", &self.url, "app"]).await
    }

    async fn fetch(&self) -> f64 {
        self.git(&self.folder.path().join("app"), &["fetch", "-q"]).await
    }

    async fn push(&self) -> f64 {
        let clone = self.folder.path().join("app");
        local_shell(&clone, CHANGE_THREE_FILES);
        self.git(&clone, &["push", "-q", "origin", &format!("HEAD:refs/heads/{}", self.branch)])
            .await
    }
}

/// Returns whether every target is met.
pub(crate) async fn measure() -> bool {
    println!("Load average before: {}", load_average());
    let mut world = Setup::unpaced().start().await;
    world.github.set_logging(false);
    let repository = publish(&world, "history", WITH_HISTORY, 1).remove(0);
    let agent = world.local_agent(json!({"approval": "never", "repositories": null})).await;
    let key = world.agent_key(&agent).await.bearer.expect("the client has a key");
    let [web, api] = [world.github.web_url(), world.github.api_url()]
        .map(|url| distant::start(url).expect("a free port"));
    let settings = world.server.settings.clone();
    world.server.settings =
        settings.with("NOVO_GITHUB_WEB_URL", &web).with("NOVO_GITHUB_API_URL", api);
    world.server.restart().await;

    let at = |base: &str| format!("{}/{}.git", base.trim_end_matches('/'), repository.full_name());
    let bearer = format!("http.extraHeader=Authorization: Bearer {key}");
    let direct = Way::new(at(&web), token_header(&world), "direct");
    let through = Way::new(at(&world.server.url), bearer, "novo/bench");

    let cold = through.clone_anew().await;
    let [mut clones, mut fetches, mut pushes] = [const { Vec::new() }; 3];
    for _ in 0..CLONES {
        clones.push((direct.clone_anew().await, through.clone_anew().await));
    }
    for round in 0..ROUNDS {
        repository.write("news.txt", round.to_string());
        fetches.push((direct.fetch().await, through.fetch().await));
    }
    // The direct pushes move a branch each time, which the gateway must take in as it would a colleague's.
    for _ in 0..ROUNDS {
        pushes.push((direct.push().await, through.push().await));
    }

    println!("\nGitHub behind 50 ms and 100 Mbit/s. Medians of interleaved runs\n");
    println!("| Operation | Direct git | Novo | Ratio | Target |\n|---|---|---|---|---|");
    let rows = [
        ("Clone from a warm mirror", clones, MAX_WARM_RATIO),
        ("Fetch of a new commit", fetches, MAX_RATIO),
        ("Push of three files", pushes, MAX_RATIO),
    ];
    let results = rows.map(|(operation, times, target)| {
        let (direct, through): (Vec<_>, Vec<_>) = times.into_iter().unzip();
        compare(operation, median(direct), median(through), target)
    });
    let memory = peak_megabytes(world.server.pid());
    println!("\nThe first clone, with no mirror, took {cold:.0} ms. Peak memory: {memory:.0} MB");
    !results.contains(&false)
}
