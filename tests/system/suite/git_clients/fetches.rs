//! Clones and fetches, in both versions of the protocol.

use github_sim::Fault;

use super::*;

const VERSIONS: [&str; 2] = ["git -c protocol.version=0", "git -c protocol.version=2"];

#[tokio::test]
async fn a_clone_has_every_branch_and_tag_and_a_pull_takes_new_commits() {
    let world = world().await;
    let developer = Developer::new(&world, json!({})).await;
    let feature = world.app.commit("feature", "Feature", [("feature.txt", "new\n")]);
    let tag = world.app.annotated_tag("v1", "main", "The first");
    // So many wants that git compresses its request.
    for number in 0..24 {
        world.app.commit(&format!("topic-{number}"), "Topic", [("topic.txt", format!("{number}"))]);
    }
    for git in VERSIONS {
        let clone = format!("rm -rf app; {git} clone -q ${{URL%.git}} app; cd app; git fsck");
        let ids = developer.ok(&format!("{clone}; git rev-parse origin/feature v1")).await;
        assert_eq!(ids, format!("{feature}\n{tag}"));
        let tip = world.app.write("news.txt", git);
        // Local commits take git more than one round to find what both sides have.
        let local = "for n in $(seq 20); do git commit -q --allow-empty -m $n; done";
        let pull = format!("cd app; {local}; {git} pull -q --rebase; git rev-parse HEAD~20");
        assert_eq!(developer.ok(&pull).await, tip);
    }
}

#[tokio::test]
async fn shallow_and_partial_clones_can_be_completed() {
    let world = world().await;
    let developer = Developer::new(&world, json!({})).await;
    world.app.tag("old", "main");
    world.app.write("third.txt", "third\n");
    world.app.annotated_tag("v1", "main", "The first");
    for git in VERSIONS {
        let count = "git rev-list --count HEAD";
        let script = format!(
            "rm -rf a b c; {git} clone -q --depth 1 $URL a; cd a; git tag; {count}
             {git} fetch -q --deepen 1; {count}; {git} fetch -q --unshallow; {count}
             {git} clone -q --shallow-exclude old $URL ../b; cd ../b; {count}
             {git} clone -q --filter=blob:none $URL ../c; cd ../c
             git rev-list --objects --missing=print HEAD | grep -c '^?'; {git} show HEAD~2:README.md"
        );
        assert_eq!(developer.ok(&script).await, "v1\n1\n2\n3\n1\n1\n# First", "{git}");
    }
}

#[tokio::test]
async fn an_empty_repository_is_cloned_and_a_pull_requests_head_is_fetched() {
    let world = world().await;
    let developer = Developer::new(&world, json!({"repositories": null})).await;
    let fork = world.app.fork("contributor");
    let older = fork.commit("idea", "Idea", [("idea.md", "one\n")]);
    let head = fork.commit("idea", "More", [("idea.md", "two\n")]);
    world.app.open_pull_request_from(&fork, "contributor", "idea", "An idea", "");
    for git in VERSIONS {
        let script = format!(
            "rm -rf empty; {git} clone -q ${{URL%app.git}}other empty; cd empty
             {git} fetch -q $URL {older}; {git} fetch -q $URL pull/1/head; git rev-parse FETCH_HEAD"
        );
        assert_eq!(developer.ok(&script).await, head);
    }
}

#[tokio::test]
async fn what_github_no_longer_offers_is_not_served_from_the_mirror() {
    let world = world_with(Setup::default().with("NOVO_APPROVAL_WAIT_SECONDS", 0)).await;
    world.app.commit("leak", "Leak", [("key.pem", "secret\n")]);
    let commit = world.app.commit("leak", "More", [("more.txt", "")]);
    let first = Developer::cloning(&world, json!({})).await;
    let objects = first.ok("git rev-parse origin/leak:key.pem 'origin/leak^{tree}'").await;
    first.refused("change held.txt; git push origin HEAD:novo/held", "approved").await;
    let quarantined = first.ok("git rev-parse HEAD").await;
    world.app.delete_branch("leak");

    let second = Developer::new(&world, json!({})).await;
    second.ok("git clone -q --depth 1 $URL .").await;
    for git in VERSIONS {
        for id in objects.lines().chain([&*commit, &*quarantined]) {
            second.refused(&format!("{git} fetch origin {id}"), "no branch, tag or pull").await;
        }
    }
    let main = world.app.branch("main").unwrap();
    let lines = [format!("want {main}"), format!("shallow {commit}"), "deepen 2147483647".into()];
    let lines: String = lines.iter().map(|line| packet(line)).collect();
    let body = format!("{}0001{lines}{}0000", packet("command=fetch"), packet("done"));
    let request = second.key.request(reqwest::Method::POST, "/acme/app/git-upload-pack");
    let reply = second.key.send(request.header("git-protocol", "version=2").body(body)).await;
    assert!(reply.text.contains("packfile") && !reply.text.contains("unshallow"), "{reply:?}");
}

#[tokio::test]
async fn hundreds_of_refs_stay_in_the_mirror_and_a_damaged_one_is_replaced() {
    let world = world().await;
    let developer = Developer::new(&world, json!({})).await;
    let tag = "tag v%g\\nfrom main\\ntagger T <t@example.com> 1 +0000\\ndata 0\\n";
    let upstream = world.app.bare_path();
    let import = format!("git -C '{}' fast-import --quiet", upstream.display());
    developer
        .ok(&format!("printf \"$(seq -f '{tag}' 300)\" | {import}; git clone -q $URL a"))
        .await;
    world.github.take_requests();
    assert_eq!(developer.ok("git clone -q $URL b; git -C b tag | wc -l").await, "300");
    assert_eq!(world.github.requests_to("POST", "/*/*/git-upload-pack").len(), 1);

    let mirrors = world.server.settings.data_folder().join("mirrors/objects");
    developer.ok(&format!("rm -f '{}'/*/pack/*; ! git clone -q $URL c", mirrors.display())).await;
    developer.ok("git clone -q $URL c").await;
}

#[tokio::test]
async fn a_warm_mirror_serves_nothing_once_github_refuses() {
    let world = world().await;
    let developer = Developer::trusted(&world).await;
    world.github.inject(Fault::on("POST", "/*/*/git-upload-pack").always().echo_token(400));
    for git in VERSIONS {
        developer.refused(&format!("{git} clone $URL again"), "GitHub answered 400").await;
    }
}

#[tokio::test]
async fn a_repository_outside_the_grant_a_blocked_tool_and_a_managed_agent_are_refused() {
    let world = world().await;
    let developer = Developer::new(&world, json!({})).await;
    developer.refused("git clone ${URL%app.git}other", "acme/other").await;
    developer.refused(&format!("git clone {}/acme/app", world.server.url), "Username").await;
    let blocked = Developer::new(&world, json!({"blockedTools": ["github_checkout"]})).await;
    blocked.refused("git clone $URL", "blockedTools").await;
    let reader = Developer::cloning(&world, json!({"allowedTools": ["github_checkout"]})).await;
    reader.refused("change a; git push origin HEAD:novo/a", "allowedTools").await;
    let key = world.agent_key(&world.create_agent(world.agent_body(json!({})).await).await).await;
    Developer { key, ..developer }.refused("git clone $URL", "\"local\"").await;
}

#[tokio::test]
async fn a_clone_is_one_call_and_a_private_read() {
    let world = world_with(Setup::default().with("NOVO_APPROVAL_WAIT_SECONDS", 0)).await;
    let public = world.github.add_repository("acme/site", github_sim::Visibility::Public);
    public.write("index.html", "Hello\n");
    let limited = Developer::new(&world, json!({})).await;
    let mut body = world.agent_body(json!({})).await;
    (body["workspace"], body["limits"]) = (json!({"type": "local"}), json!({"callsPerRun": 2}));
    let limited =
        Developer { key: world.agent_key(&world.create_agent(body).await).await, ..limited };
    limited.ok(&format!("{} clone -q $URL a; {} clone -q $URL b", VERSIONS[0], VERSIONS[1])).await;
    limited.refused("git clone $URL c", "callsPerRun").await;

    let developer =
        Developer::new(&world, json!({"approval": "never", "repositories": null})).await;
    developer
        .ok("git clone -q ${URL%app.git}site .; change a; git push -q origin HEAD:novo/a")
        .await;
    developer
        .refused("git ls-remote $URL; change a; git push origin HEAD:novo/a", "approval")
        .await;
}
