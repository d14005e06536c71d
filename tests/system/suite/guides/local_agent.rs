use super::{
    reader::{Reader, follow},
    terminal::Terminal,
};

pub(super) const GUIDE: &str = "local-agent";
/// Matches the label of the scope `branch`.
pub(super) const BRANCH: &str = "^This branch";

/// Steps 1 and 2. Gives the terminal that the gateway runs in.
pub(super) async fn first_run(reader: &mut Reader) -> Terminal {
    let (gateway, link) = reader.leaves_running("novo serve", "link=").await;
    reader.browser.does(&["connectGithub", &link]).await;
    reader.browser.does(&["createAgent"]).await;
    gateway
}

/// Gives what the block prints.
pub(super) async fn first_login(reader: &mut Reader) -> String {
    reader.starts("novo login").await;
    let link = reader.terminal.word_with("/oauth/authorize").await;
    reader.browser.does(&["allowFirstLogin", &link]).await;
    reader.terminal.succeeds().await
}

/// Steps 1 to 4.
pub(super) async fn up_to_the_clone(reader: &mut Reader) -> Terminal {
    let gateway = first_run(reader).await;
    first_login(reader).await;
    assert!(reader.runs("git clone").await.contains("It crashes"));
    gateway
}

#[tokio::test]
async fn a_first_run_ends_in_a_pull_request_on_one_approval() {
    follow(module_path!(), async |reader| {
        let _gateway = up_to_the_clone(reader).await;
        let main = reader.app.branch("main");

        reader.starts("git push --set-upstream").await;
        reader.approves("owner", BRANCH).await;
        reader.terminal.succeeds().await;
        reader.runs("gh pr create").await;
        assert_eq!(reader.app.pull_requests()[0].head(), "novo/first-change");

        reader.starts("HEAD:main").await;
        reader.terminal.fails().await;
        assert_eq!(reader.app.branch("main"), main);
    })
    .await;
}
