//! Runs a command beside a gateway that is connected to the simulator. The command finds the
//! gateway in `NOVO_URL` and an admin key in `NOVO_API_KEY`, and must open one issue.

use system_tests::World;
use tokio::process::Command;

#[tokio::main]
async fn main() {
    let mut arguments = std::env::args().skip(1);
    let mut command = Command::new(arguments.next().expect("usage: with-gateway COMMAND..."));
    let world = World::start().await;
    world.connection().await;
    command.env("NOVO_URL", &world.server.url);
    command.env("NOVO_API_KEY", world.admin.bearer.as_deref().unwrap_or_default());
    assert!(command.args(arguments).status().await.expect("the command runs").success());
    assert_eq!(world.app.issues().len(), 1);
}
