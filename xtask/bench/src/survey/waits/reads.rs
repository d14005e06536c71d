//! A file that takes many calls to read.

use serde_json::json;
use system_tests::text;

use super::{Scene, words};

pub(super) async fn paging(scene: &Scene) {
    let (world, content) = (&scene.world, words(1, 500_000 * scene.size));
    world.app.write("large.txt", content.clone());
    let run = world.run(json!({})).await;
    let read = async |_| {
        let (mut input, mut whole) = (json!({"path": "large.txt"}), String::new());
        loop {
            let mut piece = run.completed("github_get_file_content", input.clone()).await;
            whole += text(&piece["output"]["content"]);
            input["cursor"] = piece["output"]["nextCursor"].take();
            if input["cursor"].is_null() {
                break;
            }
        }
        assert!(whole == content, "the pieces are not the file");
    };
    scene.time("Page through a file of 500 kB", read).await;
}
