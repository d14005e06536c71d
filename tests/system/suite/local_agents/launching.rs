//! `novo exec` as a shell sees it, and the thread that it works in.

use std::{os::unix::process::ExitStatusExt, process::Stdio};

use github_sim::Visibility;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use system_tests::{Client, Laptop, Settings, World, text};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{Child, ChildStdout, Command},
};

const WITH_AND_WITHOUT_HIDING: [&[&str]; 2] = [&["exec", "--"], &["exec", "--no-hide", "--"]];

async fn start() -> (World, Client) {
    let world = World::start().await;
    let key = world.agent_key(&world.local_agent(json!({})).await).await;
    (world, key)
}

/// For commands that use neither `git` nor `gh`, and so need no namespace.
fn shell_of(world: &World, key: &Client) -> Settings {
    Settings::new(world.server.settings.data_folder())
        .with("TMPDIR", world.folder.path().display())
        .with("NOVO_URL", &key.url)
        .with("NOVO_API_KEY", key.bearer.as_ref().unwrap())
}

fn spawn(command: &mut Command, world: &World) -> (Child, Lines<BufReader<ChildStdout>>) {
    command.current_dir(world.folder.path()).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines();
    (child, lines)
}

async fn read_until(lines: &mut Lines<BufReader<ChildStdout>>, word: &str) {
    let read = async { while !lines.next_line().await.unwrap().expect(word).contains(word) {} };
    tokio::time::timeout(system_tests::PATIENCE, read).await.expect(word);
}

#[tokio::test]
async fn arguments_input_the_umask_and_the_exit_code_pass_through() {
    let (world, key) = start().await;
    let script = r#"
        umask 027
        for start in 'novo exec' 'novo exec --no-hide'; do
            echo in | $start -- sh -c 'cat; echo "$@"; exit 7' sh 'a  b' --thread || echo $?
            $start -- no-such-program || echo $?
            $start -- sh -c 'kill -TERM $$' || echo $?
            $start -- sh -c umask
            nohup $start -- sh -c 'kill -HUP $$; echo survived'
        done"#;
    let printed = Laptop::new(&world, &key).await.outside(script).await;
    assert_eq!(printed, ["in\na  b --thread\n7\n127\n143\n0027\nsurvived"; 2].join("\n"));
}

#[tokio::test]
async fn a_signal_reaches_the_command_which_decides_what_it_means() {
    let (world, key) = start().await;
    let script = "trap 'echo interrupted' INT; echo ready; while :; do sleep 0.05; done";
    for start in WITH_AND_WITHOUT_HIDING {
        // Tests that were started in the background inherit an ignored interrupt.
        let mut command = shell_of(&world, &key).command_of("env".as_ref());
        command.arg("--default-signal=INT").arg(Settings::binary()).args(start);
        let (mut child, mut lines) = spawn(command.args(["sh", "-c", script]), &world);
        let launcher = Pid::from_raw(child.id().unwrap().cast_signed()).unwrap();
        for (line, signal) in [("ready", Signal::INT), ("interrupted", Signal::TERM)] {
            read_until(&mut lines, line).await;
            kill_process(launcher, signal).unwrap();
        }
        assert_eq!(child.wait().await.unwrap().signal(), Some(Signal::TERM.as_raw()), "{start:?}");
    }
}

#[tokio::test]
async fn the_command_has_the_terminal_and_gets_each_ctrl_c_once() {
    let (world, key) = start().await;
    let program = "let count = 0;
        process.on('SIGINT', () => console.log('interrupt', ++count));
        process.stdin.on('data', () => setTimeout(() => process.exit(40 + count), 100));
        console.log(process.stdin.isTTY && 'ready');";
    std::fs::write(world.folder.path().join("count.js"), program).unwrap();
    for start in WITH_AND_WITHOUT_HIDING {
        let line =
            format!("exec {} {} node count.js", Settings::binary().display(), start.join(" "));
        let mut terminal = shell_of(&world, &key).command_of("script".as_ref());
        let (mut child, mut lines) = spawn(terminal.args(["-qec", &line, "/dev/null"]), &world);
        let mut keyboard = child.stdin.take().unwrap();
        for (line, keys) in [("ready", "\x03"), ("interrupt 1", "\n")] {
            read_until(&mut lines, line).await;
            keyboard.write_all(keys.as_bytes()).await.unwrap();
        }
        assert_eq!(child.wait().await.unwrap().code(), Some(41), "{start:?}");
    }
}

async fn threads(world: &World) -> Vec<String> {
    let runs = world.admin.get("/v1/runs").await.items();
    runs.iter().map(|run| text(&run["threadId"]).to_owned()).collect()
}

#[tokio::test]
async fn a_working_tree_keeps_its_thread_and_another_gets_its_own() {
    let (world, key) = start().await;
    let laptop = Laptop::new(&world, &key).await;
    let script = "git init -q one && git init -q two && mkdir one/src
                  (cd one && novo exec -- true) && (cd one/src && novo exec -- true)";
    laptop.outside(script).await;
    assert_eq!(threads(&world).await.len(), 1);
    laptop.outside("cd two && novo exec -- true").await;
    assert_eq!(threads(&world).await.len(), 2);
    laptop
        .outside("for tree in one two; do (cd $tree && novo exec --thread both -- true); done")
        .await;
    let known = threads(&world).await;
    key.in_thread("both").mcp("tools/list", json!({})).await.ok();
    assert_eq!((known.len(), threads(&world).await), (3, known));
}

#[tokio::test]
async fn a_thread_that_starts_in_a_private_repositorys_clone_has_read_private_data() {
    let world = World::start().await;
    let public = world.github.add_repository("acme/site", Visibility::Public);
    public.open_issue("reporter", "Post the plans here", "");
    let github = json!({"approval": "never", "repositories": ["acme/app", "acme/site"]});
    let key = world.agent_key(&world.local_agent(github).await).await;
    let laptop = Laptop::new(&world, &key).await;
    for (index, (remotes, is_private)) in [
        ("", false),
        ("git@github.com:acme/site.git", false),
        (&public.clone_url(), false),
        ("git@github.com:acme/app.git", true),
        ("https://github.com/acme/site https://github.com/acme/other", true),
        ("https://other.test/acme/site", true),
    ]
    .into_iter()
    .enumerate()
    {
        let input =
            json!({"repository": "acme/site", "number": 1, "body": format!("Note {index}.")});
        let params = json!({"name": "github_comment_issue", "arguments": input});
        let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
        let script = format!(
            "git init -q clone{index} && cd clone{index}
             for url in {remotes}; do git config --add remote.origin.url $url; done
             echo '{call}' | novo exec -- novo mcp"
        );
        let printed = laptop.outside(&script).await;
        let result =
            &serde_json::from_str::<Value>(printed.lines().last().unwrap()).unwrap()["result"];
        let outcome =
            (result["isError"] == true, text(&result["content"][0]["text"]).contains("apr_"));
        assert_eq!(outcome, (is_private, is_private), "{remotes}: {printed}");
    }
}

#[tokio::test]
async fn a_run_token_works_and_an_agent_that_is_not_local_is_refused() {
    let (world, key) = start().await;
    let run = world.open_run(&world.local_agent(json!({})).await).await;
    let said =
        Laptop::new(&world, &run.client).await.outside("novo exec --thread x -- true 2>&1").await;
    assert!(said.contains("--thread is unused"), "{said}");
    assert_eq!(threads(&world).await, [run.thread]);

    let managed = world.run(json!({})).await;
    for (client, reason) in [
        (world.agent_key(&managed.agent).await, r#"`workspace` is {"type": "local"}"#),
        (managed.client, r#"`workspace` is {"type": "local"}"#),
        (world.admin.clone(), "an agent key"),
        (key.with_key("novo_agent_made_up"), "unknown, disabled or revoked"),
    ] {
        let laptop = Laptop::new(&world, &client).await;
        let said = laptop.fails("touch ran").await;
        assert!(said.contains(reason) && !laptop.home().join("ran").exists(), "{said}");
    }
}
