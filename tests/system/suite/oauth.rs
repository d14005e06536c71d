//! How clients get, renew and lose people's tokens.

mod clients;
mod codes;
mod devices;
mod login;
mod refresh;
mod tokens;

use serde_json::json;
use system_tests::{Client, OauthClient, Reply, Setup, World};

/// A member with one local agent, and a client that has registered.
struct Scene {
    world: World,
    agent: String,
    /// Her console session.
    ada: Client,
    ada_id: String,
    client: OauthClient,
}

impl Scene {
    async fn start() -> Self {
        Self::with(Setup::default()).await
    }

    async fn with(setup: Setup) -> Self {
        let world = setup.start().await;
        let agent = world.local_agent(json!({})).await;
        let (ada, ada_id) =
            world.person("ada", json!({"role": "member", "agentIds": [agent]})).await;
        let client = OauthClient::register(&world.admin).await;
        Self { world, agent, ada, ada_id, client }
    }

    async fn code(&self) -> String {
        self.client.code(&self.ada, &self.agent).await
    }

    async fn tokens(&self) -> serde_json::Value {
        self.client.tokens(&self.ada, &self.agent).await
    }

    /// The status of each revocation on the audit trail, newest first.
    async fn revocations(&self) -> Vec<serde_json::Value> {
        let entries = self.world.admin.get("/v1/audit?name=token.revoke").await.items();
        entries.iter().map(|entry| entry["status"].clone()).collect()
    }
}

async fn is_accepted(holder: &Client) -> bool {
    let reply = holder.mcp("tools/list", json!({})).await;
    assert!([200, 401].contains(&reply.status), "{}", reply.text);
    reply.status == 200
}

#[track_caller]
fn assert_refused(reply: Reply, error: &str) {
    assert_eq!((reply.status, &reply.json["error"]), (400, &json!(error)), "{}", reply.text);
}
