//! The reader's Chromium. `console/reader.mjs` has the steps that it can take.

use std::process::Stdio;

use serde_json::json;
use system_tests::package_path;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{Child, ChildStdout, Command},
};

pub(super) struct Browser {
    script: Child,
    answers: Lines<BufReader<ChildStdout>>,
}

impl Browser {
    pub(super) fn open() -> Self {
        let mut node = Command::new("node");
        node.arg(package_path("console/reader.mjs")).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut script = node.spawn().unwrap();
        Self { answers: BufReader::new(script.stdout.take().unwrap()).lines(), script }
    }

    /// `step` is a step's name, and then its arguments.
    pub(super) async fn does(&mut self, step: &[&str]) {
        let line = format!("{}\n", json!(step));
        self.script.stdin.as_mut().unwrap().write_all(line.as_bytes()).await.unwrap();
        assert!(self.answers.next_line().await.unwrap().is_some(), "the browser failed: {step:?}");
    }

    /// Fails if a page has thrown an error.
    pub(super) async fn close(mut self) {
        assert!(self.script.wait().await.unwrap().success());
    }
}
