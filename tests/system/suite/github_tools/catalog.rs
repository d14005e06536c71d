//! What holds for every tool.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use system_tests::text;

use super::scene::Scene;

/// The tools that the API promises. A new tool is an extended one, and needs no entry here.
const STANDARD: &str = "get_repository list_branches get_file_content create_branch \
    create_or_update_file create_repository fork_repository list_commits get_commit get_blame \
    search_code search_repositories list_issues get_issue create_issue comment_issue close_issue \
    list_labels add_labels remove_label list_pull_requests get_pull_request \
    list_pull_request_files list_pull_request_reviews create_pull_request comment_pull_request \
    get_pull_request_checks get_pull_request_review_threads create_pull_request_review \
    resolve_review_thread merge_pull_request upsert_pull_request list_workflows \
    list_workflow_runs get_workflow_run list_workflow_jobs trigger_workflow cancel_workflow_run \
    rerun_workflow_run list_gists get_gist list_gist_comments create_gist update_gist delete_gist \
    comment_gist";
const EXTENDED: &str = "get_job_logs list_issue_comments reply_to_review_comment update_issue \
    update_pull_request request_reviewers search_issues get_tree compare_refs commit_files";
const WORKSPACE_GIT: &str = "checkout checkout_pull_request status push_branch";

fn names(list: &str) -> BTreeSet<String> {
    list.split_whitespace().map(|name| format!("github_{name}")).collect()
}

impl Scene {
    /// Every GitHub tool, and whether and why the agent lacks it.
    async fn availability(&self) -> Vec<Value> {
        self.world.admin.get(&format!("/v1/agents/{}/tools", self.run.agent)).await.items()
    }

    async fn reason(&self, tool: &str) -> String {
        let all = self.availability().await;
        text(&all.iter().find(|each| each["name"] == tool).unwrap()["reason"]).to_owned()
    }

    /// The tools that the agent lacks because of `setting`.
    async fn withheld_by(&self, setting: &str) -> BTreeSet<String> {
        let mut all = self.availability().await;
        all.retain(|tool| tool["reason"].as_str().is_some_and(|reason| reason.contains(setting)));
        all.iter().map(|tool| text(&tool["name"]).to_owned()).collect()
    }

    async fn github_tools(&self) -> Vec<Value> {
        let mut tools = self.run.tools().await;
        tools.retain(|tool| text(&tool["name"]).starts_with("github_"));
        tools
    }

    async fn api_tool_names(&self) -> BTreeSet<String> {
        let tools = self.github_tools().await;
        &tools.iter().map(|tool| text(&tool["name"]).to_owned()).collect() - &names(WORKSPACE_GIT)
    }

    /// Gives the agent every GitHub tool, and returns them.
    pub(super) async fn allow_everything(&mut self) -> Vec<Value> {
        self.set_access(json!({"account": true})).await;
        let all: Vec<_> =
            self.availability().await.iter().map(|each| each["name"].clone()).collect();
        self.configure(json!({"allowedTools": all})).await;
        let tools = self.github_tools().await;
        assert_eq!(tools.len(), all.len());
        tools
    }
}

/// A value that the schema accepts, with only what it requires.
pub(super) fn least(name: &str, schema: &Value) -> Value {
    match text(&schema["type"]) {
        "object" => {
            let required = schema["required"].as_array().into_iter().flatten().map(text);
            required.map(|name| (name, least(name, &schema["properties"][name]))).collect()
        }
        "array" => json!([least(name, &schema["items"])]),
        "integer" => json!(1),
        _ if name == "headSha" => json!("a".repeat(40)),
        _ => json!("a"),
    }
}

fn assert_plain(tool: &str, schema: &Value) {
    let keywords = ["type", "description", "enum", "items", "properties", "required"];
    assert!(schema.as_object().unwrap().keys().all(|key| keywords.contains(&&**key)), "{tool}");
    assert!(schema["type"].is_string(), "{tool}: {schema}");
    assert_eq!(schema["type"] == "array", schema.get("items").is_some(), "{tool}");
    let properties = schema["properties"].as_object().into_iter().flat_map(|each| each.values());
    properties.chain(schema.get("items")).for_each(|inner| assert_plain(tool, inner));
}

#[tokio::test]
async fn each_switch_adds_its_own_tools_and_an_admin_is_told_why_one_is_missing() {
    let mut scene = Scene::start().await;
    scene.configure(json!({"extendedTools": false})).await;
    let by_name = names("search_repositories");
    let mut as_person = names("create_repository fork_repository");
    as_person.extend(names(STANDARD).into_iter().filter(|name| name.contains("gist")));
    assert_eq!(scene.api_tool_names().await, &(&names(STANDARD) - &by_name) - &as_person);
    for (tool, setting) in [
        ("github_get_tree", "extendedTools"),
        ("github_list_gists", "access.account"),
        ("github_search_repositories", "allowedTools"),
    ] {
        assert!(scene.reason(tool).await.contains(setting), "{tool}");
    }
    scene.refused_unsent("github_list_gists", json!({}), "tool_not_available").await;
    scene.refused_unsent("github_get_tree", json!({}), "tool_not_available").await;

    let extended = scene.withheld_by("extendedTools").await;
    assert!(extended.is_superset(&names(EXTENDED)));
    scene.set_access(json!({"account": true})).await;
    scene.configure(json!({"extendedTools": true})).await;
    assert_eq!(scene.api_tool_names().await, &(&names(STANDARD) | &extended) - &by_name);
}

#[tokio::test]
async fn a_tool_is_withheld_until_the_installation_accepts_its_permissions() {
    let scene = Scene::start().await;
    scene.github().installation("acme").unwrap().accept_permissions("metadata:read issues:read");
    scene.world.admin.post(&scene.connection_path("/sync").await, json!({})).await.ok();
    let readable =
        "get_repository list_issues get_issue list_labels list_issue_comments search_issues";
    let promised = &names(STANDARD) | &names(EXTENDED);
    assert_eq!(&scene.api_tool_names().await & &promised, names(readable));
    assert!(scene.reason("github_create_issue").await.contains("issues:write"));
    scene.refused_unsent("github_create_issue", json!({"title": "a"}), "tool_not_available").await;
    scene.repo.write("AGENTS.md", "Unreadable");
    assert!(!scene.instructions().await.contains("Unreadable"));
}

#[tokio::test]
async fn every_schema_is_a_plain_object() {
    let mut scene = Scene::start().await;
    for repositories in [json!(["acme/app"]), Value::Null] {
        scene.configure(json!({"repositories": repositories})).await;
        for tool in scene.allow_everything().await {
            let (name, schema) = (text(&tool["name"]), &tool["inputSchema"]);
            assert!(schema["type"] == "object" && schema["properties"].is_object(), "{name}");
            assert!(name.len() <= 40 && text(&tool["description"]).ends_with('.'), "{name}");
            assert_plain(name, schema);
        }
    }
}

#[tokio::test]
async fn every_tool_refuses_a_repository_outside_the_grant_and_corrects_a_misspelling() {
    let mut scene = Scene::start().await;
    let mut own = &scene.withheld_by("access.account").await | &names("search_repositories");
    own.remove("github_fork_repository");
    for tool in scene.allow_everything().await {
        let (name, schema) = (text(&tool["name"]), &tool["inputSchema"]);
        let with = |argument: &str| {
            let mut input = least("", schema);
            input[argument] = json!("acme/other");
            input
        };
        let misspelt = scene.refused_unsent(name, with("repo"), "invalid_input").await;
        if schema["properties"].get("repository").is_some() {
            assert!(misspelt.contains("Did you mean `repository`?"), "{misspelt}");
            scene.refused_unsent(name, with("repository"), "repository_not_granted").await;
        } else {
            assert!(own.contains(name), "{name} takes no `repository`");
        }
    }
}

#[tokio::test]
async fn every_tool_can_be_blocked() {
    let mut scene = Scene::start().await;
    let tools = scene.allow_everything().await;
    let all: Vec<_> = tools.iter().map(|tool| text(&tool["name"])).collect();
    scene.configure(json!({"allowedTools": null, "blockedTools": all})).await;
    assert_eq!(scene.github_tools().await, [] as [Value; 0]);
    for (name, tool) in all.iter().zip(&tools) {
        scene.refused_unsent(name, least("", &tool["inputSchema"]), "tool_not_available").await;
    }
}
