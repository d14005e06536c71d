//! The conversion of a long history, when it is stopped halfway.

use std::process::Stdio;

use serde_json::Value;
use system_tests::{Settings, text};
use tokio::io::{AsyncBufReadExt, BufReader};

use super::{COMMENT, Database, assert_status, comment, differences, load::Upgraded};

/// Several of the conversion's transactions.
const EVENTS: usize = 2_500;
const AUDIT_ENTRIES: usize = 1_500;
/// Neither of these lets the conversion get past an event in the middle.
const STALL_SQLITE: &str = "CREATE TRIGGER stall BEFORE DELETE ON events WHEN old.id = 2000 BEGIN \
    SELECT count(*) FROM (WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n); END";
const STALL_POSTGRES: &str = "CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql \
    AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN old; END'; \
    CREATE TRIGGER stall BEFORE DELETE ON events FOR EACH ROW WHEN (old.id = 2000) EXECUTE FUNCTION stall(); \
    SELECT pg_advisory_lock(1)";

/// Gives `run` more events, and the other organization more audit entries.
fn long_history(run: &str) -> String {
    let count = |to| {
        format!("WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {to})")
    };
    format!(
        "{} INSERT INTO events SELECT organization_id, id, i, 'filler', NULL, 0, '{{\"number\":' || i || '}}' \
         FROM runs, n WHERE id = '{run}' AND i > event_count; \
         UPDATE runs SET event_count = {EVENTS} WHERE id = '{run}'; \
         {} INSERT INTO audit SELECT organization_id, 'aud_' || (1000000000000000 + i) || '0000000000000000', \
             kind, 'filler', status, agent_id, run_id, url, entry \
         FROM (SELECT * FROM audit WHERE organization_id <> (SELECT organization_id FROM runs WHERE id = '{run}') \
             LIMIT 1) AS one, n",
        count(EVENTS),
        count(AUDIT_ENTRIES),
    )
}

/// Kills a starting gateway once it has reported its first events.
async fn kill_while_converting(settings: &Settings) {
    let mut gateway = settings.command(&["serve"]).stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(gateway.stderr.take().unwrap()).lines();
    loop {
        let line = log.next_line().await.unwrap().expect("it reports its progress");
        assert!(!line.contains("listening on"), "it serves before it has converted everything");
        if line.contains("converted 1000 of") && line.contains("events of version 0.1") {
            return gateway.kill().await.unwrap();
        }
    }
}

#[tokio::test]
async fn a_conversion_that_is_killed_is_finished_by_two_that_start_together() {
    for database in Database::BOTH {
        let mut old = Upgraded::unpack(database, "database.sql").await;
        let (run, settings) = (old.run("once"), old.world.server.settings.clone());
        settings.sql(&long_history(&run.id)).await;
        if let Some(url) = settings.get("NOVO_DATABASE_URL") {
            let lock_holder = test_postgres::connect(url).await;
            lock_holder.batch_execute(STALL_POSTGRES).await.unwrap();
            kill_while_converting(&settings).await;
        } else {
            settings.sql(STALL_SQLITE).await;
            kill_while_converting(&settings).await;
            settings.sql("DROP TRIGGER stall").await;
        }
        tokio::join!(old.world.server.restart(), settings.stdout(&["keys", "list"]));

        let mut events: Vec<Value> = Vec::new();
        for cursor in (0..EVENTS).step_by(1000) {
            let page = run.path(&format!("/events?limit=1000&cursor={cursor}"));
            events.extend(old.world.admin.get(&page).await.items());
        }
        assert_eq!(events.len(), EVENTS);
        for (id, event) in (1..=EVENTS).zip(&events) {
            assert!(
                event["id"] == id && (event["type"] != "filler" || event["number"] == id),
                "{event}"
            );
        }
        let export = old.key("rival").get("/v1/audit/export?name=filler").await;
        assert_eq!(export.text.lines().count(), AUDIT_ENTRIES);
        for (path, then) in old.record["shown"].as_object().unwrap() {
            let is_converted = ["/actions", "/audit", "/events", "/tool-calls"]
                .iter()
                .any(|part| path.contains(part));
            if is_converted && !path.contains(&run.id) {
                let found = differences(path, then, &old.world.admin.get(path).await.ok());
                assert!(found.is_empty(), "{}", found.join("\n"));
            }
        }
        let repeated = old.repeat("sent").await;
        assert_eq!(repeated["actionId"], old.reply("sent")["actionId"], "{repeated:#}");
    }
}

#[tokio::test]
async fn a_damaged_row_is_named_and_the_conversion_goes_on_once_it_is_repaired() {
    for database in Database::BOTH {
        let mut old = Upgraded::unpack(database, "database.sql").await;
        let (run, settings) = (old.run("once"), old.world.server.settings.clone());
        let approval = text(&old.reply("denied")["approvalId"]).to_owned();
        let (request, event) =
            (format!("id = '{approval}'"), format!("run_id = '{}' AND id = 2", run.id));
        settings
            .sql(&format!("UPDATE approvals SET request = '[' || request WHERE {request}"))
            .await;
        settings.sql(&format!("UPDATE events SET fields = '[' || fields WHERE {event}")).await;

        for (name, table, column, row) in [
            (format!("approval {approval}"), "approvals", "request", request),
            (format!("event 2 of {}", run.id), "old_events", "fields", event),
        ] {
            let refusal = settings.refusal(&["serve"]).await;
            assert!(refusal.contains(&format!("{name} is damaged")), "{refusal}");
            assert!(refusal.contains(&format!("`{table}`")), "{refusal}");
            settings
                .sql(&format!("UPDATE {table} SET {column} = substr({column}, 2) WHERE {row}"))
                .await;
        }
        old.world.server.restart().await;
        assert_status(&old.run("once").call(COMMENT, comment("Covered.")).await, "completed");
    }
}
