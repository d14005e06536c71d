//! Signing in, and people's tokens.

use github_sim::Role;
use serde_json::json;
use system_tests::{Client, OauthClient};

use super::{Scene, assert_has};

pub(super) async fn sign_in(scene: &Scene) {
    let world = &scene.world;
    world.app.open_issue("reporter", "It crashes", "");
    world.app.add_collaborator("ada", Role::Push);
    let mut agents = Vec::new();
    for _ in 0..4 * scene.size {
        agents.push(world.local_agent(json!({})).await);
    }
    for number in 1..40 * scene.size {
        let email = format!("person{number}@example.com");
        world.create("people", json!({"email": email, "role": "member", "agentIds": agents})).await;
    }
    let (ada, id) = world.person("ada", json!({"role": "member", "agentIds": agents})).await;

    let (agent, client) = (&agents[0], OauthClient::register(&world.admin).await);
    let issue = async |_| assert!(client.tokens(&ada, agent).await["access_token"].is_string());
    scene.time("Consent and a token's issue, among 40 people with 4 agents", issue).await;
    let mut tokens = client.tokens(&ada, agent).await;
    scene.time("Refresh it", async |_| tokens = client.refresh(&tokens, &[]).await.ok()).await;

    let pool = Client::keeping_connections(&world.server.url);
    for (title, holder) in [
        ("Get an issue with it", client.holding(&tokens)),
        ("Get an issue with a key", world.agent_key(agent).await),
    ] {
        let caller = pool.with_key(&holder.bearer.expect("it has a credential"));
        let read = async |_| {
            let issue = caller.mcp_call("github_get_issue", json!({"number": 1})).await;
            assert_has(&issue.text, "It crashes");
        };
        scene.time(title, read).await;
    }

    let sign_in = async |_| {
        let session = world.admin.signed_in_by(world.sign_in("ada").await);
        assert_eq!(session.get("/console/session").await.ok()["person"]["id"], id);
    };
    scene.time("Sign in with GitHub", sign_in).await;
}
