use super::{
    local_agent::{GUIDE, up_to_the_clone},
    reader::follow,
};

const INBOX: &str = "http://127.0.0.1:8787/console/approvals";
const MIGRATION: &str = "migrations/add-nickname.sql";

#[tokio::test]
async fn only_triage_and_a_migration_need_a_decision() {
    follow(module_path!(), async |reader| {
        let slack = reader.has_slack().await;
        let _gateway = reader.first_follows(GUIDE, up_to_the_clone).await;

        reader.starts("gh issue close").await;
        reader.browser.does(&["approveFromInbox", "owner", INBOX, "^Triage"]).await;
        reader.terminal.succeeds().await;
        assert!(!reader.app.issue(1).is_open());
        reader.runs("approvals standing").await;
        let standing = reader.terminal.word_with("sta_").await;
        reader.replaces("sta_…", standing);
        reader.runs("approvals withdraw").await;

        let changes = reader.runs("--dry-run").await;
        assert!(changes.contains("rules") && !changes.contains("capabilities"), "{changes}");
        reader.runs("novo apply").await;
        reader.runs("gh pr create").await;
        assert_eq!(reader.app.pull_requests()[0].head(), "novo/second-change");

        reader.runs("slack.yaml").await;
        reader.starts(MIGRATION).await;
        let link = slack.link_beside("novo/second-change").await;
        assert_eq!(reader.app.read("novo/second-change", MIGRATION), None);
        reader.browser.does(&["approve", "owner", &link]).await;
        reader.terminal.succeeds().await;
        assert!(reader.app.read("novo/second-change", MIGRATION).is_some());
    })
    .await;
}
