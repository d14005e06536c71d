//! The same routes on one person's work: with each role's session, their token, and another person's.

use serde_json::json;
use system_tests::{Client, Run, Setup, World, text};

use super::{ANYONE, Ids, Route, WORKING_AGENT, routes};
use crate::commenting::{COMMENT, comment, start, trail};

/// Lists that only hold what the caller may see, and records that are some person's.
const PERSONAL: [&str; 4] = ["/v1/runs", "/v1/approvals", "/v1/standing-approvals", "/v1/tokens"];

impl Route {
    fn is_personal(&self) -> bool {
        PERSONAL.iter().any(|root| self.path.starts_with(root))
    }

    fn is_about_approvals(&self) -> bool {
        self.roles.contains("approver")
    }

    /// Only a key or a token works as an agent, whatever the role of a session.
    fn admits_session(&self, role: &str) -> bool {
        self.roles.contains("member")
            || (self.roles.contains(role) && !self.roles.contains("agent"))
    }
}

/// Puts a run, a waiting approval, a standing one and a token of `ada`'s among `ids`.
async fn give_work(world: &World, ids: &mut Ids, ada: &Client, agent: &str) -> Client {
    let token = ada.token_for(agent).await;
    let run = Run::open(&token, json!({})).await;
    let first = run.call_as("call", COMMENT, comment("First.")).await;
    let standing = world.approve_with(text(&first["approvalId"]), "tool").await;
    let waiting = run.call("github_close_issue", json!({"number": 1})).await;
    let newest = ada.get("/v1/tokens").await.items().remove(0);
    ids.0.extend(
        [
            ("runs", &run.opened["id"]),
            ("approvals", &waiting["approvalId"]),
            ("standing-approvals", &standing["decision"]["standingApprovalId"]),
            ("tokens", &newest["id"]),
        ]
        .map(|(kind, id)| (kind, text(id).to_owned())),
    );
    token
}

/// Checks that `client` neither reaches nor sees the work among `ids`.
async fn assert_shut_out(ids: &Ids, client: &Client, route: &Route, is_open: bool, who: &str) {
    let reply = ids.send(client, route).await;
    let name = format!("{} {} for {who}: {}", route.method, route.path, reply.text);
    // That a session may call no tool is said only to those who may see the run.
    let hides_the_run = route.path.ends_with("/tool-calls");
    if !is_open && !hides_the_run {
        assert_eq!(reply.status, 403, "{name}");
    } else if route.path.contains("{id}") {
        assert_eq!(reply.status, 404, "{name}");
    } else {
        assert!(matches!(reply.status, 200 | 201 | 400), "{name}");
        let kinds = PERSONAL.map(|root| root.trim_start_matches("/v1/"));
        assert!(kinds.iter().all(|kind| !reply.text.contains(&ids.0[kind])), "{name}");
    }
}

#[tokio::test]
async fn each_route_keeps_a_persons_work_from_others_and_admits_each_role() {
    let (world, run) =
        start(Setup::default().with("NOVO_OUTBOUND_ALLOW", "127.0.0.1"), "never").await;
    let mut ids = Ids::create(&world, &run).await;
    let agent = world.local_agent(json!({"approval": "always"})).await;
    ids.0.insert(WORKING_AGENT, agent.clone());
    let person = async |login: &str, role: &str| {
        world.app.add_collaborator(login, github_sim::Role::Push);
        world.person(login, json!({"role": role, "agentIds": [agent]})).await.0
    };
    let (ada, kim) = (person("ada", "member").await, person("kim", "member").await);
    let (approver, admin) = (person("lee", "approver").await, person("max", "admin").await);
    let admins_token = admin.token_for(&agent).await;
    let outsiders = [
        ("another member's token", "agent", kim.token_for(&agent).await),
        ("an admin's token", "agent", admins_token.clone()),
        ("the agent's key", "agent", world.agent_key(&agent).await),
        ("an admin's run token", "run", Run::open(&admins_token, json!({})).await.client),
    ];
    let mut token = give_work(&world, &mut ids, &ada, &agent).await;
    let changes = trail(&world, "kind=configuration").await;

    let guarded: Vec<_> = routes().into_iter().filter(|route| route.roles != ANYONE).collect();
    for route in &guarded {
        for (who, role, client) in &outsiders {
            assert_shut_out(&ids, client, route, route.roles.contains(role), who).await;
        }
        assert_shut_out(&ids, &kim, route, route.admits_session("member"), "a member").await;
        if !route.is_about_approvals() {
            let is_open = route.admits_session("approver");
            assert_shut_out(&ids, &approver, route, is_open, "an approver").await;
        }
    }
    assert_eq!(trail(&world, "kind=configuration").await, changes);

    for route in &guarded {
        let is_decision = route.is_about_approvals() && route.method != "GET";
        let is_refused_to_member = is_decision && route.path.contains("{id}");
        for (who, is_admitted) in [
            ("their token", route.roles.contains("agent")),
            ("the member", route.admits_session("member") && !is_refused_to_member),
            ("an approver", route.is_about_approvals()),
            ("an admin", route.admits_session("admin")),
        ] {
            let client = match who {
                "their token" => &token,
                "the member" => &ada,
                "an approver" if is_admitted => &approver,
                "an approver" => continue,
                _ => &admin,
            };
            let reply = ids.send(client, route).await;
            let name = format!("{} {} for {who}: {}", route.method, route.path, reply.text);
            let expected: &[u16] = if is_admitted { &[200, 201, 400, 409] } else { &[403] };
            assert!(expected.contains(&reply.status), "{name}");
            let may_have_ended_it = route.method == "DELETE" || route.path.ends_with("/cancel");
            if is_admitted && route.is_personal() && may_have_ended_it {
                token = give_work(&world, &mut ids, &ada, &agent).await;
            }
        }
    }
}
