//! The real `gh`'s reads through `novo exec`, beside the same reads straight to GitHub.
//! Direct `gh` connects anew each time, at one round trip; the gateway keeps its connections.

use serde_json::json;
use system_tests::{Laptop, Setup, World};
use tokio::{
    io::copy_bidirectional,
    net::{TcpStream, UnixListener},
};

use crate::{distant, measure::median, row};

const ROUNDS: usize = 21;
const TARGET: f64 = 1.1;
const COMMANDS: [&str; 6] =
    ["issue list", "issue view 1", "pr view 31", "pr diff 31", "pr checks 31", "run list"];
const PERMISSIONS: &str =
    "actions:read checks:read contents:read issues:read pull_requests:read statuses:read";

/// Returns whether every target is met.
pub(crate) async fn measure() -> bool {
    let mut world = Setup::unpaced().start().await;
    world.github.set_logging(false);
    seed(&world);
    let key = world.agent_key(&world.local_agent(json!({})).await).await;
    let api = distant::start(world.github.api_url()).expect("a free loopback port");
    world.server.settings = world.server.settings.clone().with("NOVO_GITHUB_API_URL", &api);
    world.server.restart().await;
    let laptop = Laptop::new(&world, &key).await;
    let direct = go_direct(&world, &laptop, &api);

    println!("\nMedians of {ROUNDS} interleaved runs, with GitHub behind 50 ms and 100 Mbit/s\n");
    println!("| Command | Direct, and through Novo | Ratio | Target | |\n|---|---|---|---|---|");
    let mut is_met = true;
    for command in COMMANDS {
        // The first round warms both up, and is not counted.
        let script = format!(
            "took() {{ start=$(date +%s%N); env \"$@\" gh {command} -R acme/app >/dev/null; \
             echo $(($(date +%s%N) - start)); }}
             for round in $(seq 0 {ROUNDS}); do took {direct}; took; done"
        );
        let printed = laptop.ok(&script).await;
        let millis = |line: &str| line.parse::<f64>().expect("nanoseconds") / 1e6;
        let [direct, ours] = [2, 3]
            .map(|first| median(printed.lines().skip(first).step_by(2).map(millis).collect()));
        let figures = format!("{direct:.0} ms, {ours:.0} ms");
        row(&format!("`gh {command}`"), &figures, ours / direct, TARGET);
        is_met &= ours / direct <= TARGET;
    }
    is_met
}

fn seed(world: &World) {
    let app = &world.app;
    app.write("README.md", "# App\n");
    for number in 1..=30 {
        app.open_issue("reporter", &format!("Crash {number}"), &"It crashes. ".repeat(50));
    }
    let head = app.commit("fix", "Fix", [("main.rs", "fn main() {}\n".repeat(200))]);
    app.open_pull_request("owner", "fix", "Fix the crash", "It is calm now.");
    app.set_check_run(&head, "test", "success");
    app.add_workflow("CI", "ci.yml").add_run("owner", "main", "success");
}

/// Opens the laptop's own way to the simulator, and returns the variables that make `gh` take it.
fn go_direct(world: &World, laptop: &Laptop, api: &str) -> String {
    let (folder, upstream) =
        (laptop.home().join("direct"), api.trim_start_matches("http://").to_owned());
    let socket = folder.join("github.sock");
    let settings = format!("version: \"1\"\nhttp_unix_socket: {}\n", socket.display());
    std::fs::create_dir(&folder)
        .and_then(|()| std::fs::write(folder.join("config.yml"), settings))
        .expect("the settings are written");
    let listener = UnixListener::bind(socket).expect("a socket");
    tokio::spawn(async move {
        while let Ok((mut near, _)) = listener.accept().await {
            let mut far = TcpStream::connect(&upstream).await.expect("the line is open");
            far.set_nodelay(true).expect("the socket is open");
            tokio::spawn(async move { copy_bidirectional(&mut near, &mut far).await });
        }
    });
    let token = world.github.installation("acme").expect("it is connected").token(PERMISSIONS);
    format!("GH_CONFIG_DIR={} GH_TOKEN={token}", folder.display())
}
