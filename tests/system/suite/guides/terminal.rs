//! A shell that keeps its folder, variables and functions from one block to the next.

use std::{fs, process::Stdio};

use rustix::process::{Pid, Signal, kill_process_group};
use system_tests::eventually;
use tempfile::TempDir;
use tokio::{
    io::AsyncWriteExt,
    process::{Child, Command},
};

use super::page::Block;

const PROMPT: &str = "commands of the block that failed: ";

pub(super) struct Terminal {
    shell: Child,
    folder: TempDir,
    block: Block,
}

impl Terminal {
    pub(super) fn open(variables: &[(&str, String)]) -> Self {
        let mut bash = Command::new("bash");
        bash.args(["-o", "pipefail", "-o", "errtrace"]).envs(variables.iter().cloned());
        let shell = bash.process_group(0).stdin(Stdio::piped()).spawn().unwrap();
        Self { shell, folder: tempfile::tempdir().unwrap(), block: Block::default() }
    }

    /// Enters a block, and does not wait for it.
    pub(super) async fn start(&mut self, block: Block) {
        let [script, screen] = ["script", "screen"].map(|name| self.folder.path().join(name));
        fs::write(&script, &block.script).unwrap();
        fs::write(&screen, "").unwrap();
        let (script, screen) = (script.display(), screen.display());
        let line = format!(
            "failures=0; trap '((++failures))' ERR; \
             {{ . '{script}'; echo \"{PROMPT}$failures.\"; }} </dev/null >>'{screen}' 2>&1\n"
        );
        self.shell.stdin.as_mut().unwrap().write_all(line.as_bytes()).await.unwrap();
        self.block = block;
    }

    /// Waits until the block prints a word that holds `part`, such as a link, and gives that word.
    pub(super) async fn word_with(&self, part: &str) -> String {
        let find = async || {
            let screen = self.screen();
            let whole_lines = screen.rsplit_once('\n').unwrap_or_default().0;
            let word = whole_lines.split_whitespace().find(|word| word.contains(part));
            assert!(word.is_some() || !whole_lines.contains(PROMPT), "it printed no `{part}`");
            word.map(|word| word.trim_end_matches(['.', ',']).to_owned())
        };
        eventually(&format!("`{part}` is printed"), find).await
    }

    /// Waits for the block's end, and gives what it printed. None of its commands may have failed.
    pub(super) async fn succeeds(&self) -> String {
        let (printed, has_failed) = self.end().await;
        assert!(!has_failed, "a command failed");
        printed
    }

    pub(super) async fn fails(&self) {
        assert!(self.end().await.1, "no command failed");
    }

    /// Presses Ctrl-C, and closes the terminal.
    pub(super) async fn interrupt(mut self) {
        let group = Pid::from_raw(self.shell.id().unwrap().cast_signed()).unwrap();
        kill_process_group(group, Signal::INT).unwrap();
        self.shell.wait().await.unwrap();
    }

    async fn end(&self) -> (String, bool) {
        let ended = async || {
            let screen = self.screen();
            let (printed, failures) = screen.split_once(PROMPT)?;
            Some((printed.to_owned(), failures.split_once('.')?.0 != "0"))
        };
        let (printed, has_failed) = eventually("the block ends", ended).await;
        self.block.assert_sample_is_in(&printed);
        (printed, has_failed)
    }

    fn screen(&self) -> String {
        let bytes = fs::read(self.folder.path().join("screen")).unwrap_or_default();
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("A terminal ran:\n{}\nIt shows:\n{}", self.block.script, self.screen());
        }
    }
}
