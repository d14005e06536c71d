use github_sim::Fault;
use reqwest::Method;
use serde_json::{Value, json};
use system_tests::{Client, Reply, Server, Settings, Setup, World, eventually, text};

use super::{logged_link, without_app};

const CONVERSIONS: &str = "/app-manifests/*/conversions";

/// What a page and its browser hold between them.
#[derive(Clone)]
pub(super) struct Tab {
    client: Client,
    cookie: String,
    proof: Option<String>,
}

impl Tab {
    fn open(world: &World) -> Self {
        Self::at(world.admin.anonymous())
    }

    fn at(client: Client) -> Self {
        Self { client, cookie: String::new(), proof: Some(String::new()) }
    }

    pub(super) async fn by_key(world: &World, holder: &Client) -> Self {
        let tab = Self::open(world);
        tab.keep(tab.post("/session", json!({"key": holder.bearer})).await)
    }

    async fn by_link(world: &World) -> Self {
        let tab = Self::open(world);
        let link = world.server.settings.stdout(&["console"]).await;
        tab.keep(tab.spend(&link).await)
    }

    fn keep(&self, reply: Reply) -> Self {
        let cookie =
            reply.headers["set-cookie"].to_str().unwrap().split(';').next().unwrap().into();
        Self { cookie, proof: Some(text(&reply.ok()["proof"]).into()), ..self.clone() }
    }

    async fn spend(&self, link: &str) -> Reply {
        let (_, token) = link.split_once("link=").unwrap();
        self.post("/session/link", json!({"link": token, "organization": "acme"})).await
    }

    async fn send(&self, method: Method, path: &str, body: Option<Value>) -> Reply {
        let mut request = self.client.request(method, &format!("/console{path}"));
        if let Some(proof) = &self.proof {
            request = request.header("novo-console", proof);
        }
        let body = body.map(|body| body.to_string()).unwrap_or_default();
        self.client.send(request.header("cookie", &self.cookie).body(body)).await
    }

    pub(super) async fn get(&self, path: &str) -> Reply {
        self.send(Method::GET, path, None).await
    }

    pub(super) async fn post(&self, path: &str, body: Value) -> Reply {
        self.send(Method::POST, path, Some(body)).await
    }
}

#[tokio::test]
async fn what_an_agent_holds_cannot_sign_in_and_an_approver_only_approves() {
    let world = World::start().await;
    let run = world.open_run(&world.create_agent(json!({})).await).await;
    let (agent, _) = world.key(json!({"role": "agent", "agentId": run.agent})).await;
    let tab = Tab::open(&world);
    for holder in [agent, run.client] {
        tab.post("/session", json!({"key": holder.bearer})).await.refused(403, "forbidden");
    }
    tab.post("/session", json!({"key": "novo_admin_0"})).await.refused(401, "unauthenticated");

    let approver = Tab::by_key(&world, &world.key(json!({"role": "approver"})).await.0).await;
    approver.get("/api/v1/approvals").await.ok();
    for path in ["/api/v1/agents", "/api/v1/runs", "/api/v1/secrets", "/app", "/names/agents"] {
        approver.get(path).await.refused(403, "forbidden");
    }
    approver.post("/names", json!({"ids": []})).await.refused(403, "forbidden");
    approver.post("/tool-preview", json!({})).await.refused(403, "forbidden");
    let trail = world.admin.get("/v1/audit?kind=refusal").await.text;
    assert!(trail.contains("/v1/secrets"), "{trail}");
}

#[tokio::test]
async fn names_are_given_only_for_what_the_organization_has_or_had() {
    let world = World::start().await;
    let agent = world.create_agent(json!({"name": "fixer"})).await;
    let (_, key) = world.key(json!({"role": "approver", "name": "on-call"})).await;
    let deleted = world.create_agent(json!({"name": "gone"})).await;
    world.admin.delete(&format!("/v1/agents/{deleted}")).await.ok();
    let wanted = json!({"ids": [agent, key, deleted, "nonsense"]});

    let tab = Tab::by_key(&world, &world.admin).await;
    let names = tab.post("/names", wanted.clone()).await.ok();
    assert_eq!(
        names,
        json!({&agent: "fixer", &key: "on-call", &deleted: "gone", "nonsense": null})
    );
    assert_eq!(tab.get("/names/agents").await.ok(), json!([{"id": agent, "name": "fixer"}]));
    tab.post("/names", json!({"ids": vec![&agent; 1001]})).await.refused(400, "invalid_request");

    let rival = Tab::by_key(&world, &world.admin_of("rival").await).await;
    let names = rival.post("/names", wanted).await.ok();
    assert_eq!(names, json!({agent: null, key: null, deleted: null, "nonsense": null}));
    assert_eq!(rival.get("/names/agents").await.ok(), json!([]));
}

#[tokio::test]
async fn a_tab_that_shows_another_organization_is_refused() {
    let world = World::start().await;
    let rival = world.admin_of("rival").await;
    let tab = Tab::by_key(&world, &rival).await;
    let pause = async |shown: &Client| {
        let shown = shown.get("/v1/organization").await.ok();
        let request = tab.client.request(Method::PATCH, "/console/api/v1/organization");
        let request = request
            .header("cookie", &tab.cookie)
            .header("novo-console", tab.proof.as_ref().unwrap())
            .header("novo-organization", text(&shown["id"]));
        tab.client.send(request.json(&json!({"writesPaused": true}))).await
    };
    let refusal = pause(&world.admin).await.refused(409, "organization_changed");
    assert_eq!(refusal["details"]["organization"]["name"], "rival");
    for admin in [&world.admin, &rival] {
        assert_eq!(admin.get("/v1/organization").await.ok()["writesPaused"], false);
    }
    assert_eq!(pause(&rival).await.ok()["writesPaused"], true);
}

#[tokio::test]
async fn a_name_in_another_case_makes_no_second_organization() {
    let world = World::start().await;
    let first = world.admin_of("Acme Inc").await.get("/v1/organization").await.ok();
    assert_eq!(world.admin_of("ACME INC").await.get("/v1/organization").await.ok(), first);
    let link = world.server.settings.stdout(&["console"]).await;
    let body = json!({"link": link.split_once("link=").unwrap().1, "organization": "acme  inc"});
    let tab = Tab::open(&world);
    let tab = tab.keep(tab.post("/session/link", body).await);
    assert_eq!(tab.get("/session").await.ok()["organization"], first);
}

#[tokio::test]
async fn neither_the_cookie_nor_the_proof_works_alone() {
    let world = World::start().await;
    let tab = Tab::by_key(&world, &world.admin).await;
    let create = async |tab: Tab| tab.post("/api/v1/agents", json!({})).await;
    create(Tab { proof: None, ..tab.clone() }).await.refused(403, "forbidden");
    create(Tab { proof: Some(String::new()), ..tab.clone() }).await.refused(401, "unauthenticated");
    create(Tab { cookie: String::new(), ..tab.clone() }).await.refused(401, "unauthenticated");
    let other_site = Tab { proof: None, ..Tab::open(&world) };
    other_site.post("/session", json!({"key": world.admin.bearer})).await.refused(403, "forbidden");

    create(tab.clone()).await.ok();
    let audit = world.admin.get("/v1/audit?name=agent.create").await.items();
    assert_eq!(audit[0]["keyId"], tab.get("/session").await.ok()["key"]["id"]);
}

#[tokio::test]
async fn gateways_on_one_host_keep_their_cookies_apart() {
    let (first, second) = tokio::join!(World::start(), World::start());
    let tabs = [Tab::by_key(&first, &first.admin).await, Tab::by_key(&second, &second.admin).await];
    let jar = format!("{}; {}", tabs[0].cookie, tabs[1].cookie);
    for tab in tabs {
        Tab { cookie: jar.clone(), ..tab }.get("/session").await.ok();
    }
}

#[tokio::test]
async fn signing_in_again_removes_the_earlier_cookie() {
    let world = World::start().await;
    let tab = Tab::by_key(&world, &world.admin).await;
    let reply = tab.post("/session", json!({"key": world.admin.bearer})).await;
    let removal = format!("{}=; Max-Age=0", tab.cookie.split_once('=').unwrap().0);
    let mut cookies = reply.headers.get_all("set-cookie").iter();
    assert!(cookies.any(|cookie| cookie.as_bytes().starts_with(removal.as_bytes())));
}

#[tokio::test]
async fn a_restore_revives_no_session_or_link() {
    let mut world = World::start().await;
    let (settings, tab) = (world.server.settings.clone(), Tab::by_key(&world, &world.admin).await);
    let link = settings.stdout(&["console"]).await;
    let file = world.folder.path().join("backup.db").display().to_string();
    settings.stdout(&["backup", &file]).await;
    tab.spend(&link).await.ok();
    tab.send(Method::DELETE, "/session", None).await.ok();

    world.server.stop().await;
    settings.stdout(&["restore", &file]).await;
    world.server.restart().await;
    let tab = Tab { client: tab.client.at(&world.server.url), ..tab };
    tab.get("/session").await.refused(401, "unauthenticated");
    tab.spend(&link).await.refused(401, "unauthenticated");
}

#[tokio::test]
async fn a_session_holds_on_every_node_until_sign_out_or_its_key_ends() {
    let world = Setup::default().on_postgres().start().await;
    let node = world.add_node("second").await;
    for ending in ["sign out", "disable", "revoke"] {
        let (holder, id) = world.key(json!({"role": "approver"})).await;
        let (here, key) = (Tab::by_key(&world, &holder).await, format!("/v1/keys/{id}"));
        let there = Tab { client: here.client.at(&node.url), ..here.clone() };
        there.get("/api/v1/approvals").await.ok();
        match ending {
            "sign out" => here.send(Method::DELETE, "/session", None).await.ok(),
            "revoke" => world.admin.delete(&key).await.ok(),
            _ => {
                world.admin.patch(&key, json!({"enabled": false})).await.ok();
                world.admin.patch(&key, json!({"enabled": true})).await.ok()
            }
        };
        there.get("/api/v1/approvals").await.refused(401, "unauthenticated");
    }
}

#[tokio::test]
async fn the_link_survives_a_preview_works_once_and_is_logged_only_at_first() {
    let folder = tempfile::tempdir().unwrap();
    let mut server = Server::start(Settings::new(&folder.path().join("data"))).await;
    let (tab, link) = (Tab::at(Client::new(&server.url)), logged_link(&server).await);
    assert_eq!(tab.client.get(&link).await.status, 200);
    let operator = tab.keep(tab.spend(&link).await);
    assert_eq!(operator.get("/session").await.ok()["isOperator"], true);
    tab.spend(&link).await.refused(401, "unauthenticated");

    server.restart().await;
    let log = eventually("the console is announced", async || {
        Some(server.log()).filter(|log| log.contains("`novo console`"))
    });
    assert_eq!(log.await.matches("novo_link_").count(), 1);
}

#[tokio::test]
async fn the_first_starts_link_stops_working_once_a_key_has_been_created() {
    let world = World::start().await;
    let (tab, logged) = (Tab::open(&world), logged_link(&world.server).await);
    let asked_for = world.server.settings.stdout(&["console"]).await;
    world.admin_of("rival").await;
    for link in [logged.clone(), logged.replace("first_", "")] {
        let refusal = tab.spend(&link).await.refused(401, "unauthenticated");
        assert!(text(&refusal["message"]).contains("novo console"), "{refusal}");
    }
    tab.spend(&asked_for).await.ok();
}

#[tokio::test]
async fn only_the_operators_own_round_trip_creates_the_app() {
    let world = without_app().start().await;
    let (admin, operator) = (Tab::by_key(&world, &world.admin).await, Tab::by_link(&world).await);
    admin.post("/app/manifest", json!({})).await.refused(403, "forbidden");

    let form = operator.post("/app/manifest", json!({"organization": "acme"})).await.ok();
    let owner = world.github.browser("owner");
    let back = owner.create_app(text(&form["action"]), text(&form["manifest"])).unwrap();
    let landing: Value = back.query_pairs().collect();
    admin.post("/app", landing.clone()).await.refused(403, "forbidden");
    Tab::by_link(&world).await.post("/app", landing.clone()).await.refused(400, "invalid_request");
    assert_eq!(admin.get("/app").await.ok()["exists"], false);

    let created = operator.post("/app", landing.clone()).await.ok();
    assert_eq!(operator.post("/app", landing.clone()).await.ok(), created);
    let unknown = json!({"code": "unknown", "state": landing["state"]});
    assert!(operator.post("/app", unknown).await.text.contains("works once"));
    assert_eq!(world.admin.get("/v1/audit?name=github_app.create").await.items().len(), 1);
    for file in ["novo.db", "novo.db-wal"] {
        let bytes = std::fs::read(world.server.settings.data_folder().join(file)).unwrap();
        assert_eq!(world.github.find_secret(&*String::from_utf8_lossy(&bytes)), None);
    }
}

/// The operator's tab, and what GitHub has sent it back with for a new App.
async fn back_from_github(world: &World) -> (Tab, Value) {
    let operator = Tab::by_link(world).await;
    let form = operator.post("/app/manifest", json!({})).await.ok();
    let back =
        world.github.browser("owner").create_app(text(&form["action"]), text(&form["manifest"]));
    (operator, back.unwrap().query_pairs().collect())
}

#[tokio::test]
async fn a_new_apps_keys_are_kept_when_the_page_is_closed_during_the_exchange() {
    let world = without_app().start().await;
    let (operator, landing) = back_from_github(&world).await;
    let exchange = world.github.inject(Fault::on("POST", CONVERSIONS).after_applying().hold());
    tokio::select! {
        reply = operator.post("/app", landing.clone()) => panic!("{reply:?}"),
        () = exchange.reached() => {}
    }
    assert_eq!(operator.get("/app").await.ok()["exists"], false);
    exchange.release();

    let trail = async || world.admin.get("/v1/audit?name=github_app.create").await.items().pop();
    eventually("the App is on record", trail).await;
    assert_eq!(operator.post("/app", landing).await.ok()["exists"], true);
    assert_eq!(world.github.requests_to("POST", CONVERSIONS).len(), 1);
    world.connection().await;
}

#[tokio::test]
async fn a_new_apps_code_outlasts_an_outage() {
    let world = without_app().start().await;
    let (operator, landing) = back_from_github(&world).await;
    world.github.inject(Fault::on("POST", CONVERSIONS).status(502).times(4));
    assert_eq!(
        operator.post("/app", landing.clone()).await.json["error"]["code"],
        "github_unavailable"
    );
    operator.post("/app", landing).await.ok();
    world.connection().await;
}

#[tokio::test]
async fn an_app_from_the_settings_cannot_be_replaced() {
    let world = World::start().await;
    let refusal = Tab::by_link(&world).await.post("/app/manifest", json!({})).await;
    assert_eq!(refusal.status, 409);
    assert!(refusal.text.contains("NOVO_GITHUB_"), "{}", refusal.text);
}

#[tokio::test]
async fn behind_https_and_a_prefix_the_cookie_is_secure_and_the_page_finds_its_files() {
    let world = Setup::default().with("NOVO_PUBLIC_URL", "https://novo.test/gate").start().await;
    let reply = Tab::open(&world).post("/session", json!({"key": world.admin.bearer})).await;
    let cookie = reply.headers["set-cookie"].to_str().unwrap();
    assert!(cookie.starts_with("__Host-"), "{cookie}");
    assert!(cookie.ends_with("; Path=/; Secure; HttpOnly; SameSite=Strict"), "{cookie}");

    let page = world.admin.anonymous().get("/console/approvals/any").await;
    assert!(page.text.contains(r#"src="/gate/console/assets/main.js""#));
    assert!(page.text.contains(r#""modulepreload" href="/gate/console/assets/pages/runs.js""#));
    let policy = page.headers["content-security-policy"].to_str().unwrap();
    assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"), "{policy}");
    assert_eq!(world.admin.get("/console/assets/unknown.js").await.status, 404);
}

#[tokio::test]
async fn the_tool_preview_names_an_adapter_that_gives_no_tools() {
    let world = Setup::default().with("NOVO_OUTBOUND_ALLOW", "127.0.0.1").start().await;
    let not_mcp = json!({"name": "notes", "url": world.github.api_url()});
    let server = world.admin.post("/v1/tool-servers", not_mcp).await.ok();
    let config = json!({"capabilities": {"toolServers": [{"toolServerId": server["id"]}]}});
    let preview = Tab::by_key(&world, &world.admin).await.post("/tool-preview", config).await.ok();
    assert_eq!(preview["tools"], json!([]));
    assert_eq!(preview["failedAdapters"][0]["name"], "notes");
}
