// Reads the scene of suite/gh_reads.rs with GitHub's own library. The argument is its workflow run.
import assert from "node:assert/strict";
import { Octokit } from "@octokit/rest";

const octokit = new Octokit({ baseUrl: `${process.env.NOVO_URL}/api/v3`, auth: process.env.NOVO_API_KEY });
const { actions, checks, issues, pulls, repos, search, users } = octokit.rest;
const app = { owner: "acme", repo: "app" };
const pull = { ...app, pull_number: 3 };
const run = { ...app, run_id: Number(process.argv[2]) };

async function shows(request, words) {
  const { data, url } = await request;
  const text = typeof data === "string" ? data : JSON.stringify(data);
  assert(text.includes(words), `${url} lacks ${words}: ${text}`);
  return data;
}

await shows(users.getAuthenticated(), "[bot]");
await shows(repos.get(app), "The app itself");
await shows(repos.getContent({ ...app, path: "src/main.rs", mediaType: { format: "raw" } }), "fn crash");
await shows(repos.listReleases(app), "The first release");
await shows(repos.getLatestRelease(app), "The first release");
await shows(issues.get({ ...app, issue_number: 1 }), "It happens every time.");
await shows(issues.listComments({ ...app, issue_number: 1 }), "Confirmed here.");
await shows(issues.listLabelsForRepo(app), "Something is broken");
await shows(pulls.list(app), "Fix the crash");
await shows(pulls.get({ ...pull, mediaType: { format: "diff" } }), "+fn calm() {}");
await shows(pulls.listFiles(pull), "src/main.rs");
await shows(pulls.listReviews(pull), "Looks right.");
await shows(pulls.listReviewComments(pull), "Name it better.");
await shows(checks.listForRef({ ...app, ref: "fix" }), "lint");
await shows(repos.getCombinedStatusForRef({ ...app, ref: "fix" }), "deploy");
await shows(actions.listRepoWorkflows(app), "ci.yml");
await shows(actions.listWorkflowRunsForRepo(app), "failure");
await shows(search.issuesAndPullRequests({ q: "crash is:issue" }), "A crash on start");
await shows(search.code({ q: "crash" }), "src/main.rs");

const { jobs_url } = await shows(actions.getWorkflowRun(run), "failure");
assert(jobs_url.startsWith(process.env.NOVO_URL));
const { jobs } = await shows(octokit.request(jobs_url), "build");
await shows(actions.downloadJobLogsForWorkflowRun({ ...app, job_id: jobs[0].id }), "it does not compile");

const listed = await octokit.paginate(issues.listForRepo, { ...app, per_page: 1 });
assert.deepEqual(listed.map((issue) => issue.number), [4, 3, 2, 1]);

const { repository } = await octokit.graphql(
  "query($owner: String!, $repo: String!) { repository(owner: $owner, name: $repo) { description } }",
  app,
);
assert.equal(repository.description, "The app itself");

await assert.rejects(issues.get({ ...app, issue_number: 99 }), { status: 404 });
await assert.rejects(repos.get({ ...app, repo: "other" }), { status: 403, message: /not granted/ });
