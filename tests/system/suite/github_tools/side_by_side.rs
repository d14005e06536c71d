//! Requests that do not depend on each other are in flight together.

use futures_util::future::{join, join_all};
use github_sim::{Fault, File, InjectedFault};
use serde_json::{Value, json};

use super::scene::{BRANCH, Call, Scene};

impl Scene {
    /// A call that must complete although GitHub answers none of `paths` until all have arrived.
    async fn reads_together(&self, tool: &str, input: Value, paths: &[&str]) -> Call {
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
                call.requests.iter().filter(|sent| sent.method == "GET" && sent.named_path == path);
            assert_eq!(reads.count(), 1, "{path}");
        }
        call
    }
}

#[tokio::test]
async fn independent_reads_do_not_wait_for_each_other() {
    let scene = Scene::start().await;
    let input = json!({"branch": "novo/named", "base": "main"});
    scene.reads_together("github_create_branch", input, &["", "/git/ref/heads/main"]).await;

    scene.push_change().await;
    scene.done("github_create_pull_request", json!({"branch": BRANCH, "title": "Fix"})).await;
    let input = json!({"number": 1, "comments": true});
    scene
        .reads_together("github_get_pull_request", input, &["/pulls/1", "/issues/1/comments"])
        .await;

    scene.repo.open_issue("reporter", "Title", "").comment("owner", "Thanks");
    let input = json!({"number": 2, "comments": true});
    scene.reads_together("github_get_issue", input, &["/issues/2", "/issues/2/comments"]).await;
}

async fn with_deep_files() -> Scene {
    let scene = Scene::start().await;
    let files = [("a/b/file", File::from("old")), ("a/b/link", File::Symlink("file".into()))];
    scene.repo.commit("main", "Add", files);
    scene.done("github_create_branch", json!({"branch": BRANCH})).await;
    scene
}

fn commit(path: &str) -> Value {
    json!({"branch": BRANCH, "message": "Edit", "files": [{"path": path, "content": "new"}]})
}

#[tokio::test]
async fn the_directories_on_a_path_are_read_together() {
    let scene = with_deep_files().await;
    let root = format!("/git/trees/{}", scene.repo.branch(BRANCH).unwrap());
    let paths = [&*root, &format!("{root}%3Aa"), &format!("{root}%3Aa%2Fb")];
    let call = scene.reads_together("github_commit_files", commit("a/b/file"), &paths).await;
    assert_eq!(call.requests.iter().filter(|sent| sent.path.contains("/trees/")).count(), 3);
}

#[tokio::test]
async fn a_directory_that_was_read_by_path_counts_only_if_its_parent_names_it() {
    let scene = with_deep_files().await;
    let path = format!("/repos/acme/app/git/trees/{}%3Aa%2Fb", scene.repo.branch(BRANCH).unwrap());
    let another = json!({"sha": "1".repeat(40), "tree": []}).to_string();
    for fault in [Fault::on("GET", &path).status(404), Fault::on("GET", &path).answer(200, another)]
    {
        let fault = scene.github().inject(fault);
        let refusal =
            scene.refused("github_commit_files", commit("a/b/link"), "invalid_input").await;
        assert!(refusal.contains("symbolic link") && fault.hits() == 1, "{refusal}");
    }
}
