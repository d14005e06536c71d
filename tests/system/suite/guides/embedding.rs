use std::{fs, os::unix::fs::symlink};

use system_tests::Settings;

use super::{local_agent::first_login, reader::follow};

#[tokio::test]
async fn the_example_service_is_set_up_and_used_under_its_prefix() {
    follow(module_path!(), async |reader| {
        let built = Settings::binary();
        fs::create_dir(reader.home.join("target")).unwrap();
        symlink(built.parent().unwrap(), reader.home.join("target/debug")).unwrap();
        let _service = reader.leaves_running("examples/nested", "http://127.0.0.1:3000").await;
        reader.runs("curl").await;

        reader.runs("novo console").await;
        let link = reader.terminal.word_with("link=").await;
        reader.browser.does(&["connectGithub", &link]).await;
        reader.browser.does(&["createAgent"]).await;
        assert!(first_login(reader).await.contains("It crashes"));
    })
    .await;
}
