//! Reading files.

use github_sim::File;
use serde_json::json;

use super::scene::{Scene, column};

const READ: &str = "github_get_file_content";

#[tokio::test]
async fn a_file_arrives_exactly_and_with_its_blob_sha() {
    let scene = Scene::start().await;
    let content = "fn a() -> Vec<Option<T>> {}\r\n\t\u{200b}no line break";
    scene.repo.commit("topic", "Add", [("src/a b#?%.rs", content)]);
    let input = json!({"path": "/src/a b#?%.rs", "ref": "topic"});
    let file = scene.read(READ, input, "contents:read").await;
    assert_eq!(
        (&file.output["content"], &file.output["isSymlink"]),
        (&json!(content), &json!(false))
    );
    file.assert_fenced(content);
    assert!(file.text.contains(file.output["sha"].as_str().unwrap()));
    assert_eq!(file.requests.iter().filter(|request| request.scope().is_some()).count(), 1);
}

#[tokio::test]
async fn a_range_of_lines_is_read_and_an_impossible_one_refused() {
    let scene = Scene::start().await;
    scene.repo.commit("main", "Add", [("a.txt", "one\ntwo\nthree\nfour\n"), ("empty", "")]);
    let part = scene.done(READ, json!({"path": "a.txt", "startLine": "2", "endLine": 3})).await;
    assert_eq!(part.output["content"], "two\nthree\n");
    assert!(part.text.ends_with("Lines 2-3 of 4."), "{}", part.text);
    assert_eq!(scene.done(READ, json!({"path": "empty"})).await.output["content"], "");
    scene.refused(READ, json!({"path": "a.txt", "startLine": 5}), "invalid_input").await;
    let backwards = json!({"path": "a.txt", "startLine": 3, "endLine": 2});
    scene.refused_unsent(READ, backwards, "invalid_input").await;
}

#[tokio::test]
async fn the_pieces_of_a_long_file_rejoin_even_within_one_line() {
    let scene = Scene::start().await;
    let content = "A line.\n".repeat(9_000) + &"é漢".repeat(20_000);
    scene.repo.write("long.txt", content.as_str());
    let pieces = scene.all_pages(READ, json!({"path": "long.txt"})).await;
    let joined: String =
        pieces.iter().map(|piece| piece.output["content"].as_str().unwrap()).collect();
    assert!(joined == content);
    assert_eq!(pieces[1].output["startLine"], pieces[0].output["endLine"].as_u64().unwrap() + 1);
}

#[tokio::test]
async fn a_file_over_a_megabyte_is_read_and_one_over_the_limit_is_only_described() {
    let scene = Scene::start().await;
    let large = "filler\n".repeat(200_000) + "the end\n";
    scene.repo.commit("main", "Add", [("large", large), ("huge", "x".repeat(9 << 20))]);
    let end = scene.done(READ, json!({"path": "large", "startLine": 200_001})).await;
    assert_eq!(end.output["content"], "the end\n");
    let huge = scene.done(READ, json!({"path": "huge"})).await;
    assert!(huge.output["content"].is_null() && huge.text.contains("github_checkout"));
    assert_eq!(huge.requests.len(), 1);
}

#[tokio::test]
async fn a_binary_file_is_described_unless_base64_is_asked_for() {
    let scene = Scene::start().await;
    scene.repo.write("a.bin", File::Plain(vec![0x00, 0xff, 0x10]));
    let described = scene.done(READ, json!({"path": "a.bin"})).await;
    assert!(described.output["content"].is_null() && described.text.contains("base64"));
    let encoded = scene.done(READ, json!({"path": "a.bin", "encoding": "base64"})).await;
    assert_eq!(encoded.output["content"], "AP8Q");
}

#[tokio::test]
async fn directories_links_and_submodules_are_told_apart() {
    let scene = Scene::start().await;
    let pinned = "1".repeat(40);
    let files = [
        ("docs/a.md", File::from("a")),
        ("link.md", File::Symlink("docs/a.md".into())),
        ("outside", File::Symlink("/etc/hostname".into())),
        ("vendor", File::Submodule(pinned.clone())),
    ];
    scene.repo.commit("main", "Add", files);

    let root = scene.done(READ, json!({"path": "/"})).await;
    assert_eq!(column(&root, "type"), ["file", "dir", "symlink", "symlink", "submodule"]);
    let link = scene.done(READ, json!({"path": "link.md"})).await;
    assert!(link.text.contains("symbolic link") && link.output["content"] == "a");
    link.assert_fenced("docs/a.md");
    scene.done(READ, json!({"path": "outside"})).await.assert_fenced("/etc/hostname");
    assert!(scene.done(READ, json!({"path": "vendor"})).await.text.contains(&pinned));
    assert!(!(root.text + &link.output.to_string()).contains("token="));
}

#[tokio::test]
async fn a_path_cannot_climb_out_of_the_repository() {
    let scene = Scene::start().await;
    for path in ["../../../other/private/contents/a", "a/../../issues"] {
        scene.refused_unsent(READ, json!({"path": path}), "invalid_input").await;
    }
    scene.refused(READ, json!({"path": "%2e%2e/issues"}), "github_not_found").await;
}
