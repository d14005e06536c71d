use std::fs;

use github_sim::Role;
use serde_json::json;
use system_tests::{Client, text};

use super::{
    local_agent::{BRANCH, GUIDE, first_run},
    reader::{Reader, Slack, follow},
    terminal::Terminal,
};

/// Caddy signs a certificate itself, leaves the machine's trust alone, and needs no low port.
const CADDY_OPTIONS: &str = "{\nlocal_certs\nskip_install_trust\nhttp_port 8080\n}\n";
const CADDY_AUTHORITY: &str = ".local/share/caddy/pki/authorities/local/root.crt";

/// Steps 2 and 3, and the browser's part of step 4. Gives the gateway's and the proxy's terminals.
async fn set_up_the_server(reader: &mut Reader) -> [Terminal; 2] {
    let database = test_postgres::new_database().await;
    reader.replaces("postgres://novo:PASSWORD@db.example.com/novo?sslmode=require", database);
    reader.replaces("novo.example.com", "localhost:8443");
    reader.runs("NOVO_MASTER_KEY").await;
    let (gateway, link) = reader.leaves_running("novo serve", "link=").await;

    reader.runs("reverse_proxy").await;
    let caddyfile = reader.home.join("Caddyfile");
    let site = fs::read_to_string(&caddyfile).unwrap();
    fs::write(&caddyfile, format!("{CADDY_OPTIONS}{site}")).unwrap();
    let (proxy, _) = reader.leaves_running("caddy run", "obtained").await;
    reader.has_variable("NOVO_CA_FILE", reader.home.join(CADDY_AUTHORITY).display());

    reader.browser.does(&["connectGithub", &link]).await;
    [gateway, proxy]
}

/// Step 6.
async fn merge_as_a_member(reader: &mut Reader, slack: &Slack) {
    reader.starts("novo login").await;
    let link = reader.terminal.word_with("/oauth/authorize").await;
    reader.browser.does(&["allowLogin", "ada", &link]).await;
    reader.terminal.succeeds().await;
    reader.starts("git push").await;
    reader.approves("ada", BRANCH).await;
    reader.terminal.succeeds().await;

    let pull = reader.app.pull_requests().remove(0);
    reader.app.set_check_run(&pull.head_sha(), "test", "success");
    reader.starts("gh pr merge").await;
    let link = slack.link_beside("Merge acme/app").await;
    reader.browser.does(&["read", "ada", &link, "needs a second person"]).await;
    assert_eq!(pull.merge_commit(), None);
    reader.browser.does(&["approve", "kim", &link]).await;
    reader.terminal.succeeds().await;
    assert!(pull.merge_commit().is_some());
}

#[tokio::test]
async fn a_team_merges_through_tls_on_postgresql_and_ci_applies_its_file() {
    follow(module_path!(), async |reader| {
        for login in ["ada", "kim"] {
            reader.github.add_member("acme", login);
            reader.app.add_collaborator(login, Role::Push);
        }
        let slack = reader.has_slack().await;
        let on_the_laptop = reader.first_follows(GUIDE, first_run).await;
        reader.runs("novo export").await;
        on_the_laptop.interrupt().await;
        reader.github.installation("acme").unwrap().uninstall();

        let _server = set_up_the_server(reader).await;
        reader.runs("--name configuration").await;
        let key = reader.terminal.word_with("novo_admin_").await;
        let admin = Client::new("http://127.0.0.1:8787").with_key(&key);
        reader.replaces("novo_admin_…", key);
        reader.opens_terminal();
        assert!(reader.runs("novo apply").await.contains("+ agents/coding-agent"));
        reader.replaces("your-login", "owner");
        reader.runs("secondPersonForMerges").await;

        let with_the_admin_key = reader.opens_terminal();
        merge_as_a_member(reader, &slack).await;

        reader.terminal = with_the_admin_key;
        let file = reader.home.join("novo.yaml");
        let everybody = fs::read_to_string(&file).unwrap();
        let without_ada: Vec<_> = everybody.lines().filter(|line| !line.contains("ada")).collect();
        fs::write(&file, without_ada.join("\n")).unwrap();
        assert!(reader.runs("--dry-run").await.contains("1 to delete"));
        reader.runs("--prune").await;
        assert_eq!(admin.get("/v1/people").await.items().len(), 2);

        let agents = admin.get("/v1/agents").await.items();
        let reporter = agents.iter().find(|agent| agent["name"] == "ci-reporter").unwrap();
        let key = admin.post("/v1/keys", json!({"role": "agent", "agentId": reporter["id"]})).await;
        reader.replaces("novo_agent_…", text(&key.ok()["key"]));
        reader.has_variable("BUILD_NUMBER", 17);
        reader.opens_terminal();
        reader.runs("gh issue comment").await;
        assert_eq!(reader.app.issue(1).comments().len(), 1);
    })
    .await;
}
