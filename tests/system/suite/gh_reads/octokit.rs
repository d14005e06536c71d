//! GitHub's own library.

use system_tests::package_path;

use super::*;

#[tokio::test]
async fn octokit_reads_with_the_gateway_as_its_base_url() {
    let scene = Scene::start().await;
    let mut node = tokio::process::Command::new("node");
    node.arg(package_path("clients/octokit-reads.mjs")).arg(scene.workflow_run.to_string());
    node.env("NOVO_URL", &scene.key.url).env("NOVO_API_KEY", scene.key.bearer.as_ref().unwrap());
    let output = node.output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(scene.take_reads() > 0);
}
