//! Access that GitHub takes away without a webhook.

use serde_json::json;
use system_tests::World;

#[tokio::test]
async fn a_deselected_repository_is_not_granted_from_the_first_call_on() {
    let world = World::start().await;
    let run = world.run(json!({"repositories": null})).await;
    world.github.installation("acme").unwrap().remove_repository(&world.app);
    for _ in 0..2 {
        let input = json!({"repository": "acme/app"});
        run.failed("github_list_issues", input, "repository_not_granted").await;
    }
}

#[tokio::test]
async fn a_tool_whose_permission_was_withdrawn_is_not_available_from_the_first_call_on() {
    let world = World::start().await;
    let run = world.run(json!({})).await;
    world.github.installation("acme").unwrap().accept_permissions("metadata:read");
    for _ in 0..2 {
        run.failed("github_list_issues", json!({}), "tool_not_available").await;
    }
}

#[tokio::test]
async fn once_the_person_has_left_repositories_are_still_listed_but_no_more_can_be_granted() {
    let world = World::start().await;
    let connection = format!("/v1/github-connections/{}", world.connection().await);
    let grant = async |repositories| {
        world.admin.patch(&connection, json!({"access": {"repositories": repositories}})).await
    };
    grant(json!(["acme/app"])).await.ok();
    world.github.remove_member("acme", "owner");

    let listed = world.admin.get(&format!("{connection}/repositories")).await.items();
    assert_eq!(
        listed.iter().map(|each| each["grantable"] == true).collect::<Vec<_>>(),
        [true, false]
    );
    let refusal = grant(json!(["acme/app", "acme/other"])).await.refused(400, "invalid_request");
    assert_eq!(refusal["details"]["repositories"], json!(["acme/other"]));
}
