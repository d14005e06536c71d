//! Requests that do not depend on each other are in flight together.

use futures_util::future::{join, join_all};
use github_sim::{Fault, InjectedFault};
use serde_json::{Value, json};

use super::scene::{BRANCH, Scene};

impl Scene {
    /// A call that must complete although GitHub answers none of `paths` until all have arrived.
    async fn reads_together(&self, tool: &str, input: Value, paths: &[&str]) {
        let paths: Vec<_> = paths.iter().map(|path| format!("/repos/acme/app{path}")).collect();
        let held: Vec<_> =
            paths.iter().map(|path| self.github().inject(Fault::on("GET", path).hold())).collect();
        let release = async {
            join_all(held.iter().map(InjectedFault::reached)).await;
            held.iter().for_each(InjectedFault::release);
        };
        let (call, ()) = join(self.done(tool, input), release).await;
        // A request that had timed out would have been sent again.
        for path in paths {
            let reads =
                call.requests.iter().filter(|sent| sent.method == "GET" && sent.path == path);
            assert_eq!(reads.count(), 1, "{path}");
        }
    }
}

#[tokio::test]
async fn independent_reads_do_not_wait_for_each_other() {
    let scene = Scene::start().await;
    let input = json!({"branch": "novo/named", "base": "main"});
    scene.reads_together("github_create_branch", input, &["", "/git/ref/heads/main"]).await;

    scene.push_change().await;
    scene.done("github_create_pull_request", json!({"branch": BRANCH, "title": "Fix"})).await;
    let input = json!({"number": 1, "base": "main"});
    scene.reads_together("github_update_pull_request", input, &["", "/pulls/1"]).await;
    let input = json!({"number": 1, "comments": true});
    scene
        .reads_together("github_get_pull_request", input, &["/pulls/1", "/issues/1/comments"])
        .await;

    scene.repo.open_issue("reporter", "Title", "").comment("owner", "Thanks");
    let input = json!({"number": 2, "comments": true});
    scene.reads_together("github_get_issue", input, &["/issues/2", "/issues/2/comments"]).await;
}
