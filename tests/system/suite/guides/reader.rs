//! Somebody who follows a guide, on a laptop that holds everything: the gateway, GitHub's simulator
//! and the browser. Nothing else can be reached, and the guides' own ports are free there.

use std::{collections::VecDeque, env, path::PathBuf};

use github_sim::{GithubSim, Repository, Visibility};
use serde_json::json;
use system_tests::{Laptop, Settings, eventually, scripted::Scripted};

use super::{
    browser::Browser,
    page::{Block, blocks_of},
    terminal::Terminal,
};

const ON_THE_LAPTOP: &str = "FOLLOWING_A_GUIDE";

/// Follows the guide that `module` is named after, and fails if `steps` leaves a block unrun.
/// The module's one test starts itself again inside the laptop's namespace.
pub(super) async fn follow(module: &str, steps: impl AsyncFnOnce(&mut Reader)) {
    let (_, module) = module.split_once("::").unwrap();
    if env::var_os(ON_THE_LAPTOP).is_none() {
        return run_on_a_laptop(&format!("{module}::")).await;
    }
    let guide = module.rsplit("::").next().unwrap().replace('_', "-");
    let mut reader = Reader::start(blocks_of(&guide)).await;
    steps(&mut reader).await;
    assert!(reader.blocks.is_empty(), "neither run nor marked: {:#?}", reader.blocks);
    reader.browser.close().await;
}

async fn run_on_a_laptop(test: &str) {
    let laptop = Laptop::offline()
        .with_tool("caddy/bin/caddy")
        .with("CARGO_BIN_EXE_novo", Settings::binary().display())
        .with(ON_THE_LAPTOP, "yes");
    let suite = env::current_exe().unwrap();
    let mut command = laptop.command(&[suite.to_str().unwrap(), "--nocapture", test]);
    let output = command.output().await.unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(stdout.contains("ok. 1 passed"), "{stdout}\n{stderr}");
}

pub(super) struct Reader {
    pub(super) github: GithubSim,
    /// `acme/app`, with a README and one issue.
    pub(super) app: Repository,
    pub(super) home: PathBuf,
    pub(super) browser: Browser,
    /// The one in which they are typing.
    pub(super) terminal: Terminal,
    /// What is left of the page that they are on.
    blocks: VecDeque<Block>,
    own_values: Vec<(&'static str, String)>,
    variables: Vec<(&'static str, String)>,
}

impl Reader {
    async fn start(blocks: VecDeque<Block>) -> Self {
        let browser = Browser::open();
        let github = GithubSim::start().await;
        github.add_organization("acme", "owner");
        let app = github.add_repository("acme/app", Visibility::Private);
        app.write("README.md", "# App\n");
        app.open_issue("reporter", "It crashes", "On every start.");
        let variables = vec![
            ("NOVO_GITHUB_WEB_URL", github.web_url().to_owned()),
            ("NOVO_GITHUB_API_URL", github.api_url().to_owned()),
            // `novo login` prints the link too, and the test opens that.
            ("BROWSER", "true".to_owned()),
        ];
        let (home, terminal) = (env::home_dir().unwrap(), Terminal::open(&variables));
        Self { github, app, home, browser, terminal, blocks, own_values: Vec::new(), variables }
    }

    /// Takes the first steps of another guide, as this one tells them to.
    pub(super) async fn first_follows<T>(
        &mut self,
        guide: &str,
        steps: impl AsyncFnOnce(&mut Self) -> T,
    ) -> T {
        let own = std::mem::replace(&mut self.blocks, blocks_of(guide));
        let outcome = steps(self).await;
        self.blocks = own;
        outcome
    }

    /// Puts a value of their own in place of one of the guide's examples, from now on.
    pub(super) fn replaces(&mut self, example: &'static str, value: impl std::fmt::Display) {
        self.own_values.push((example, value.to_string()));
    }

    /// Sets a variable in the terminals that are opened from now on.
    pub(super) fn has_variable(&mut self, name: &'static str, value: impl std::fmt::Display) {
        self.variables.push((name, value.to_string()));
    }

    /// Moves to a new terminal, and gives the one that they were in.
    pub(super) fn opens_terminal(&mut self) -> Terminal {
        std::mem::replace(&mut self.terminal, Terminal::open(&self.variables))
    }

    /// Enters the page's next block, which must hold `words`, and does not wait for it.
    pub(super) async fn starts(&mut self, words: &str) {
        let mut block = self.blocks.pop_front().expect("the guide has another block");
        assert!(block.script.contains(words), "`{words}` is not next, but:\n{}", block.script);
        for (example, value) in &self.own_values {
            block.script = block.script.replace(example, value);
        }
        self.terminal.start(block).await;
    }

    /// What the next block prints. It must succeed.
    pub(super) async fn runs(&mut self, words: &str) -> String {
        self.starts(words).await;
        self.terminal.succeeds().await
    }

    /// Runs the next block in a terminal of its own, until it prints a word that holds `sign`.
    pub(super) async fn leaves_running(&mut self, words: &str, sign: &str) -> (Terminal, String) {
        let usual = self.opens_terminal();
        self.starts(words).await;
        let word = self.terminal.word_with(sign).await;
        (std::mem::replace(&mut self.terminal, usual), word)
    }

    /// Opens the approval's link that the block prints, and approves it. `scope` matches the label
    /// of a wider scope, or is empty.
    pub(super) async fn approves(&mut self, login: &str, scope: &str) {
        let link = self.terminal.word_with("/approvals/apr_").await;
        self.browser.does(&["approve", login, &link, scope]).await;
    }

    /// Call it before the gateway starts, which must be let through to loopback.
    pub(super) async fn has_slack(&mut self) -> Slack {
        let channel = Scripted::always(200, json!("ok")).await;
        self.has_variable("NOVO_OUTBOUND_ALLOW", "127.0.0.1");
        self.replaces("https://hooks.slack.com/services/…", &channel.url);
        Slack(channel)
    }
}

pub(super) struct Slack(Scripted);

impl Slack {
    /// Waits for a message that has `words`, and gives the first approval's link in it.
    pub(super) async fn link_beside(&self, words: &str) -> String {
        let link = regex::Regex::new(r"https?://[\w.:]+/console/approvals/apr_\w+").unwrap();
        let find = async || {
            let message = self.0.received().into_iter().find(|it| it.body.contains(words))?;
            Some(link.find(&message.body)?.as_str().to_owned())
        };
        eventually(&format!("Slack is told of `{words}`"), find).await
    }
}
