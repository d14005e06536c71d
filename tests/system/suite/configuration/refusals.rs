//! A bad file changes nothing, and names its line.

use super::*;

/// What is replaced in the sample, by what, and words of the message. The fault is on the last line
/// of the replacement.
const FAULTS: &[(&str, &str, &str)] = &[
    ("    trusted: true", "    trusted: true: yes", "YAML cannot be read"),
    ("  - name: billing token", "\t- name: billing token", "tabs disallowed"),
    ("name: billing token", "name: billing\u{a0}token", "differs only in case or spaces"),
    ("secret: npm", "secret: NPM", "Check its case"),
    ("    trusted: true", "    trusted: true\n    trusted: false", "YAML cannot be read"),
    ("    trusted: true", "    trustd: true", "`trustd`: there is no such field"),
    ("    trusted: true", "    trusted: yes", "use true or false"),
    ("repositories:\n          - acme/app\n          - acme/web-*", "repositories:", "no value"),
    ("    timeoutMs: 5000", "    allowedOperations:", "`allowedOperations`: it has no value"),
    ("groups:", "group:", "no such section"),
    ("timeoutMs: 5000", "timeoutMs: 0", "use 1 to 600000"),
    ("  - name: support", "  - name: fixer", "has that name too"),
    ("  - email: kim@example.com", "  - githubLogin: ADA", "has that name too"),
    ("  - name: ops", "  - name: 2027", "Quote a number"),
    ("toolServer: docs", "toolServer: dogs", "no tool server is named “dogs”"),
    ("        - build", "        - built", "no secret context is named"),
    ("connection: acme-github", "connection: other", "no GitHub connection is named"),
    ("connection: acme-github", "connectionId: acme-github", "write `connection`"),
    ("        approval: once", "        approvals: once", "use one of `connection`,"),
    ("          - acme/app", "          - acme/none", "does not grant acme/none"),
    ("          - acme/web-*", "          - acme/web-?", "only wildcard is `*`"),
    ("        then: deny", "        then: deny\n        when: tool ==", "`rules[0].when`"),
    ("env: NPM_TOKEN", "env: 1 TOKEN", "`secrets[0].env`"),
    ("url: http://127.0.0.1:1/mcp", "url: http://user:word@127.0.0.1:1/", "store it as a Secret"),
    ("    timeoutMs: 5000", "    timeoutMs: 5000\n    maxResultBytes: 0", "use 1 to"),
    ("    type: slack", "    type: webhook", "keeps its type"),
    ("    role: member", "    role: owner", "`role`"),
];

#[tokio::test]
async fn each_kind_of_fault_is_named_by_its_line_and_nothing_else_in_the_file_is_applied() {
    let job = Job::with_acme().await;
    let audit = job.audit().await;
    let sample = ACME.replace("enabled: false", "enabled: true");
    for (good, bad, words) in FAULTS {
        let (before, after) = sample.split_once(good).unwrap();
        let line = format!("{before}{bad}").lines().count();
        let refusal = job.refusal(format!("{before}{bad}{after}"), &[]).await;
        let place = format!("novo.yaml:{line}: ");
        let is_named = refusal.lines().any(|said| said.contains(&place) && said.contains(words));
        assert!(is_named, "{bad}, on line {line}: {refusal}");
    }
    for nothing in ["", "# Nothing\n", "- name: a"] {
        assert!(job.refusal(nothing, &["--prune"]).await.contains(":1: "), "{nothing}");
    }
    assert_eq!((job.export().await.as_str(), job.audit().await), (ACME, audit));
}

#[tokio::test]
async fn what_only_the_whole_file_shows_is_refused_with_every_problem() {
    let job = Job::start().await;
    let notifier = |index| format!("- {{name: n{index}, type: slack, url: {{env: HOOK}}}}\n");
    let file = format!(
        "toolServers:\n- {{name: a b, url: 'http://127.0.0.1:1'}}\n- {{name: a_b, url: 'http://127.0.0.1:1'}}\n\
         agents:\n- {{name: a, capabilities: {{toolServers: [{{toolServer: a b}}, {{toolServer: a_b}}]}}}}\n\
         httpConnections:\n- {{name: api, spec: 'openapi: 9'}}\n\
         notifiers:\n{}",
        (0..21).map(notifier).collect::<String>()
    );
    let body = json!({"text": file, "variables": {"HOOK": "http://127.0.0.1:1"}});
    let refusal = job.world.admin.post("/v1/configuration/apply", body).await;
    let error = refusal.refused(400, "invalid_configuration");
    let problems = error["details"]["problems"].as_array().unwrap();
    assert_eq!(problems.iter().map(|each| &each["line"]).collect::<Vec<_>>(), [5, 7, 8], "{error}");
    assert!(job.export().await.lines().all(|section| section.ends_with(": []")));
}

#[tokio::test]
async fn a_name_that_two_resources_have_is_refused_with_their_ids() {
    let job = Job::start().await;
    let twin = json!({"name": "twin"});
    let ids = [job.world.create_agent(twin.clone()).await, job.world.create_agent(twin).await];
    let referring = "groups: [{group: a, role: member, agents: [twin]}]";
    for refusal in [
        job.settings.refusal(&["export"]).await,
        job.refusal("agents: [{name: twin}]", &[]).await,
        job.refusal(referring, &[]).await,
    ] {
        assert!(
            ids.iter().all(|id| refusal.contains(id)) && refusal.contains("Rename"),
            "{refusal}"
        );
    }
    job.apply("agents: [{name: other}]", &[]).await;
}

#[tokio::test]
async fn a_file_neither_sees_nor_touches_another_organization() {
    let job = Job::with_acme().await;
    let rival = job.world.admin_of("rival").await;
    let apply = async |file: &str| {
        rival.post("/v1/configuration/apply", json!({"text": file, "prune": true})).await
    };
    let id = job.named("secrets", "npm").await["id"].clone();
    for name in ["npm", text(&id)] {
        let file = format!("secretContexts: [{{name: a, secrets: [{{env: A, secret: {name}}}]}}]");
        apply(&file).await.refused(400, "invalid_configuration");
    }
    apply("agents: [{name: fixer}]\nsecrets: []").await.ok();
    assert_eq!(job.export().await, ACME);
}

#[tokio::test]
async fn a_person_cannot_apply_a_file_that_leaves_no_admin() {
    let job = Job::start().await;
    let (ada, _) = job.world.person("ada", json!({"role": "admin"})).await;
    let before = job.export().await;
    let file = "agents: [{name: a}]\npeople: [{githubLogin: ada, role: member}]";
    assert_eq!(ada.post("/v1/configuration/apply", json!({"text": file})).await.status, 409);
    assert_eq!(job.export().await, before);
}
