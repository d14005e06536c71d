//! One agent at work on `acme/app`, with what GitHub saw of each of its calls.

use std::sync::atomic::{AtomicU64, Ordering};

use github_sim::{Credential, Fault, GithubSim, Host, LoggedRequest, Repository};
use serde_json::{Value, json};
use system_tests::{Run, World, text};

use super::oracles;

pub(super) const BRANCH: &str = "novo/fix";
const TEXT_CAP: usize = 40_000;

/// Dropping it fails the test if any exchange with GitHub broke GitHub's own descriptions.
pub(super) struct Scene {
    pub(super) world: World,
    pub(super) repo: Repository,
    pub(super) run: Run,
}

#[derive(Debug)]
pub(super) struct Call {
    pub(super) status: String,
    pub(super) text: String,
    pub(super) output: Value,
    pub(super) error: Value,
    /// What it sent to GitHub, without the requests for tokens.
    pub(super) requests: Vec<LoggedRequest>,
    whole: Value,
}

/// One field of each item of a list.
pub(super) fn column(call: &Call, field: &str) -> Vec<Value> {
    call.output["data"].as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

fn is_write(request: &LoggedRequest) -> bool {
    let is_query = request.json()["query"].as_str().is_some_and(|text| text.starts_with("query"));
    request.method != "GET" && !is_query
}

fn new_id() -> String {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    format!("tool-{}", COUNT.fetch_add(1, Ordering::Relaxed))
}

impl Call {
    /// Asserts that `words` are in the text, and nowhere outside a fence.
    #[track_caller]
    pub(super) fn assert_fenced(&self, words: &str) {
        let (before, mut rest) = self.text.split_once("<untrusted-").expect(&self.text);
        let marker = &rest[..rest.find(' ').unwrap()];
        let (opening, closing) = (format!("<untrusted-{marker}"), format!("</untrusted-{marker}>"));
        let mut outside = before.to_owned();
        while let Some((_, after)) = rest.split_once(&closing) {
            let (between, next) = after.split_once(&opening).unwrap_or((after, ""));
            outside.push_str(between);
            rest = next;
        }
        assert!(rest.is_empty(), "a fence is not closed: {}", self.text);
        assert!(self.text.contains(words) && !outside.contains(words), "{words} in {}", self.text);
    }
}

impl Scene {
    /// The agent has the extended tools, and needs no approval.
    pub(super) async fn start() -> Self {
        Self::on(World::start().await).await
    }

    pub(super) async fn on(world: World) -> Self {
        world.app.write("README.md", "# Widgets\n");
        let run = world.run(json!({"approval": "never", "extendedTools": true})).await;
        Self { repo: world.app.clone(), run, world }
    }

    pub(super) fn github(&self) -> &GithubSim {
        &self.world.github
    }

    /// Changes fields of the agent's GitHub capability, and carries on in the same thread.
    pub(super) async fn configure(&mut self, changes: Value) {
        let path = format!("/v1/agents/{}", self.run.agent);
        let mut github = self.world.admin.get(&path).await.ok()["capabilities"]["github"].take();
        github.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        self.world.admin.patch(&path, json!({"capabilities": {"github": github}})).await.ok();
        self.run = self.world.resume(&self.run).await;
    }

    pub(super) async fn set_access(&self, access: Value) {
        let path = self.connection_path("").await;
        self.world.admin.patch(&path, json!({"access": access})).await.ok();
    }

    pub(super) async fn connection_path(&self, rest: &str) -> String {
        format!("/v1/github-connections/{}{rest}", self.world.connection().await)
    }

    pub(super) async fn start_thread(&mut self) {
        self.run = self.world.open_run(&self.run.agent).await;
    }

    /// What a new run is told.
    pub(super) async fn instructions(&self) -> String {
        text(&self.world.open_run(&self.run.agent).await.opened["instructions"]).to_owned()
    }

    /// Gives the thread a [`BRANCH`] with one commit.
    pub(super) async fn push_change(&self) {
        self.done("github_create_branch", json!({"branch": BRANCH})).await;
        let file = json!({"branch": BRANCH, "path": "a.txt", "content": "a", "message": "Add"});
        self.done("github_create_or_update_file", file).await;
    }

    pub(super) async fn call_as(&self, id: &str, tool: &str, input: Value) -> Call {
        let earlier = self.github().requests().len();
        let whole = self.run.call_as(id, tool, input).await;
        let mut requests = self.github().requests().split_off(earlier);
        requests.retain(|sent| sent.host != Host::Web && sent.credential != Credential::App);
        let [status, text] = ["status", "text"].map(|name| text(&whole[name]).to_owned());
        assert!(text.len() <= TEXT_CAP, "{tool} gave {} bytes", text.len());
        let (output, error) = (whole["output"].clone(), whole["error"].clone());
        Call { status, text, output, error, requests, whole }
    }

    pub(super) async fn call(&self, tool: &str, input: Value) -> Call {
        self.call_as(&new_id(), tool, input).await
    }

    /// A call that must complete.
    pub(super) async fn done(&self, tool: &str, input: Value) -> Call {
        let call = self.call(tool, input).await;
        assert_eq!(call.status, "completed", "{tool}: {}", call.text);
        call
    }

    /// Follows the cursors, each of which the text must name too.
    pub(super) async fn all_pages(&self, tool: &str, mut input: Value) -> Vec<Call> {
        let mut pages = vec![self.done(tool, input.clone()).await];
        while let Some(last) = pages.last().filter(|last| last.output["nextCursor"].is_string()) {
            let cursor = &last.output["nextCursor"];
            assert!(last.text.contains(&format!("cursor {cursor}")) && *cursor != input["cursor"]);
            input["cursor"] = cursor.clone();
            pages.push(self.done(tool, input.clone()).await);
        }
        pages
    }

    /// The permissions of a request's token, which must be for this repository alone.
    fn permissions(&self, request: &LoggedRequest) -> String {
        let scope = request.scope().expect("an installation token");
        assert_eq!(scope.repository_ids, Some(vec![self.repo.id()]));
        let all = scope.permissions.to_string();
        let beyond: Vec<_> = all.split(' ').filter(|each| *each != "metadata:read").collect();
        if beyond.is_empty() { all } else { beyond.join(" ") }
    }

    /// A read that must complete, on tokens with exactly these permissions.
    pub(super) async fn read(&self, tool: &str, input: Value, permissions: &str) -> Call {
        let call = self.done(tool, input).await;
        assert!(!call.requests.is_empty());
        for request in call.requests.iter().filter(|request| request.host == Host::Api) {
            assert_eq!((&*self.permissions(request), is_write(request)), (permissions, false));
        }
        call
    }

    /// A write that must be sent once with exactly these permissions, after reads that have none
    /// to write.
    pub(super) async fn write(&self, tool: &str, input: Value, permissions: &str) -> Call {
        let call = self.done(tool, input).await;
        let (write, reads) = call.requests.split_last().unwrap();
        assert_eq!((&*self.permissions(write), is_write(write)), (permissions, true));
        assert!(
            !reads.iter().any(|read| is_write(read) || self.permissions(read).contains("write"))
        );
        call
    }

    /// A call that must complete on the token of the person who installed the App.
    pub(super) async fn as_person(&self, tool: &str, input: Value) -> Call {
        let call = self.done(tool, input).await;
        let person = Credential::User("owner".into());
        assert!(
            !call.requests.is_empty() && call.requests.iter().all(|sent| sent.credential == person)
        );
        call
    }

    async fn failed(&self, tool: &str, input: Value, code: &str) -> Call {
        let call = self.call(tool, input.clone()).await;
        let outcome = (&*call.status, call.error["code"].as_str());
        assert_eq!(outcome, ("failed", Some(code)), "{tool} {input}: {}", call.text);
        call
    }

    /// The text of a call that must fail with `code` and write nothing.
    pub(super) async fn refused(&self, tool: &str, input: Value, code: &str) -> String {
        let call = self.failed(tool, input, code).await;
        assert!(!call.requests.iter().any(is_write), "{tool} wrote");
        call.text
    }

    /// The text of a call that must fail with `code` before anything is asked of GitHub.
    pub(super) async fn refused_unsent(&self, tool: &str, input: Value, code: &str) -> String {
        let call = self.failed(tool, input, code).await;
        assert!(call.requests.is_empty(), "{tool} sent {}", call.requests[0].path);
        call.text
    }

    /// The approval of a call that must wait for one.
    pub(super) async fn asked(&self, tool: &str, input: Value) -> Value {
        let call = self.call(tool, input).await;
        assert_eq!(call.status, "awaiting_approval", "{tool}: {}", call.text);
        assert!(!call.requests.iter().any(is_write));
        self.world
            .admin
            .get(&format!("/v1/approvals/{}", text(&call.whole["approvalId"])))
            .await
            .ok()
    }

    /// Drops the connection of a write.
    pub(super) async fn lose(&self, tool: &str, input: &Value, fault: Fault) -> Call {
        self.github().inject(fault.drop_connection());
        let call = self.call(tool, input.clone()).await;
        assert_eq!(call.error["code"], "github_action_outcome_unknown", "{tool}: {}", call.text);
        assert_eq!(call.requests.iter().filter(|request| is_write(request)).count(), 1);
        // The read may find nothing, or be of a new repository, but its input must be right.
        let verify = &call.error["details"]["verify"];
        let read = self.call(text(&verify["name"]), verify["input"].clone()).await;
        let is_new =
            tool.ends_with("_repository") && read.error["code"] == "repository_not_granted";
        assert!(
            read.error.is_null() || read.error["code"] == "github_not_found" || is_new,
            "{}",
            read.text
        );
        call
    }

    /// What reconciling a lost write finds: `happened`, `inconclusive`, or `absent`, which a minute
    /// later is `not_found`.
    pub(super) async fn finding(&self, lost: &Call) -> String {
        let action = self.world.reconcile(&lost.whole).await;
        let reason = text(&action["review"]["reason"]);
        assert!(!reason.contains("the check failed"), "{action:#}");
        if reason.starts_with("GitHub does not show") { "absent" } else { text(&action["verdict"]) }
            .into()
    }

    /// A write that never arrived must be absent. One whose reply was lost must be found.
    pub(super) async fn recovers(&self, tool: &str, input: Value, fault: Fault) -> Call {
        let unsent = self.lose(tool, &input, fault.clone()).await;
        assert_eq!(self.finding(&unsent).await, "absent", "{tool}");
        // Left undecided, it could claim what the next one makes.
        let path = format!("/v1/actions/{}/resolve", text(&unsent.whole["actionId"]));
        self.world.admin.post(&path, json!({"verdict": "not_found"})).await.ok();
        self.finds(tool, input, fault).await
    }

    /// A write whose reply was lost must be found, and then replays without being sent again.
    pub(super) async fn finds(&self, tool: &str, input: Value, fault: Fault) -> Call {
        let lost = self.lose(tool, &input, fault.after_applying()).await;
        assert_eq!(self.finding(&lost).await, "happened", "{tool}");
        let replay = self.call_as(text(&lost.whole["id"]), tool, input).await;
        assert!(replay.status == "completed" && replay.requests.is_empty(), "{}", replay.text);
        replay
    }
}

impl Drop for Scene {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let faults: Vec<_> = self
                .github()
                .requests()
                .iter()
                .filter_map(|sent| oracles::check(sent).err())
                .collect();
            assert!(faults.is_empty(), "{faults:#?}");
        }
    }
}
