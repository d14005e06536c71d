//! Guard cases 1 and 2: where tokens never go. The harness also scans every reply and the log.

use base64::{Engine, prelude::BASE64_STANDARD};
use github_sim::Fault;

use super::*;

/// All that a shell can learn of its surroundings.
const LOOK_AROUND: &str =
    "env; git config --list; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>&1
     find .. /tmp ~ -type f -size -64k ! -name '*.sample' -exec cat {} + | tr -cd '[:print:]'";

/// The arguments and variables of the gateway's own child processes.
fn children_of(world: &World) -> Vec<u8> {
    let script = format!(
        "for child in $(cat /proc/{}/task/*/children); do
             cat /proc/$child/cmdline /proc/$child/environ || true
         done",
        world.server.pid()
    );
    sh(world.folder.path(), &script)
}

#[tokio::test]
async fn no_token_is_in_any_process_file_or_record_during_or_after_an_operation() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    thread.commit("notes.txt").await;
    world.app.write("more.txt", "more\n");
    let mut seen = Vec::new();
    for (fault, tool, input) in [
        (Fault::on("POST", FETCHES).skip(1), CHECKOUT, json!({})),
        (Fault::on("POST", PUSHES), PUSH, json!({"branch": "novo/fix"})),
    ] {
        let held = world.github.inject(fault.hold());
        let look = async {
            held.reached().await;
            seen.extend(children_of(&world));
            seen.extend(thread.sh(&format!("set +e; {LOOK_AROUND}")).await.bytes());
            held.release();
        };
        tokio::join!(thread.run.completed(tool, input), look);
    }
    // The host's git was at work while the fetch was held.
    assert_has(&String::from_utf8_lossy(&seen), "index-pack");

    seen.extend(sh(world.server.settings.data_folder(), "find . -type f -exec cat {} + || true"));
    assert_eq!(world.github.find_secret(seen), None);
    assert!(!thread.run.events().await.is_empty());
    assert!(!world.admin.get("/v1/audit").await.items().is_empty());
}

#[tokio::test]
async fn a_token_that_github_echoes_is_taken_out() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    thread.publish("novo/fix").await;
    thread.commit("notes.txt").await;
    let echo_of = |path| {
        let requests = world.github.requests_to("POST", path);
        let header = requests[0].header("authorization").unwrap();
        let pair = BASE64_STANDARD.decode(header.strip_prefix("Basic ").unwrap()).unwrap();
        format!("echo {header} {}", String::from_utf8(pair).unwrap())
    };
    let (read, write) = (echo_of(FETCHES), echo_of(PUSHES));
    assert!(world.github.find_secret(&read).is_some());
    world.app.write("more.txt", "more\n");
    let fatal = packet("packfile\n") + &packet(&format!("\x03{read}"));
    let declined = report(&["unpack ok", &format!("ng refs/heads/novo/fix {write}")]);
    for fault in [
        Fault::on("POST", FETCHES).answer(400, read.clone()),
        Fault::on("POST", FETCHES).answer(200, packet(&format!("ERR {read}"))),
        Fault::on("POST", FETCHES).skip(1).answer(200, fatal),
        Fault::on("POST", PUSHES).answer(422, write.clone()),
        Fault::on("POST", PUSHES).answer(200, declined),
    ] {
        world.github.inject(fault);
        let call = thread.run.call(PUSH, json!({"branch": "novo/fix"})).await;
        assert_has(text(&call["error"]["message"]), "echo Basic");
        assert_eq!(world.github.find_secret(call.to_string()), None);
    }
    assert!(!world.admin.get("/v1/actions").await.items().is_empty());
}

#[tokio::test]
async fn the_shells_own_git_has_no_credential_before_during_or_after_a_managed_operation() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    let mut expected = world.app.refs();
    expected.insert("refs/heads/novo/fix".into(), thread.commit("notes.txt").await);
    assert_eq!(thread.sh(DIRECT).await, "");

    thread
        .sh(&format!("(while [ ! -e ../stop ]; do {DIRECT}; sleep 0.02; done) >../loop.log 2>&1 &"))
        .await;
    let held = world.github.inject(Fault::on("POST", PUSHES).hold());
    let meanwhile = async {
        held.reached().await;
        assert_eq!(thread.sh(DIRECT).await, "");
        held.release();
    };
    tokio::join!(thread.push("novo/fix"), meanwhile);

    assert_eq!(thread.sh(&format!("touch ../stop; cat ../loop.log; {DIRECT}")).await, "");
    assert_eq!(world.app.refs(), expected);
    // The sandbox's proxy refuses the simulator's loopback address. `embedded` lets it through.
    assert!(world.github.requests_to("GET", "/*/*/info/refs").is_empty());
}
