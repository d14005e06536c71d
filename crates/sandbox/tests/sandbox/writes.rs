//! A write happens whole or not at all, and changes nothing but the content.

use serde_json::json;

use crate::host::Host;

#[tokio::test]
async fn a_full_disk_leaves_each_file_as_it_was_and_can_be_emptied() {
    let host = Host::with(|settings| settings.limits.scratch_bytes = 1 << 20);
    host.sh(
        "cd /tmp; seq 2000 >plain; seq 2000 >linked; ln linked twin; cat /dev/zero >filler; true",
    )
    .await;
    let (state, longer) = ("cd /tmp; ls -A; cksum plain linked", "x".repeat(20_000));
    let before = host.sh(state).await;
    for path in ["/tmp/plain", "/tmp/linked"] {
        let edit = json!({"path": path, "oldText": "1000", "newText": longer});
        assert!(host.refusal("edit_file", edit).await.contains("the disk is full"));
    }
    for path in ["/tmp/plain", "/tmp/linked", "/tmp/new"] {
        let write = json!({"path": path, "content": longer});
        assert!(host.refusal("write_file", write).await.contains("the disk is full"));
    }
    assert_eq!(host.sh(state).await, before);

    host.call("write_file", json!({"path": "/tmp/filler", "content": ""})).await;
    host.call("write_file", json!({"path": "/tmp/plain", "content": longer})).await;
}

#[tokio::test]
async fn a_file_keeps_its_mode_and_its_links() {
    let host = Host::new();
    host.sh(
        "mkdir a shut; for file in a/real hard shut/file read-only; do echo before >$file; done
        chmod 751 a/real; ln -s real a/link; ln -s a/link chain; ln -s a/new dangling; ln hard twin
        chmod a-w shut read-only",
    )
    .await;
    for content in ["longer than before\n", "short\n"] {
        for path in ["chain", "dangling", "hard", "shut/file"] {
            host.call("write_file", json!({"path": path, "content": content})).await;
        }
        assert_eq!(host.sh("cat a/real a/new twin shut/file").await, content.repeat(4).trim_end());
    }
    assert_eq!(
        host.sh("stat -c %a a/real a/new; readlink chain a/link").await,
        "751\n644\na/link\nreal"
    );
    let refusal = host.refusal("write_file", json!({"path": "read-only", "content": "x"})).await;
    assert!(refusal.contains("Permission denied"), "{refusal}");
    host.delete().await;
}

#[tokio::test]
async fn a_file_from_windows_is_searched_and_edited_and_stays_one() {
    let host = Host::new();
    host.call("write_file", json!({"path": "a", "content": "\u{feff}one\r\ntwo\r\n"})).await;
    assert_eq!(
        host.call("search_files", json!({"query": "^one$"})).await["data"][0]["text"],
        "one"
    );
    host.call("edit_file", json!({"path": "a", "oldText": "one\ntwo", "newText": "1\n2\n3"})).await;
    assert_eq!(
        host.call("read_file", json!({"path": "a"})).await["content"],
        "\u{feff}1\r\n2\r\n3\r\n"
    );
}
