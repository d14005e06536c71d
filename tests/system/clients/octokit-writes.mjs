// Writes to the scene of suite/gh_writes.rs with GitHub's own library. The arguments are a failed
// workflow run, and the thread that owns the branch.
import assert from "node:assert/strict";
import { Octokit } from "@octokit/rest";

const octokit = new Octokit({ baseUrl: `${process.env.NOVO_URL}/api/v3`, auth: process.env.NOVO_API_KEY });
octokit.hook.before("request", ({ headers }) => {
  headers["novo-thread-name"] = process.argv[3];
});
const { actions, git, issues, pulls } = octokit.rest;
const app = { owner: "acme", repo: "app" };

async function gives(status, request) {
  const response = await request;
  assert.equal(response.status, status, response.url);
  return response.data;
}
const each = (items, field) => items.map((item) => item[field]);

const opened = await gives(201, issues.create({ ...app, title: "Typo", labels: ["bug"], assignees: ["ann"], milestone: 1 }));
assert.deepEqual([opened.title, opened.milestone.title, each(opened.labels, "name")], ["Typo", "v1", ["bug"]]);
const issue = { ...app, issue_number: opened.number };
assert.equal((await gives(201, issues.createComment({ ...issue, body: "Seen" }))).body, "Seen");
assert.deepEqual(each(await gives(200, issues.addLabels({ ...issue, labels: ["docs"] })), "name"), ["bug", "docs"]);
assert.deepEqual(each(await gives(200, issues.removeLabel({ ...issue, name: "bug" })), "name"), ["docs"]);
assert.deepEqual(each((await gives(201, issues.addAssignees({ ...issue, assignees: ["bob"] }))).assignees, "login"), ["ann", "bob"]);
const closed = await gives(200, issues.update({ ...issue, title: "Typos", milestone: null, state: "closed", state_reason: "duplicate" }));
assert.deepEqual([closed.title, closed.milestone, closed.state, closed.state_reason], ["Typos", null, "closed", "duplicate"]);

const draft = await gives(201, pulls.create({ ...app, head: "acme:novo/fix", base: "main", title: "Fix", draft: true }));
assert(draft.draft && draft.head.ref === "novo/fix");
const pull = { ...app, pull_number: draft.number };
assert.equal((await gives(200, pulls.update({ ...pull, body: "Text" }))).body, "Text");
assert.deepEqual(each((await gives(201, pulls.requestReviewers({ ...pull, reviewers: ["bob"] }))).requested_reviewers, "login"), ["bob"]);
assert.match((await gives(201, issues.createComment({ ...app, issue_number: draft.number, body: "Ready" }))).html_url, /\/pull\//);
const ready = await octokit.graphql(
  "mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { pullRequest { number } } }",
  { id: draft.node_id },
);
assert.equal(ready.markPullRequestReadyForReview.pullRequest.number, draft.number);

const theirs = { ...app, pull_number: 2 };
const review = await gives(200, pulls.createReview({ ...theirs, event: "COMMENT", body: "Hm", comments: [{ path: "a.txt", line: 1, body: "Why" }] }));
assert.equal(review.state, "COMMENTED");
const comment = await gives(201, pulls.createReviewComment({ ...theirs, commit_id: review.commit_id, path: "a.txt", line: 2, body: "And" }));
const reply = await gives(201, pulls.createReplyForReviewComment({ ...theirs, comment_id: comment.id, body: "So" }));
assert.equal(reply.in_reply_to_id, comment.id);

await assert.rejects(pulls.merge({ ...pull, sha: review.commit_id }), { status: 409 });
const merge = await gives(200, pulls.merge({ ...pull, merge_method: "squash" }));
assert(merge.merged && merge.sha.length === 40);
await gives(204, git.deleteRef({ ...app, ref: "heads/novo/fix" }));
await assert.rejects(git.deleteRef({ ...app, ref: "heads/novo/never" }), { status: 422 });

await gives(201, actions.reRunWorkflow({ ...app, run_id: Number(process.argv[2]) }));
await gives(204, actions.createWorkflowDispatch({ ...app, workflow_id: "ci.yml", ref: "main", inputs: { level: "high" } }));
await assert.rejects(issues.createComment({ ...app, issue_number: 99, body: "Lost" }), { status: 404 });
await assert.rejects(issues.update({ ...issue, type: "Bug" }), { status: 422, message: /`type`/ });
