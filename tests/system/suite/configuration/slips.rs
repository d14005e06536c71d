//! A file that is valid, but may not do what its writer means.

use super::*;

impl Job {
    async fn warnings(&self, content: impl AsRef<[u8]>, flags: &[&str]) -> String {
        let file = self.file(content);
        let output = self.settings.run(&[&["apply", file.as_str()], flags].concat()).await;
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{said}");
        said
    }
}

#[tokio::test]
async fn what_an_admin_has_disabled_stays_so_until_the_file_enables_it() {
    let job = Job::with_acme().await;
    let stopped =
        [("agents", "support"), ("people", "Kim"), ("tool-servers", "docs"), ("notifiers", "ops")];
    for (list, name) in stopped {
        let path = format!("/v1/{list}/{}", text(&job.named(list, name).await["id"]));
        job.world.admin.patch(&path, json!({"enabled": false})).await.ok();
    }
    let edited = ACME.replace("role: member", "role: approver");
    let warnings = job.warnings(&edited, &["--prune"]).await;
    assert_eq!(warnings.matches("stays disabled").count(), stopped.len(), "{warnings}");
    for (list, name) in stopped {
        assert_eq!(job.named(list, name).await["enabled"], false, "{name}");
    }

    job.apply(job.export().await.replace("enabled: false", "enabled: true"), &[]).await;
    for (list, name) in stopped {
        assert_eq!(job.named(list, name).await["enabled"], true, "{name}");
    }
}

#[tokio::test]
async fn pruning_does_not_let_a_disabled_member_of_a_group_back_in() {
    let job = Job::start().await;
    job.apply("people: [{email: kim@example.com, name: Kim, role: none, enabled: false}]", &[])
        .await;
    job.apply("people: []", &["--prune"]).await;
    assert_eq!(job.named("people", "Kim").await["enabled"], false);
}

#[tokio::test]
async fn each_likely_slip_gets_a_warning_and_a_sound_file_gets_none() {
    let job = Job::with_acme().await;
    assert_eq!(job.warnings(ACME, &["--prune"]).await, "");
    for (file, words) in [
        (ACME.replace("acme/web-*", "acme/wbe-*"), "agents/fixer: acme/wbe-* matches no"),
        (ACME.replace(":1/mcp", ":2/mcp"), "toolServers/docs: the Secret in its `auth`"),
        (ACME.replace("support", "helpdesk"), "agents/support: deleting it ends its keys"),
        ("people: []".to_owned(), "agents/fixer: its `approvers` names ada"),
        ("secrets: [{name: npm}, {name: billing token}]".to_owned(), "NOVO_SECRET_OPS_URL is set"),
    ] {
        let warnings = job.warnings(file, &["--dry-run", "--prune"]).await;
        assert!(warnings.contains(&format!("warning: {words}")), "{warnings}");
    }
}

#[tokio::test]
async fn a_key_for_a_misspelt_organization_comes_with_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    let settings = Settings::new(folder.path());
    for (name, is_warned) in [("acme", false), ("acme", false), ("acne", true)] {
        let output = settings.run(&["keys", "create", "--org", name, "--role", "admin"]).await;
        let said = String::from_utf8(output.stderr).unwrap();
        assert_eq!(said.contains("creates an empty one"), is_warned, "{said}");
    }
}
