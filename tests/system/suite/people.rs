//! People: how an admin keeps them, how they sign in, and what ends when they lose access.

mod approvers;
mod github;
mod github_roles;
mod losing_access;
mod oidc;
mod own_work;

use serde_json::{Value, json};
use system_tests::{Client, Run, World, text};

/// Someone who may use `agent`, with this role at the gateway and the right to push to `acme/app`.
struct Teammate {
    id: String,
    session: Client,
    token: Client,
}

impl Teammate {
    async fn join(world: &World, login: &str, role: &str, agent: &str) -> Self {
        world.app.add_collaborator(login, github_sim::Role::Push);
        let (session, id) = world.person(login, json!({"role": role, "agentIds": [agent]})).await;
        Self { id, token: session.token_for(agent).await, session }
    }

    async fn run(&self) -> Run {
        Run::open(&self.token, json!({})).await
    }
}

async fn session_of(person: &Client) -> Value {
    person.get("/console/session").await.ok()
}

#[tokio::test]
async fn a_person_is_listed_once_by_a_login_or_an_address() {
    let world = World::start().await;
    let (agent, ada) = (world.create_agent(json!({})).await, world.github.user("ada"));
    let add = async |body: Value| world.admin.post("/v1/people", body).await;
    let person =
        add(json!({"githubLogin": "ada", "role": "member", "agentIds": [agent]})).await.ok();
    assert_eq!(person["account"], json!({"provider": "github", "id": ada, "login": "ada"}));
    assert_eq!(person["access"], json!({"role": "member", "agentIds": [agent], "groups": []}));
    let kim =
        add(json!({"email": "Kim@Example.com", "role": "admin", "enabled": false})).await.ok();
    assert_eq!((&kim["name"], &kim["access"]), (&json!("kim@example.com"), &Value::Null));

    world.github.rename_account("ada", "ada-l");
    for twin in [json!({"githubLogin": "ada-l"}), json!({"email": "kim@example.com"})] {
        let mut body = twin;
        body["role"] = json!("member");
        add(body).await.refused(409, "already_listed");
    }
    for (body, field) in [
        (json!({"role": "member"}), "githubLogin"),
        (json!({"githubLogin": "a", "email": "a@b.test", "role": "member"}), "githubLogin"),
        (json!({"githubLogin": "../app", "role": "member"}), "githubLogin"),
        (json!({"githubLogin": "acme", "role": "member"}), "githubLogin"),
        (json!({"email": "kim", "role": "member"}), "email"),
        (json!({"email": "a@b.test", "role": "agent"}), "role"),
    ] {
        assert_eq!(add(body).await.refused(400, "invalid_request")["details"]["field"], field);
    }
    let rival = world.admin_of("rival").await;
    let theirs = json!({"email": "a@b.test", "role": "member", "agentIds": [agent]});
    rival.post("/v1/people", theirs).await.refused(404, "not_found");

    let path = format!("/v1/people/{}", text(&person["id"]));
    world.admin.delete(&format!("/v1/agents/{agent}")).await.ok();
    assert_eq!(world.admin.get(&path).await.ok()["agentIds"], json!([]));
    world.admin.delete(&path).await.ok();
    assert_eq!(world.admin.get("/v1/people").await.items(), [kim]);
}

#[tokio::test]
async fn a_session_follows_its_persons_role_and_the_trail_names_them() {
    let world = World::start().await;
    let (ada, ada_id) = world.person("ada", json!({"role": "admin"})).await;
    let (kim, kim_id) = world.person("kim", json!({"role": "approver"})).await;
    let kims = format!("/v1/people/{kim_id}");
    kim.patch(&kims, json!({"role": "admin"})).await.refused(403, "forbidden");
    ada.patch(&kims, json!({"role": "admin"})).await.ok();
    kim.get("/v1/secrets").await.ok();
    ada.delete(&kims).await.ok();
    kim.get("/v1/secrets").await.refused(401, "unauthenticated");

    for (name, person) in [("console.sign_in", &kim_id), ("person.delete", &ada_id)] {
        let latest = world.admin.get(&format!("/v1/audit?name={name}")).await.items().remove(0);
        assert_eq!((text(&latest["personId"]), &latest["keyId"]), (&**person, &Value::Null));
    }
    let names = ada.post("/console/names", json!({"ids": [kim_id]})).await.ok();
    assert_eq!(names[&kim_id], "kim");
}

#[tokio::test]
async fn the_last_admin_who_has_signed_in_cannot_lock_everybody_out() {
    let world = World::start().await;
    let (ada, id) = world.person("ada", json!({"role": "admin"})).await;
    ada.post("/v1/people", json!({"githubLogin": "kim", "role": "admin"})).await.ok();
    let own = format!("/v1/people/{id}");
    for change in [json!({"enabled": false}), json!({"role": "approver"}), json!({"role": null})] {
        ada.patch(&own, change).await.refused(409, "last_admin");
    }
    ada.delete(&own).await.refused(409, "last_admin");
    world.sign_in("kim").await.ok();
    ada.delete(&own).await.ok();
}
