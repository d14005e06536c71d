//! Starts today's binary on a recorded archive.

use std::{fs, path::Path, time::Duration};

use github_sim::{AppCredentials, Selection};
use novo_primitives::{ExposeSecret, Timestamp};
use novo_signing::{Sealer, system_ambient};
use regex::{Captures, Regex};
use serde_json::Value;
use system_tests::{Client, Run, World, local_shell, scripted::Scripted, text};

use super::{Database, add_public_repository, open_issues, start_customer};

pub(super) struct Upgraded {
    pub(super) world: World,
    pub(super) customer: Scripted,
    /// The archive's `record.json`, with the times and ports of this test.
    pub(super) record: Value,
}

impl Upgraded {
    pub(super) async fn start(database: Database) -> Self {
        let mut upgraded = Self::unpack(database, "database.sql").await;
        upgraded.world.server.restart().await;
        upgraded
    }

    pub(super) async fn restore_backup() -> Self {
        let mut upgraded = Self::unpack(Database::Sqlite, "backup.sql").await;
        let World { server, folder, .. } = &mut upgraded.world;
        let backup = folder.path().join("backup.db");
        fs::rename(server.settings.data_folder().join("novo.db"), &backup).unwrap();
        server.settings.stdout(&["restore", backup.to_str().unwrap()]).await;
        server.restart().await;
        upgraded
    }

    /// Leaves the gateway stopped, with settings that name the old data.
    pub(super) async fn unpack(database: Database, dump: &str) -> Self {
        let (mut world, customer) = (database.setup().start().await, start_customer().await);
        world.server.kill().await;
        let folder = world.folder.path().join("released");
        let unpack = format!("mkdir released; tar -xzf '{}' -C released", database.archive());
        local_shell(world.folder.path(), &unpack);
        let read = |name: &str| fs::read_to_string(folder.join(name)).unwrap();
        let original: Value = serde_json::from_str(&read("record.json")).unwrap();
        rebuild_github(&world, &original, &folder);

        let mut settings =
            world.server.settings.clone().with("NOVO_DATA_DIR", folder.join("data").display());
        if database == Database::Postgres {
            settings = settings
                .with("NOVO_DATABASE_URL", test_postgres::new_database().await)
                .with("NOVO_MASTER_KEY", text(&original["masterKey"]));
        }
        let stopped: Timestamp = text(&original["stoppedAt"]).parse().unwrap();
        let age = Duration::from_secs(system_ambient().now().since(stopped).as_secs());
        let urls = loopback_urls(&world, &customer);
        let here_and_now = |old: &str| move_forward(&move_here(old, &original, &urls), age);
        settings.sql(&change_dump(&read(dump), text(&original["masterKey"]), here_and_now)).await;
        let record: Value = serde_json::from_str(&here_and_now(&read("record.json"))).unwrap();

        world.server.settings = settings;
        world.admin = world.admin.with_key(text(&record["keys"]["admin"]));
        Self { world, customer, record }
    }

    pub(super) fn key(&self, name: &str) -> Client {
        self.world.admin.with_key(text(&self.record["keys"][name]))
    }

    /// A run that the released version opened.
    pub(super) fn run(&self, name: &str) -> Run {
        Run::of(&self.world.admin, self.record["runs"][name].clone())
    }

    /// What the released version answered to the call with this id.
    pub(super) fn reply(&self, id: &str) -> &Value {
        &self.record["calls"][id]["reply"]
    }

    pub(super) async fn repeat(&self, id: &str) -> Value {
        let call = &self.record["calls"][id];
        self.run(text(&call["run"])).call_as(id, text(&call["tool"]), call["input"].clone()).await
    }
}

pub(super) fn loopback_urls(world: &World, customer: &Scripted) -> [String; 4] {
    [&world.server.url, world.github.web_url(), world.github.api_url(), &customer.url]
        .map(str::to_owned)
}

fn rebuild_github(world: &World, record: &Value, folder: &Path) {
    let field = |name: &str| text(&record["app"][name]).to_owned();
    world.github.adopt_app(AppCredentials {
        id: world.github.app().id,
        slug: field("slug"),
        client_id: field("clientId"),
        client_secret: field("clientSecret"),
        private_key_pem: field("privateKey"),
        webhook_secret: field("webhookSecret"),
    });
    add_public_repository(&world.github);
    let installation = world.github.install("acme", Selection::All).id();
    assert_eq!(record["installationId"], installation, "the simulator's ids have changed");
    world.app.import(&folder.join("app.git"));
    open_issues(world);
}

/// Applies `change` to a dump, and inside its sealed values. Those that it leaves alone keep their
/// bytes.
fn change_dump(dump: &str, master_key: &str, change: impl Fn(&str) -> String) -> String {
    let sealer = Sealer::new(&master_key.parse().unwrap(), system_ambient());
    let rows = Regex::new(r"secrets VALUES ?\('([^']+)', ?(?:X'|'\\x)([0-9a-f]+)'").unwrap();
    let mut changed = change(dump);
    for (_, [place, bytes]) in rows.captures_iter(dump).map(|row| row.extract()) {
        let value = sealer.unseal(place, &hex::decode(bytes).unwrap()).unwrap();
        let (new_place, new_value) = (change(place), change(value.expose_secret()));
        if new_place != place || new_value != value.expose_secret() {
            let new_bytes = hex::encode(sealer.seal(&new_place, &new_value.into()));
            changed = changed.replace(bytes, &new_bytes);
        }
    }
    changed
}

fn move_here(old: &str, record: &Value, urls: &[String; 4]) -> String {
    let old_urls = record["urls"].as_array().unwrap();
    let new_url = |found: &Captures| {
        let at = old_urls.iter().position(|url| *url == found[0]);
        at.map_or_else(|| found[0].to_owned(), |at| urls[at].clone())
    };
    Regex::new(r"http://127\.0\.0\.1:[0-9]+").unwrap().replace_all(old, new_url).into()
}

/// Times are microseconds in columns, and RFC 3339 in JSON.
fn move_forward(old: &str, by: Duration) -> String {
    let times = r"(?-u)\b(?<micros>[0-9]{16})\b|[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:]{8}";
    let later = |found: &Captures| {
        if let Some(micros) = found.name("micros") {
            let time = Timestamp::from_unix_micros(micros.as_str().parse().unwrap());
            return (time + by).unix_micros().to_string();
        }
        let time: Timestamp = format!("{}Z", &found[0]).parse().unwrap();
        (time + by).to_string().replace('Z', "")
    };
    Regex::new(times).unwrap().replace_all(old, later).into()
}
