//! GitHub's own library.

use system_tests::package_path;

use super::*;

#[tokio::test]
async fn octokit_writes_with_the_gateway_as_its_base_url() {
    let scene = Scene::start("never").await;
    scene.push_branch().await;
    let workflow = scene.world.app.add_workflow("CI", "ci.yml");
    let run = workflow.add_run("owner", "main", "failure");
    let mut node = tokio::process::Command::new("node");
    node.arg(package_path("clients/octokit-writes.mjs")).arg(run.id().to_string()).arg(THREAD);
    node.env("NOVO_URL", &scene.key.url).env("NOVO_API_KEY", scene.key.bearer.as_ref().unwrap());
    let output = node.output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(scene.world.app.pull_request(4).merge_commit().is_some());
    assert_eq!(
        (run.attempt(), workflow.runs().len(), scene.world.app.branch(BRANCH)),
        (2, 2, None)
    );
}
