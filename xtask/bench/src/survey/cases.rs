//! The calls that the survey times. A title gives the usual size.

use serde_json::{Value, json};

use super::{
    doors::Door,
    scene::{
        Agent::{self, Adapted, Coder, Hooked, Secretive},
        BRANCH, PUSHED_BRANCH, SOURCE_BYTES, Scene, source_path,
    },
};
use crate::{measure::next_turn, upstream::prose};

const PROSE: &str = "Apache License";
/// The proof of a call that ends by waiting for a person.
const APPROVAL: &str = "/console/approvals/apr_";
const PUSH: &str = "github_push_branch";

pub(super) struct Case {
    pub(super) title: &'static str,
    agent: Agent,
    tool: &'static str,
    /// From the size, and a number that no other call has.
    input: fn(usize, u64) -> Value,
    /// Words that a true answer holds.
    proof: &'static str,
}

/// In order: a file is written before it is edited, read and found.
pub(super) const CASES: [Case; 25] = [
    case("Get an issue of 2 kB", Coder, "github_get_issue", |_, _| json!({"number": 1}), PROSE),
    case(
        "List 10 issues",
        Coder,
        "github_list_issues",
        |size, _| json!({"limit": 10 * size}),
        "It crashes",
    ),
    case(
        "Get a file of 10 kB",
        Coder,
        "github_get_file_content",
        |_, _| json!({"path": "notes.txt"}),
        PROSE,
    ),
    case("Get a tree of 100 files", Coder, "github_get_tree", |_, _| json!({}), "src/0/0.txt"),
    case(
        "Read a diff of 10 files",
        Coder,
        "github_list_pull_request_files",
        |size, _| json!({"number": 2, "limit": 10 * size}),
        "+Changed",
    ),
    case(
        "Comment, 1 kB",
        Coder,
        "github_comment_issue",
        |size, turn| json!({"number": 1, "body": edited(1_000 * size, turn)}),
        "issuecomment-",
    ),
    case("Ask to commit 3 files", Coder, "github_commit_files", commit, APPROVAL),
    case("Shell, 1,000 lines out", Coder, "shell", many_lines, "999\n1000"),
    case(
        "Write a file of 10 kB",
        Coder,
        "write_file",
        |size, turn| json!({"path": "draft.txt", "content": edited(10_000 * size, turn)}),
        "Wrote",
    ),
    case(
        "Edit a file of 10 kB",
        Coder,
        "edit_file",
        |_, turn| json!({"path": "draft.txt", "oldText": "Changed", "newText": format!("Changed {turn}")}),
        "made: 1",
    ),
    case("Read a file of 10 kB", Coder, "read_file", |_, _| json!({"path": "draft.txt"}), PROSE),
    case(
        "List 100 files",
        Coder,
        "list_files",
        |size, _| json!({"glob": "**/*.txt", "limit": 100 * size}),
        "src/0/0.txt",
    ),
    case(
        "Search 100 files",
        Coder,
        "search_files",
        |_, _| json!({"query": "^Changed"}),
        "draft.txt",
    ),
    case("Check out 100 files again", Coder, "github_checkout", pushed_branch, "Checked out"),
    case("Status of 100 files", Coder, "github_status", |_, _| json!({}), "Nothing is uncommitted"),
    case("Push 3 files", Coder, PUSH, pushed_branch, "with 1 new commit"),
    case(
        "Tool server of 20 tools: read 2 kB",
        Adapted,
        "mcp__acme__read0",
        |_, _| json!({}),
        PROSE,
    ),
    case(
        "HTTP connection of 20 tools: read 2 kB",
        Adapted,
        "api__acme__read0",
        |_, _| json!({}),
        PROSE,
    ),
    case("HTTP connection: write 1 kB", Adapted, "api__acme__write", note, "Stored"),
    case("The same, with an approval hook", Hooked, "api__acme__write", note, "Stored"),
    case(
        "Find among 200 deferred tools",
        Hooked,
        "find_tools",
        |_, _| json!({"query": "read a note"}),
        "api__many__read",
    ),
    case(
        "Remote environment: read 2 kB",
        Adapted,
        "read_file",
        |_, _| json!({"path": "notes.txt"}),
        PROSE,
    ),
    case(
        "Remote environment: shell, 2 kB out",
        Adapted,
        "shell",
        |_, _| json!({"command": "make"}),
        PROSE,
    ),
    case(
        "Result handler: archive 50 kB",
        Adapted,
        "api__acme__readAll",
        |_, _| json!({}),
        "archived under the ref",
    ),
    case(
        "Secret context of 5: shell, 1,000 lines out",
        Secretive,
        "shell",
        |size, _| json!({"command": format!("echo $TOKEN_0; seq {}", 1_000 * size)}),
        "[redacted]",
    ),
];

const fn case(
    title: &'static str,
    agent: Agent,
    tool: &'static str,
    input: fn(usize, u64) -> Value,
    proof: &'static str,
) -> Case {
    Case { title, agent, tool, input, proof }
}

impl Case {
    /// Makes the call, checks its answer, and returns the milliseconds that it took.
    pub(super) async fn time(&self, door: &Door, scene: &Scene) -> f64 {
        let (run, turn) = (&scene.runs[self.agent as usize], next_turn());
        if self.tool == PUSH {
            let paths = (0..3 * scene.size).map(source_path).collect::<Vec<_>>().join(" ");
            let commit = format!("cd size-*; echo {turn} | tee -a {paths}; git commit -qam Edit");
            door.call(run, "shell", json!({"command": commit})).await;
        }
        let answer = door.call(run, self.tool, (self.input)(scene.size, turn)).await;
        let is_true =
            answer.text.contains(self.proof) && answer.is_completed == (self.proof != APPROVAL);
        assert!(is_true, "{}: {}", self.title, answer.text);
        answer.millis
    }
}

fn edited(bytes: usize, turn: u64) -> String {
    format!("{}\nChanged {turn}\n", prose(bytes))
}

fn commit(size: usize, turn: u64) -> Value {
    let file = |index| json!({"path": source_path(index), "content": edited(SOURCE_BYTES, turn)});
    json!({"branch": BRANCH, "message": "Edit", "files": (0..3 * size).map(file).collect::<Value>()})
}

fn pushed_branch(_: usize, _: u64) -> Value {
    json!({"branch": PUSHED_BRANCH})
}

fn many_lines(size: usize, _: u64) -> Value {
    json!({"command": format!("seq {}", 1_000 * size)})
}

fn note(size: usize, turn: u64) -> Value {
    json!({"body": {"text": edited(1_000 * size, turn)}})
}
