//! What `novo exec` adds to a command: its start in a clone, the hiding, and its end.

use serde_json::json;
use system_tests::{Settings, World, local_shell};

use crate::{
    measure::{median, millis},
    row,
};

const LAUNCHES: usize = 51;
const TARGET_MILLIS: f64 = 50.0;

/// Returns whether the target is met.
pub(crate) async fn measure() -> bool {
    let world = World::start().await;
    let key = world.agent_key(&world.local_agent(json!({})).await).await;
    let home = world.folder.path();
    let clone = format!(
        "mkdir .ssh; git init -q app; git -C app remote add origin {}",
        world.app.clone_url()
    );
    local_shell(home, &clone);
    let shell = Settings::new(world.server.settings.data_folder())
        .with("HOME", home.display())
        .with("NOVO_URL", &key.url)
        .with("NOVO_API_KEY", key.bearer.expect("the client has a key"));

    let (mut direct, mut launched) = (Vec::new(), Vec::new());
    for _ in 0..LAUNCHES {
        let commands = [shell.command_of("true".as_ref()), shell.command(&["exec", "--", "true"])];
        for (mut command, times) in commands.into_iter().zip([&mut direct, &mut launched]) {
            let (time, output) =
                millis(async { command.current_dir(home.join("app")).output().await }).await;
            let output = output.expect("the command runs");
            // Without bubblewrap it would say so, and be quicker than it is for its users.
            assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
            times.push(time);
        }
    }
    let added = median(launched) - median(direct);
    println!(
        "\n| Measure | Figure | Share of {TARGET_MILLIS} ms | Target | |\n|---|---|---|---|---|"
    );
    row("Added by `novo exec`", &format!("{added:.1} ms"), added / TARGET_MILLIS, 1.0);
    added <= TARGET_MILLIS
}
