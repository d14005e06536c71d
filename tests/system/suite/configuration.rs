//! `novo export` and `novo apply`.

mod refusals;
mod secrets;
mod slips;

use serde_json::{Value, json};
use system_tests::{Settings, Setup, World, text};

/// One resource of each kind, exactly as `novo export` prints them.
const ACME: &str = include_str!("configuration/acme.yaml");
const VARIABLES: [(&str, &str); 3] = [
    ("NOVO_SECRET_BILLING_TOKEN", "billing-token-value"),
    ("NOVO_SECRET_NPM", "npm-token-value"),
    ("NOVO_SECRET_OPS_URL", "http://127.0.0.1:1/slack-path"),
];

/// A gateway with a connection, and a CI job's environment for it.
struct Job {
    world: World,
    settings: Settings,
}

impl Job {
    async fn on(setup: Setup) -> Self {
        let world = setup.with("NOVO_OUTBOUND_ALLOW", "127.0.0.1").start().await;
        world.connection().await;
        let settings = Settings::new(&world.folder.path().join("job"))
            .with("NOVO_URL", &world.server.url)
            .with("NOVO_API_KEY", world.admin.bearer.as_ref().unwrap());
        let settings = VARIABLES.iter().fold(settings, |all, (name, value)| all.with(name, value));
        Self { world, settings }
    }

    async fn start() -> Self {
        Self::on(Setup::default()).await
    }

    async fn with_acme() -> Self {
        let job = Self::start().await;
        job.apply(ACME, &[]).await;
        job
    }

    fn file(&self, content: impl AsRef<[u8]>) -> String {
        let path = self.world.folder.path().join("novo.yaml");
        std::fs::write(&path, content).unwrap();
        path.display().to_string()
    }

    async fn apply(&self, content: impl AsRef<[u8]>, flags: &[&str]) -> String {
        self.settings.stdout(&[&["apply", self.file(content).as_str()], flags].concat()).await
    }

    async fn refusal(&self, content: impl AsRef<[u8]>, flags: &[&str]) -> String {
        self.settings.refusal(&[&["apply", self.file(content).as_str()], flags].concat()).await
    }

    async fn export(&self) -> String {
        self.settings.stdout(&["export"]).await + "\n"
    }

    async fn audit(&self) -> Vec<Value> {
        self.world.admin.get("/v1/audit?kind=configuration&limit=1000").await.items()
    }

    async fn named(&self, list: &str, name: &str) -> Value {
        let all = self.world.admin.get(&format!("/v1/{list}")).await.items();
        all.into_iter().find(|each| each["name"] == name).unwrap()
    }
}

#[tokio::test]
async fn a_file_applied_to_an_empty_gateway_is_exported_as_it_was_and_applies_again_unchanged() {
    for setup in [Setup::default(), Setup::default().on_postgres()] {
        let job = Job::on(setup).await;
        let earlier = job.audit().await.len();
        let printed = job.apply(ACME, &[]).await;
        assert!(printed.ends_with("14 created, 0 updated, 0 deleted, 0 unchanged."), "{printed}");
        assert_eq!(job.export().await, ACME);

        let (fixer, audit) = (job.named("agents", "fixer").await, job.audit().await);
        assert_eq!(audit.len(), earlier + 14);
        let entry = audit.iter().find(|entry| entry["resourceId"] == fixer["id"]).unwrap();
        assert!(entry["name"] == "agent.create" && entry["keyId"].is_string(), "{entry}");
        assert_eq!(entry["config"]["capabilities"], fixer["capabilities"]);

        assert_eq!(job.apply(ACME, &["--prune"]).await, "No changes: 14 unchanged.");
        assert_eq!((job.named("agents", "fixer").await, job.audit().await), (fixer, audit));
    }
}

#[tokio::test]
async fn what_the_api_made_is_exported_and_applied_without_a_change() {
    let job = Job::start().await;
    let world = &job.world;
    let texts = [" lead", "trail \n", "a\r\nb", "no", "- #: x", "\u{feff}\u{85}\0", "end\n\n\n"];
    for (index, context) in texts.into_iter().enumerate() {
        let mut body = world.agent_body(json!({"extendedTools": index % 2 == 0})).await;
        (body["name"], body["context"]) = (json!(format!("{index}")), json!(context));
        if index < 2 {
            body["workspace"] = json!({"type": "local"});
        }
        world.create_agent(body).await;
    }
    let nameless = world.create_agent(json!({})).await;
    let person =
        |login: &str| json!({"githubLogin": login, "role": "member", "agentIds": [nameless]});
    world.create("people", person("ada")).await;
    let gone = world.create("people", person("bo")).await;
    world.create_agent(json!({"name": "guarded", "approvers": {"people": [gone]}})).await;
    world.admin.delete(&format!("/v1/people/{gone}")).await.ok();

    let warning = job.settings.run(&["export"]).await.stderr;
    assert!(String::from_utf8_lossy(&warning).contains(&nameless));
    assert_eq!(job.apply(job.export().await, &["--prune"]).await, "No changes: 9 unchanged.");
}

#[tokio::test]
async fn a_dry_run_shows_each_field_that_differs_and_changes_nothing() {
    let job = Job::with_acme().await;
    let audit = job.audit().await;
    let edited = ACME
        .replace("approval: once", "approval: never")
        .replace("Fix issues.", "Fix bugs.")
        .replace("    trusted: true\n", "")
        .replace("  - group: platform", "  - group: web");
    let expected = r#"~ toolServers/docs
    trusted: true -> false
~ agents/fixer
    context:
      @@ -1,2 +1,2 @@
      -Fix issues.
      +Fix bugs.
       Sign as Zoë.
    capabilities.github.approval: "once" -> "never"
+ groups/web
    role: "approver"
    agents: ["fixer"]
- groups/platform
Dry run: 1 to create, 2 to update, 1 to delete, 11 unchanged."#;
    assert_eq!(job.apply(&edited, &["--dry-run", "--prune"]).await, expected);
    assert_eq!((job.export().await.as_str(), job.audit().await), (ACME, audit));

    job.apply(&edited, &["--prune"]).await;
    assert_eq!(job.export().await, edited);
    assert_eq!(job.named("agents", "fixer").await["configVersion"], 2);
}

#[tokio::test]
async fn only_prune_deletes_and_only_in_the_sections_that_the_file_has() {
    let job = Job::with_acme().await;
    let agent = job.named("agents", "support").await;
    let key = job.world.agent_key(text(&agent["id"])).await;
    let file = "agents: []\nenvironments: []\nnotifiers:\n";
    assert!(
        job.apply(file, &[]).await.ends_with("4 more on the gateway, which --prune would delete.")
    );
    assert_eq!(job.export().await, ACME);

    let in_use = job.refusal("\nenvironments: []\n", &["--prune"]).await;
    assert!(
        in_use.contains(":2: the environment “hosted”") && in_use.contains("“support”"),
        "{in_use}"
    );

    assert!(job.apply(file, &["--prune"]).await.ends_with("4 deleted, 0 unchanged."));
    let left = job.export().await;
    assert!(left.contains("agents: []\nnotifiers: []") && left.contains("name: docs"), "{left}");
    key.post("/v1/runs", json!({})).await.refused(401, "unauthenticated");
}

#[tokio::test]
async fn an_applied_change_reaches_a_running_run_at_once() {
    let job = Job::start().await;
    let file = |repository: &str| {
        format!(
            "agents:\n- name: a\n  workspace: {{type: local}}\n  capabilities:\n    github: \
             {{connection: acme-github, repositories: [{repository}]}}"
        )
    };
    job.apply(file("ACME/App"), &[]).await;
    assert_eq!(job.apply(file("acme/APP"), &[]).await, "No changes: 1 unchanged.");
    let run = job.world.open_run(text(&job.named("agents", "a").await["id"])).await;
    let input = json!({"repository": "acme/app"});
    run.completed("github_list_issues", input.clone()).await;
    job.apply(file("acme/o*"), &[]).await;
    run.failed("github_list_issues", input, "repository_not_granted").await;
}

#[tokio::test]
async fn jobs_that_apply_one_file_at_once_create_each_resource_once() {
    let job = Job::on(Setup::default().on_postgres()).await;
    let agents: Vec<_> = (0..20).map(|index| json!({"name": format!("agent {index}")})).collect();
    let body = json!({"text": json!({"agents": agents}).to_string()});
    let attempts = (0..6).map(|_| job.world.admin.post("/v1/configuration/apply", body.clone()));
    let replies = futures_util::future::join_all(attempts).await.into_iter();
    let made: usize = replies.map(|reply| reply.ok()["changes"].as_array().unwrap().len()).sum();
    assert_eq!((made, job.world.admin.get("/v1/agents").await.items().len()), (20, 20));
}

#[tokio::test]
async fn a_file_is_read_as_editors_and_shells_save_it() {
    let job = Job::with_acme().await;
    let windows = format!("\u{feff}{}", ACME.replace('\n', "\r\n"));
    let powershell = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let marked = format!("# Acme\n---\n{}\n...\n", ACME.trim_end());
    let anchored = format!("x-hook: &hook {{onHookError: pause}}\n{ACME}")
        .replace("    onHookError: pause\n", "    <<: *hook\n");
    for file in [powershell, windows.into_bytes(), marked.into_bytes(), anchored.into_bytes()] {
        assert_eq!(job.apply(file, &[]).await, "No changes: 14 unchanged.");
    }
    let refusal = job.refusal(b"agents:\n  - name: Zo\xeb\n", &[]).await;
    assert!(refusal.contains("line 2 is not UTF-8"), "{refusal}");
}

#[tokio::test]
async fn new_people_are_looked_up_on_one_token_and_an_organization_among_them_is_named() {
    let job = Job::start().await;
    let github = &job.world.github;
    let file = |logins: &[&str]| {
        let person = |login| json!({"githubLogin": login, "role": "member"});
        json!({"people": logins.iter().map(person).collect::<Value>()}).to_string()
    };
    let refusal = job.refusal(file(&["owner", "ACME"]), &[]).await;
    assert!(refusal.contains("“ACME”") && refusal.contains("an organization"), "{refusal}");

    github.user("ada");
    github.take_requests();
    job.apply(file(&["nobody", "Ada", "owner"]), &[]).await;
    assert_eq!(github.requests_to("POST", "/app/installations/*/access_tokens").len(), 1);
    let people = job.world.admin.get("/v1/people").await.items();
    assert_eq!(people.len(), 3);
    for person in people {
        assert_eq!(person["account"].is_null(), person["githubLogin"] == "nobody", "{person}");
    }
}
