use serde_json::json;

use super::{
    local_agent::{BRANCH, GUIDE, first_run},
    reader::follow,
};

const ERROR: &str = "This needs Node 22";
/// The project has no dependencies, so npm has nothing to ask its registry.
const NPMRC: &str = "offline=true\naudit=false\nupdate-notifier=false\n";

#[tokio::test]
async fn a_failed_job_leads_to_a_pull_request_from_the_sandbox() {
    follow(module_path!(), async |reader| {
        let scripts = json!({"prepare": "touch installed", "test": "test -f installed"});
        let lock = json!({"lockfileVersion": 3, "packages": {"": {}}});
        reader.app.write("package.json", json!({"scripts": scripts}).to_string());
        reader.app.write("package-lock.json", lock.to_string());
        reader.app.write(".npmrc", NPMRC);
        let run = reader.app.add_workflow("CI", "ci.yml").add_run("owner", "main", "failure");
        let job = run.add_job("test", "failure", format!("##[error]{ERROR}\n"));
        let _gateway = reader.first_follows(GUIDE, first_run).await;

        reader.runs("novo apply").await;
        reader.runs("api runs").await;
        reader.runs("call()").await;
        assert!(reader.runs("github_list_workflow_runs").await.contains(&run.id().to_string()));
        reader.replaces("RUN_ID", run.id());
        assert!(reader.runs("github_list_workflow_jobs").await.contains(&job.to_string()));
        reader.replaces("JOB_ID", job);
        let log = reader.runs("github_get_job_logs").await;
        assert!(log.contains(ERROR) && log.contains("<untrusted"), "{log}");

        reader.runs("github_checkout").await;
        // The project's test passes, and so the commit is made, only after the set-up command.
        assert!(reader.runs("npm test").await.contains("1 file changed"));
        reader.runs("github_push_branch").await;
        assert_eq!(reader.app.branch("novo/fix-ci"), None);
        reader.approves("owner", BRANCH).await;
        reader.runs("wait_for_approval").await;
        assert_eq!(reader.app.read("novo/fix-ci", ".nvmrc").unwrap(), b"22\n");
        assert_eq!(reader.app.pull_requests()[0].head(), "novo/fix-ci");
        reader.runs("/complete").await;
        assert!(reader.runs("--role agent").await.contains("novo_agent_"));
    })
    .await;
}
