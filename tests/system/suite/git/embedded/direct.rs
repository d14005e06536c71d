//! Guard case 2, in a real sandbox that is allowed to reach the simulator.

use github_sim::{Credential, Fault};
use novo_network::AddressGuard;
use novo_sandbox::{Bubblewrap, BubblewrapSettings};
use novo_workspace_git::{Delivery, StartPoint, WorkspaceGit};
use novo_workspaces::{Command, Network, Streams};
use system_tests::{PATIENCE, Settings};

use super::*;
use crate::git::{DIRECT, eventually};

#[tokio::test]
async fn direct_git_reaches_github_anonymously_before_during_and_after_a_checkout() {
    let git = Embedded::start(Limits::default()).await;
    let mut settings = BubblewrapSettings::new(git.folder.path().join("trees"), Settings::binary());
    settings.supervisor_arguments = vec!["supervise".into()];
    settings.guard = AddressGuard::system("127.0.0.1".parse().unwrap());
    let node = Node { id: system_ambient().new_id(), name: "first".into() };
    let workspaces = git.workspaces(Bubblewrap::new(settings), &node).await;
    let allow = vec![git.github.web_url().replace("http://", "")];
    let config = ManagedConfig { network: Some(Network::Listed { allow }), ..Default::default() };

    let (thread, policy) = (system_ambient().new_id(), GitPolicy::default());
    let workspace = workspaces.open(git.permit.organization(), thread).await.unwrap();
    let sandbox = workspace.sandbox(&config).await.unwrap();
    let service = WorkspaceGit::new(workspaces, Arc::new(git.transport.clone()), Delivery::Packs);
    let place = ThreadCheckout {
        context: git.context(thread, &policy),
        workspace: &config,
        submodule: None,
    };
    let checkout = async || service.checkout(&place, &StartPoint::Base, None).await.unwrap();
    checkout().await;
    git.repository.write("more.txt", "more\n");
    let before = git.repository.refs();

    // Only git itself asks for an advertisement.
    let attempts = || git.github.requests_to("GET", "/*/*/info/refs");
    let another_round = async || {
        let so_far = attempts().len();
        eventually("git has tried to fetch and to push", || attempts().len() > so_far + 2).await;
    };
    let managed = async {
        another_round().await;
        let held = git.github.inject(Fault::on("POST", FETCHES).hold());
        let during = async {
            held.reached().await;
            another_round().await;
            held.release();
        };
        tokio::join!(checkout(), during);
        another_round().await;
    };
    let script = format!("unset no_proxy NO_PROXY; cd app; while true; do {DIRECT}; done");
    let (command, mut printed) = (Command::new("sh", ["-c", &script], PATIENCE), Vec::new());
    let streams = Streams { stdin: None, stdout: &mut printed, stderr: &mut tokio::io::sink() };
    tokio::select! {
        ended = sandbox.exec(&command, streams) => panic!("the loop ended: {ended:?}"),
        () = managed => {}
    }

    assert_eq!((printed, git.repository.refs()), (Vec::new(), before));
    assert!(attempts().iter().all(|attempt| attempt.credential == Credential::None));
}
