use std::fs;

use serde_json::{Value, json};

use crate::host::Host;

fn paths(page: &Value) -> Vec<&str> {
    page["data"].as_array().unwrap().iter().map(|row| row["path"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn a_file_is_written_edited_and_read_exactly() {
    let host = Host::new();
    let path = "new folder/-é.sh";
    host.call("write_file", json!({"path": path, "content": "\u{feff}one\r\ntwo"})).await;
    host.sh("chmod +x new*/*").await;
    host.call("edit_file", json!({"path": path, "oldText": "one", "newText": ""})).await;
    assert_eq!(host.call("read_file", json!({"path": path})).await["content"], "\u{feff}\r\ntwo");
    host.sh("test -x new*/*").await;
}

#[tokio::test]
async fn edits_that_arrive_together_all_take_effect() {
    let host = Host::new();
    host.sh("echo a b c >file").await;
    let edit = |old: &str| {
        host.call(
            "edit_file",
            json!({"path": "file", "oldText": old, "newText": old.to_uppercase()}),
        )
    };
    tokio::join!(edit("a"), edit("b"), edit("c"));
    assert_eq!(host.sh("cat file").await, "A B C");
}

#[tokio::test]
async fn cursors_lead_through_a_file_of_wide_characters() {
    let host = Host::new();
    let content = format!("x{}", "語".repeat(40_000));
    host.call("write_file", json!({"path": "a", "content": content})).await;
    let (mut seen, mut cursor) = (String::new(), json!("0"));
    while !cursor.is_null() {
        let page = host.call("read_file", json!({"path": "a", "cursor": cursor})).await;
        seen += page["content"].as_str().unwrap();
        cursor = page["nextCursor"].clone();
    }
    assert_eq!(seen, content);
}

#[tokio::test]
async fn listing_and_searching_page_in_order_and_skip_what_git_ignores() {
    let host = Host::new();
    host.sh(
        r"git init -q; mkdir src out; echo out >.gitignore; printf 'hit\0' >binary; ln -s . loop
        for f in src/a.rs src/b.rs src/c.txt out/d.rs; do printf 'miss\nhit\r\n' >$f; done",
    )
    .await;
    assert_eq!(
        paths(&host.call("list_files", json!({})).await),
        [".gitignore", "binary", "loop", "src"]
    );
    assert_eq!(
        paths(&host.call("list_files", json!({"glob": "*.rs"})).await),
        ["src/a.rs", "src/b.rs"]
    );
    let first = host.call("search_files", json!({"query": "(?i)^HIT", "limit": 2})).await;
    assert_eq!(first["data"][1], json!({"path": "src/b.rs", "line": 2, "text": "hit"}));
    let rest =
        host.call("search_files", json!({"query": "hit", "cursor": first["nextCursor"]})).await;
    assert_eq!((paths(&rest), &rest["hasMore"]), (vec!["src/c.txt"], &json!(false)));
    assert!(host.refusal("search_files", json!({"query": "("})).await.contains("`query`"));
    assert!(
        host.refusal("list_files", json!({"path": "gone"})).await.contains("gone: No such file")
    );
}

#[tokio::test]
async fn a_search_matches_line_by_line_in_small_and_large_files() {
    let host = Host::new();
    host.sh(r"printf 'miss\nhit\r\nmiss\n' >small; seq 30000 >large").await;
    let lines = async |query: &str| {
        let found = host.call("search_files", json!({"query": query})).await;
        found["data"].as_array().unwrap().iter().map(|hit| hit["line"].clone()).collect::<Vec<_>>()
    };
    for query in ["hit", "^hit", "hit$", r"\Ahit", r"hit\z", r"\bhit\b"] {
        assert_eq!(lines(query).await, [2], "{query}");
    }
    assert!(lines(r"hit\s+miss").await.is_empty());
    // The first of these lies across the end of the part that is read at once.
    assert_eq!(lines("12774|30000").await, [12774, 30000]);
}

#[tokio::test]
async fn no_path_or_link_leads_to_a_file_of_the_gateway() {
    let host = Host::new();
    let private = host.private_file();
    host.sh(&format!("ln -s {private} absolute; ln -s ../../../../master.key relative; ln -s {private}.new dangling")).await;
    for path in ["absolute", "relative", "dangling", "../../../../master.key", &private] {
        assert!(
            host.refusal("read_file", json!({"path": path})).await.contains("No such file"),
            "{path}"
        );
    }
    for path in ["absolute", "relative", "dangling", "../../../../master.key", &private] {
        // It fails, or lands in the sandbox's own `/tmp`.
        let _ = host.reply("write_file", json!({"path": path, "content": "changed"})).await;
    }
    assert_eq!(fs::read_to_string(&private).unwrap(), "private");
    assert!(!fs::exists(format!("{private}.new")).unwrap());
}

#[tokio::test]
async fn a_link_that_is_swapped_during_a_call_leads_nowhere_outside() {
    let host = Host::new();
    let private = host.private_file();
    host.sh(&format!(
        "echo inside >own; while :; do ln -sf own link; ln -sf {private} link; done &"
    ))
    .await;
    for _ in 0..100 {
        if let Ok(reply) = host.reply("read_file", json!({"path": "link"})).await {
            assert!(reply.text.contains("inside"), "{}", reply.text);
        }
        let _ = host.reply("write_file", json!({"path": "link", "content": "inside"})).await;
    }
    assert_eq!(fs::read_to_string(&private).unwrap(), "private");
}

#[tokio::test]
async fn pipes_devices_folders_and_the_supervisors_descriptors_are_refused() {
    let host = Host::new();
    host.sh("mkfifo pipe").await;
    for path in ["pipe", "/dev/zero", ".", "/proc/self/exe"] {
        assert!(host.refusal("read_file", json!({"path": path})).await.starts_with("tool_failed"));
        assert!(
            host.refusal("write_file", json!({"path": path, "content": ""}))
                .await
                .starts_with("tool_failed")
        );
    }
    assert_eq!(host.call("search_files", json!({"query": "."})).await["data"], json!([]));
}

#[tokio::test]
async fn a_huge_file_is_read_in_part_and_neither_edited_nor_exported() {
    let host = Host::new();
    host.sh("echo start >huge; truncate -s 10G huge").await;
    let page = host.call("read_file", json!({"path": "huge", "limit": 1})).await;
    assert_eq!((&page["content"], &page["size"]), (&json!("start\n"), &json!(10_u64 << 30)));
    let edit = json!({"path": "huge", "oldText": "start", "newText": "x"});
    assert!(host.refusal("edit_file", edit).await.contains("the limit is"));
    let export = host.tools().read_bytes(&host.context, "huge", 1000).await;
    assert!(export.unwrap_err().message.contains("the limit is 1000"));
}

#[tokio::test]
async fn a_binary_file_is_exported_but_not_read_as_text() {
    let host = Host::new();
    host.sh(r"printf '\0\377\020' >binary").await;
    assert_eq!(host.tools().read_bytes(&host.context, "binary", 3).await.unwrap(), [0, 0xff, 0x10]);
    assert!(host.refusal("read_file", json!({"path": "binary"})).await.contains("not UTF-8"));
}

#[tokio::test]
async fn deleting_removes_links_and_locked_or_deep_folders_and_nothing_else() {
    let host = Host::new();
    let private = host.private_file();
    let mode = || fs::metadata(&private).unwrap().permissions();
    let mode_before = mode();
    host.sh(&format!(
        "mkdir locked; ln -s {private} locked/file; ln -s $(dirname {private}) locked/folder; chmod 0 locked
        mkdir -p $(printf 'deep/%.0s' $(seq 2000))"
    ))
    .await;
    let folder = host.workspace_folder().await;
    host.delete().await;
    assert!(!folder.exists());
    assert_eq!((fs::read_to_string(&private).unwrap().as_str(), mode()), ("private", mode_before));
    assert_eq!(host.sh("ls -A").await, "");
}

#[tokio::test]
async fn a_tree_that_is_gone_is_not_made_again() {
    let host = Host::new();
    host.sh("true").await;
    host.stop_as_idle().await;
    fs::remove_dir_all(host.workspace_folder().await).unwrap();
    assert!(host.refusal("list_files", json!({})).await.contains("files are gone"));
}

#[tokio::test]
async fn an_ignore_file_that_never_ends_is_passed_over() {
    let host = Host::new();
    host.sh("git init -q; mkdir a b; ln -s /dev/zero a/.gitignore; mkfifo b/.gitignore; touch a/x.rs b/y.rs").await;
    assert_eq!(
        paths(&host.call("list_files", json!({"glob": "*.rs"})).await),
        ["a/x.rs", "b/y.rs"]
    );
}
