//! Has the released binary write one of everything, and packs the result. See `README.md`.

use std::{fs, time::Duration};

use github_sim::Fault;
use novo_signing::system_ambient;
use reqwest::Method;
use system_tests::{Run, Settings, local_shell};

use super::{load::loopback_urls, *};

const LISTS: [&str; 15] = [
    "keys",
    "github-connections",
    "secrets",
    "secret-contexts",
    "environments",
    "result-handlers",
    "tool-approval-hooks",
    "tool-servers",
    "http-connections",
    "agents",
    "runs",
    "workspaces",
    "approvals",
    "actions",
    "audit",
];

struct Recorder {
    world: World,
    customer: Scripted,
    record: Value,
}

#[tokio::test]
#[ignore = "rewrites the archives, and needs the released binary"]
async fn write_the_archives() {
    let released = std::env::var("RELEASED_NOVO").expect("RELEASED_NOVO names the binary");
    for database in Database::BOTH {
        let world = database.setup().with(Settings::PROGRAM, &released).start().await;
        let mut recorder = Recorder { world, customer: start_customer().await, record: json!({}) };
        recorder.connect().await;
        recorder.adapters().await;
        recorder.approvals().await;
        recorder.keys().await;
        recorder.workspace().await;
        recorder.journal().await;
        recorder.note_what_is_shown().await;
        recorder.pack(database).await;

        let settings = &recorder.world.server.settings;
        settings.clone().without(Settings::PROGRAM).stdout(&["keys", "list"]).await;
        assert!(settings.refusal(&["serve"]).await.contains("written by a newer version of Novo"));
    }
}

impl Recorder {
    async fn connect(&mut self) {
        let world = &self.world;
        create_app(world).await;
        add_public_repository(&world.github);
        let path = format!("/v1/github-connections/{}", world.connection().await);
        world.admin.patch(&path, json!({"access": {"account": true}})).await.ok();
        world.app.write("README.md", "# App\n");
        world.app.set_branch("staging", "main");
        open_issues(world);

        let app = world.github.app();
        self.record["installationId"] = world.github.installation("acme").unwrap().id().into();
        self.record["app"] = json!({
            "slug": app.slug,
            "clientId": app.client_id,
            "clientSecret": app.client_secret,
            "privateKey": app.private_key_pem,
            "webhookSecret": app.webhook_secret,
        });
    }

    async fn adapters(&mut self) {
        let (world, url) = (&self.world, &self.customer.url);
        let secret = world.create("secrets", json!({"name": "notes", "value": API_TOKEN})).await;
        let variables = json!([{"env": "NOTES_TOKEN", "secretId": secret}]);
        let context =
            world.create("secret-contexts", json!({"name": "notes", "secrets": variables})).await;
        for kind in ["environments", "result-handlers", "tool-servers"] {
            world.create(kind, json!({"name": "notes", "url": url, "metadata": {"a": "b"}})).await;
        }
        let hook = json!({"name": "notes", "url": url, "secret": HOOK_SECRET});
        let hook = world.create("tool-approval-hooks", hook).await;
        let note = json!({"type": "object", "properties": {"text": {"type": "string"}}});
        let spec = json!({"openapi": "3.0.3", "paths": {"/notes": {"post": {
            "operationId": "addNote",
            "requestBody": {"content": {"application/json": {"schema": note}}},
        }}}});
        let auth = json!({"type": "bearer", "secretId": secret});
        let api = json!({"name": "notes", "spec": spec.to_string(), "baseUrl": url, "auth": auth});
        let api = world.create("http-connections", api).await;

        let capabilities = json!({"http": [{"connectionId": api, "approval": "always"}]});
        let hooked = json!({
            "name": "hooked",
            "workspace": {"type": "managed", "shell": true, "secretContextIds": [context]},
            "approvals": {"hookId": hook},
            "capabilities": capabilities,
            "limits": {"writesPerRun": 10, "callsPerDay": 1000},
        });
        self.open("adapters", hooked).await;
        self.call("adapters", "sent-note", NOTE, json!({"body": {"text": "Sent"}}), "completed")
            .await;
        self.open("unhooked", json!({"capabilities": capabilities})).await;
        self.ask("unhooked", "pending-note", NOTE, json!({"body": {"text": "Pending"}})).await;
    }

    async fn approvals(&mut self) {
        let git = json!({"baseBranches": ["main", "staging"], "merge": {"allowUnowned": true}});
        let run = self.open_on_github("asking", json!({"extendedTools": true, "git": git})).await;
        self.ask("asking", "pending", COMMENT, comment("Pending.")).await;
        let close = json!({"number": TO_CLOSE, "state": "closed"});
        self.ask("asking", "pending-close", "github_update_pull_request", close).await;
        run.completed("github_checkout", json!({"branch": "novo/asked"})).await;
        commit(&run, "asked").await;
        self.ask("asking", "pending-push", PUSH, json!({"branch": "novo/asked"})).await;

        let denied = self.ask("asking", "denied", COMMENT, comment("Denied.")).await;
        let reason = json!({"reason": "Not today"});
        self.world.admin.post(&format!("/v1/approvals/{denied}/deny"), reason).await.ok();
        self.approve("asking", "approved", COMMENT, comment("Approved.")).await;
        for (id, number) in [("approved-merge", TO_MERGE), ("approved-for-staging", TO_RETARGET)] {
            let head = self.world.app.pull_request(number).head_sha();
            let merge = json!({"number": number, "headSha": head});
            self.approve("asking", id, "github_merge_pull_request", merge).await;
        }

        for name in ["once", "once-unused"] {
            self.open_on_github(name, json!({"approval": "once"})).await;
            self.approve(name, name, COMMENT, comment("Approved once.")).await;
        }
        self.call("once", "once", COMMENT, comment("Approved once."), "completed").await;
    }

    async fn keys(&mut self) {
        let (world, keys) = (&self.world, &mut json!({}));
        keys["admin"] = json!(world.admin.bearer);
        keys["rival"] = json!(world.admin_of("rival").await.bearer);
        for name in ["approver", "revoked", "disabled"] {
            let (holder, id) = world.key(json!({"role": "approver", "name": name})).await;
            let path = format!("/v1/keys/{id}");
            match name {
                "revoked" => world.admin.delete(&path).await.ok(),
                "disabled" => world.admin.patch(&path, json!({"enabled": false})).await.ok(),
                _ => holder.get("/v1/keys").await.refused(403, "forbidden"),
            };
            keys[name] = json!(holder.bearer);
        }
        let agent = &self.record["runs"]["asking"]["agentId"];
        let (holder, _) = world.key(json!({"role": "agent", "agentId": agent})).await;
        keys["agent"] = json!(holder.bearer);
        let waiting = holder.mcp_call(COMMENT, comment("No id.")).await;
        self.record["approvalWithoutId"] = waiting.id("apr_").into();
        self.record["keys"] = keys.take();
    }

    async fn workspace(&mut self) {
        let run = self.open_on_github("free", json!({"approval": "never"})).await;
        run.completed("github_checkout", json!({"branch": "novo/owned"})).await;
        commit(&run, "pushed").await;
        self.call("free", "pushed", PUSH, json!({"branch": "novo/owned"}), "completed").await;
        commit(&run, "unpushed").await;
        run.shell("echo uncommitted > app/uncommitted.txt").await;

        run.completed("github_list_gists", json!({})).await;
        let sent = self.world.github.requests_to("GET", "/gists");
        self.record["personsToken"] = json!(sent[0].header("authorization"));

        let both = json!({"approval": "never", "repositories": ["acme/app", "acme/site"]});
        let run = self.open_on_github("read-private", both).await;
        run.completed("github_get_issue", json!({"repository": "acme/app", "number": 1})).await;
        let ended = self.open("ended", json!({})).await;
        self.world.admin.post(&ended.path("/complete"), json!({})).await.ok();
    }

    /// This comes last, since a sweep looks at an unknown outcome once it is a minute old.
    async fn journal(&mut self) {
        let fault = || Fault::on("POST", "/repos/acme/app/issues/1/comments");
        self.call("free", "sent", COMMENT, comment("Sent."), "completed").await;
        self.world.github.inject(fault().status(422));
        self.call("free", "rejected", COMMENT, comment("Rejected."), "failed").await;
        for (id, body) in [("ruled-out", "Ruled out."), ("lost", "Lost."), ("arrived", "Arrived.")]
        {
            self.world.github.inject(fault().status(502));
            let call = self.call("free", id, COMMENT, comment(body), "outcome_unknown").await;
            if id == "ruled-out" {
                self.world.age_undecided_writes().await;
                assert_eq!(self.world.reconcile(&call).await["verdict"], "not_found");
            }
        }
        let client = self.open_on_github("no-ids", json!({"approval": "never"})).await.client;
        self.world.github.inject(fault().status(502));
        assert!(client.mcp_call(COMMENT, comment("Lost without an id.")).await.is_error);
        assert!(!client.mcp_call(COMMENT, comment("Sent without an id.")).await.is_error);
    }

    async fn note_what_is_shown(&mut self) {
        // Events and usage are written in batches.
        tokio::time::sleep(Duration::from_secs(2)).await;
        let admin = &self.world.admin;
        let mut paths = LISTS.map(|list| format!("/v1/{list}?limit=1000")).to_vec();
        paths.extend([
            "/v1/organization".to_owned(),
            "/v1/usage?since=1970-01-01T00:00:00Z".to_owned(),
            format!("/v1/github-connections/{}/repositories", self.world.connection().await),
        ]);
        for run in admin.get("/v1/runs").await.items() {
            let events = format!("/v1/runs/{}/events?limit=1000", text(&run["id"]));
            if !admin.get(&events).await.items().is_empty() {
                paths.push(events);
            }
        }
        let free = text(&self.record["runs"]["free"]["id"]);
        paths.push(format!("/v1/runs/{free}/tool-calls"));
        for path in paths {
            self.record["shown"][&path] = admin.get(&path).await.ok();
        }
    }

    async fn pack(&mut self, database: Database) {
        let (settings, folder) = (self.world.server.settings.clone(), self.world.folder.path());
        let dump = if let Some(url) = settings.get("NOVO_DATABASE_URL") {
            self.record["masterKey"] = json!(settings.get("NOVO_MASTER_KEY"));
            let pg_dump = test_postgres::programs().unwrap().join("pg_dump");
            // Lines that start with a backslash are for `psql`.
            format!(
                r"{} --inserts --no-owner {url} | grep -v '^\\' >database.sql",
                pg_dump.display()
            )
        } else {
            let key = fs::read_to_string(folder.join("data/master.key")).unwrap();
            self.record["masterKey"] = key.trim().into();
            settings.stdout(&["backup", folder.join("backup.db").to_str().unwrap()]).await;
            "sqlite3 data/novo.db .dump >database.sql; sqlite3 backup.db .dump >backup.sql".into()
        };
        assert!(self.world.server.stop().await.success());
        self.record["stoppedAt"] = json!(system_ambient().now());
        self.record["urls"] = json!(loopback_urls(&self.world, &self.customer));
        fs::write(folder.join("record.json"), format!("{:#}", self.record)).unwrap();
        let pack = format!(
            "{dump}
             cp -R '{}' app.git
             tar -czf '{}' --numeric-owner --exclude 'novo.db*' *.sql record.json data app.git",
            self.world.app.bare_path().display(),
            database.archive(),
        );
        local_shell(folder, &pack);
    }

    async fn open(&mut self, name: &str, agent: Value) -> Run {
        let run = self.world.open_run(&self.world.create_agent(agent).await).await;
        self.record["runs"][name] = run.opened.clone();
        run
    }

    async fn open_on_github(&mut self, name: &str, capability: Value) -> Run {
        self.open(name, self.world.agent_body(capability).await).await
    }

    async fn call(&mut self, run: &str, id: &str, tool: &str, input: Value, status: &str) -> Value {
        let caller = Run::of(&self.world.admin, self.record["runs"][run].clone());
        let reply = caller.call_as(id, tool, input.clone()).await;
        assert_status(&reply, status);
        self.record["calls"][id] =
            json!({"run": run, "tool": tool, "input": input, "reply": reply});
        reply
    }

    /// Returns the id of the approval that the call waits for.
    async fn ask(&mut self, run: &str, id: &str, tool: &str, input: Value) -> String {
        text(&self.call(run, id, tool, input, "awaiting_approval").await["approvalId"]).to_owned()
    }

    async fn approve(&mut self, run: &str, id: &str, tool: &str, input: Value) {
        let approval = self.ask(run, id, tool, input).await;
        self.world.approve(&approval).await;
    }
}

async fn commit(run: &Run, name: &str) {
    run.shell(&format!("cd app; echo {name} >{name}.txt; git add -A; git commit -qm {name}")).await;
}

/// Takes the console's steps, as its operator.
async fn create_app(world: &World) {
    let client = world.admin.anonymous();
    let post = async |path: &str, cookie: &str, proof: &str, body: Value| {
        let request = client.request(Method::POST, path).json(&body);
        client.send(request.header("cookie", cookie).header("novo-console", proof)).await
    };
    let link = world.server.settings.stdout(&["console"]).await;
    let sign_in = json!({"link": link.split_once("link=").unwrap().1, "organization": "acme"});
    let session = post("/console/session/link", "", "", sign_in).await;
    let cookie = session.headers["set-cookie"].to_str().unwrap().split(';').next().unwrap();
    let proof = text(&session.json["proof"]);
    let form = post("/console/app/manifest", cookie, proof, json!({"webhooks": true})).await.ok();
    let owner = world.github.browser("owner");
    let landing = owner.create_app(text(&form["action"]), text(&form["manifest"])).unwrap();
    post("/console/app", cookie, proof, landing.query_pairs().collect()).await.ok();
}
