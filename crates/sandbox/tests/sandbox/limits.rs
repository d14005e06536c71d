use novo_sandbox::Limits;
use serde_json::json;

use crate::host::{Host, Job, eventually};

const MIB: u64 = 1 << 20;

fn host(limits: Limits) -> Host {
    Host::with(|settings| settings.limits = limits)
}

#[tokio::test]
async fn the_kernels_limits_cannot_be_raised() {
    let host = host(Limits {
        open_files: 100,
        cpu_seconds: 50,
        memory_bytes: 512 * MIB,
        ..Limits::default()
    });
    assert_eq!(host.sh("ulimit -Hn; ulimit -Ht; ulimit -Hd").await, "100\n50\n1048576");
    assert!(host.sh_fails("ulimit -n 101").await.contains("not permitted"));
}

#[tokio::test]
async fn processes_are_limited_and_a_full_sandbox_recovers() {
    let host = host(Limits { processes: 20, ..Limits::default() });
    let fill = "exec sh -c 'for n in $(seq 40); do sleep 1000 & echo $n; done'";
    let output = host.call("shell", json!({"command": fill})).await;
    assert!((5..20).contains(&output["stdout"].as_str().unwrap().lines().count()), "{output}");
    assert!(host.refusal("shell", json!({"command": "true"})).await.contains("limit on processes"));
    eventually("a command runs again", async || {
        host.reply("shell", json!({"command": "true"})).await.is_ok()
    })
    .await;
}

#[tokio::test]
async fn scratch_space_and_single_files_are_limited() {
    let host = host(Limits { scratch_bytes: MIB, disk_bytes: 8 * MIB, ..Limits::default() });
    for folder in ["/tmp", "/dev/shm", "/etc"] {
        assert!(
            host.sh_fails(&format!("head -c 2M /dev/zero >{folder}/big"))
                .await
                .contains("No space"),
            "{folder}"
        );
    }
    assert!(host.sh_fails("truncate -s 9M big; exit $?").await.contains("File size limit"));
}

#[tokio::test]
async fn growth_past_the_disk_limit_is_stopped_and_files_can_still_be_deleted() {
    let host = host(Limits { disk_bytes: MIB, ..Limits::default() });
    let grow = "for n in $(seq 400); do head -c 200K /dev/zero >part$n; sleep 0.05; done";
    assert!(host.sh_fails(grow).await.contains("1 MiB of disk"));
    host.sh("rm part*").await;
}

#[tokio::test]
async fn processes_that_together_pass_the_memory_limit_are_stopped() {
    let host = host(Limits { memory_bytes: 64 * MIB, ..Limits::default() });
    let hold = "hold() { dd if=/dev/zero bs=40M count=1 > >(sleep 1000); }; hold & hold & wait -n";
    assert!(host.sh_fails(hold).await.contains("64 MiB of memory"));
}

#[tokio::test]
async fn endless_output_is_bounded() {
    let output = Host::new().call("shell", json!({"command": "yes | head -c 50M"})).await;
    let stdout = output["stdout"].as_str().unwrap();
    assert!(stdout.len() < 1 << 20 && stdout.contains("bytes were not kept"));
}

#[tokio::test]
async fn the_file_tools_alone_cannot_grow_past_the_disk_limit() {
    let host = host(Limits { disk_bytes: MIB, ..Limits::default() });
    let file =
        |path: &str, bytes: usize| serde_json::json!({"path": path, "content": "x".repeat(bytes)});
    for name in ["large", "larger"] {
        host.call("write_file", file(name, 700_000)).await;
    }
    // The limit is polled, so some writes still pass.
    for attempt in 0.. {
        assert!(attempt < 600, "no write was refused");
        if let Err(refusal) = host.reply("write_file", file(&attempt.to_string(), 1)).await {
            assert!(refusal.message.contains("disk limit"), "{refusal}");
            break;
        }
        tokio::time::sleep(std::time::Duration::from_millis(100)).await;
    }
    host.call("write_file", file("large", 0)).await;
}

#[tokio::test]
async fn on_a_full_node_only_the_sandbox_unused_longest_gives_way() {
    let mut host = Host::new();
    let mut jobs = Vec::new();
    for _ in 0..3 {
        host.context.thread = host.context.ambient.new_id();
        jobs.push(host.start_job().await);
        host.clock.advance(std::time::Duration::from_mins(2));
    }
    assert_eq!(jobs.iter().map(Job::is_alive).collect::<Vec<_>>(), [false, true, true]);
}
