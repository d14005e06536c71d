//! What the command of `novo exec` does not get.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::json;
use system_tests::{Laptop, World};

const PERSONS: &str = "ghp_ThePersonsOwnToken0123456789abcdefgh";
const FILES: [&str; 4] =
    [".ssh/id_ed25519", ".config/gh/hosts.yml", ".git-credentials", ".config/novo/login"];

/// A laptop with the person's token in each usual place, and the agent's key.
async fn signed_in(world: &World) -> (Laptop, String) {
    let key = world.agent_key(&world.local_agent(json!({})).await).await;
    let laptop = Laptop::new(world, &key).await.with("GITHUB_TOKEN", PERSONS).with("COPY", PERSONS);
    for file in FILES.map(|file| laptop.home().join(file)) {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, PERSONS).unwrap();
    }
    (laptop, key.bearer.unwrap())
}

#[tokio::test]
async fn the_command_gets_neither_the_persons_tokens_and_helpers_nor_the_key() {
    let world = World::start().await;
    let (laptop, key) = signed_in(&world).await;
    let laptop = laptop.with("SSH_AUTH_SOCK", "/agent.sock");
    let script = r#"
        git config --global credential.https://github.com.helper \
            '!f() { echo username=person; echo password=from-the-helper; }; f'
        ask='echo url=https://github.com | git credential fill'
        sh -c "$ask" | grep -q from-the-helper
        novo exec --no-hide -- sh -c "env; gh auth token; $ask; cat \$TMPDIR/*/*/gitconfig; true""#;
    let seen = laptop.outside(script).await;
    assert!(seen.contains("NOVO_API_KEY=novo_relay_"), "{seen}");
    for secret in [PERSONS, &key, "password=from-the-helper", "SSH_AUTH_SOCK"] {
        assert!(!seen.contains(secret), "{secret} is in {seen}");
    }
}

#[tokio::test]
async fn credentials_the_data_folder_and_other_processes_variables_are_hidden() {
    let world = World::start().await;
    let (laptop, key) = signed_in(&world).await;
    let data = world.server.settings.data_folder().display();
    let look = format!(
        "cat {} /proc/[0-9]*/environ 2>/dev/null; ls {data}; echo edited > kept",
        FILES.join(" ")
    );
    let output = laptop.run(&format!("set +e; {look}")).await;
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    let (hidden, open) =
        (String::from_utf8_lossy(&output.stdout), laptop.outside(&format!("set +e; {look}")).await);
    for secret in [PERSONS, &key, "master.key"] {
        assert!(open.contains(secret) && !hidden.contains(secret), "{secret}");
    }
    assert_eq!(laptop.ok("cat kept").await, "edited");
}

#[tokio::test]
async fn a_command_does_not_find_the_secret_of_another_relay() {
    let world = World::start().await;
    let (laptop, _) = signed_in(&world).await;
    let script = r#"
        mkfifo started finish
        novo exec --thread other -- sh -c 'echo > started; cat finish' > /dev/null &
        cat started > /dev/null
        for option in '' --no-hide; do
            novo exec $option -- sh -c 'ls "$TMPDIR"/*/*/gh/hosts.yml | wc -l'
        done
        echo > finish; wait"#;
    assert_eq!(laptop.outside(script).await, "1\n2");
}

#[tokio::test]
async fn what_could_not_be_hidden_is_said_at_the_start() {
    let world = World::start().await;
    let (laptop, _) = signed_in(&world).await;
    let broken = laptop.home().join("broken");
    fs::create_dir(&broken).unwrap();
    fs::write(broken.join("bwrap"), "#!/bin/sh\nexit 1\n").unwrap();
    fs::set_permissions(broken.join("bwrap"), fs::Permissions::from_mode(0o755)).unwrap();
    let data = world.server.settings.data_folder().display().to_string();
    for (start, reason) in [
        ("novo exec --no-hide", "you asked for that"),
        ("PATH=$HOME/broken:$PATH novo exec", "bubblewrap does not work here"),
        ("PATH=$HOME/../bin novo exec", "bubblewrap is not installed"),
    ] {
        let said = laptop.outside(&format!("{start} -- /bin/echo ran 2>&1")).await;
        let (notice, rest) = said.split_once('\n').unwrap();
        assert_eq!(rest, "ran");
        for part in [reason, "/.ssh", "/.config/gh", &data] {
            assert!(notice.contains(part), "{part} is not in {notice}");
        }
    }
    let script = "git init -q app && cd app
                  git remote add origin https://person:password@github.com/acme/app
                  novo exec --api-key $NOVO_API_KEY -- true 2>&1";
    let said = laptop.outside(script).await;
    assert!(said.contains("a credential in .git/config") && said.contains("--api-key"), "{said}");
}
