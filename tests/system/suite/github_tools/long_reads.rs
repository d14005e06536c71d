//! Lists fill their page, and a long text is fetched once however many pieces it has.

use github_sim::Visibility;
use serde_json::{Value, json};

use super::scene::{Call, Scene, column};

const FILE: &str = "github_get_file_content";
const ISSUES: &str = "github_list_issues";

fn numbered_lines(count: usize) -> String {
    (0..count).flat_map(|index| [format!("line {index:07}"), ".".repeat(87), "\n".into()]).collect()
}

fn bytes_fetched(call: &Call) -> usize {
    call.requests.iter().filter_map(|sent| sent.reply.as_ref()).map(|reply| reply.body.len()).sum()
}

fn numbers(pages: &[Call]) -> Vec<Vec<Value>> {
    pages.iter().map(|page| column(page, "number")).collect()
}

#[tokio::test]
async fn an_issue_is_found_behind_a_page_of_newer_pull_requests() {
    let scene = Scene::start().await;
    scene.repo.open_issue("reporter", "The only issue", "");
    for index in 0..30 {
        scene.repo.open_pull_request("writer", &format!("topic-{index}"), "A change", "");
    }
    let list = scene.done(ISSUES, json!({})).await;
    assert_eq!((column(&list, "number"), &list.output["hasMore"]), (vec![json!(1)], &json!(false)));
}

#[tokio::test]
async fn issues_are_paged_by_githubs_cursor_where_it_refuses_to_count() {
    let scene = Scene::start().await;
    scene.github().limit_issue_pages(0);
    for number in 1..=9 {
        if number % 3 == 0 {
            scene.repo.open_pull_request("writer", &format!("topic-{number}"), "A change", "");
        } else {
            scene.repo.open_issue("reporter", "A fault", "");
        }
    }
    let pages = scene.all_pages(ISSUES, json!({"limit": 2})).await;
    assert_eq!(numbers(&pages), [[8, 7], [5, 4], [2, 1]]);

    // A proof reads every page too.
    for _ in 0..100 {
        scene.repo.open_issue("reporter", "A fault", "");
    }
    let fault = github_sim::Fault::on("POST", "/repos/**");
    scene.finds("github_create_issue", json!({"title": "Ours"}), fault).await;
}

#[tokio::test]
async fn a_search_fills_its_page_past_hits_outside_the_grant_within_a_bound() {
    let mut scene = Scene::start().await;
    scene.configure(json!({"repositories": null})).await;
    let site = scene.github().add_repository("acme/site", Visibility::Public);
    for _ in 0..3 {
        scene.repo.open_issue("reporter", "A needle", "");
    }
    for _ in 0..210 {
        site.open_issue("reporter", "A needle", "");
    }
    let pages =
        scene.all_pages("github_search_issues", json!({"query": "needle", "limit": 2})).await;
    let found: Vec<_> = numbers(&pages).iter().map(Vec::len).collect();
    assert_eq!(found.iter().sum::<usize>(), 3);
    assert!(
        pages.len() <= 3 && pages.iter().any(|page| page.text.contains("page is short")),
        "{found:?}"
    );
    let searches =
        |page: &Call| page.requests.iter().filter(|sent| sent.path == "/search/issues").count();
    assert_eq!(pages.iter().map(searches).max(), Some(3));
}

#[tokio::test]
async fn a_large_file_is_fetched_once_for_all_its_pieces_and_ranges() {
    let scene = Scene::start().await;
    let content = numbered_lines(11_000);
    scene.repo.write("big.txt", content.clone());
    let pieces = scene.all_pages(FILE, json!({"path": "big.txt"})).await;
    assert!(
        pieces.iter().map(|piece| piece.output["content"].as_str().unwrap()).collect::<String>()
            == content
    );
    assert_eq!(pieces.iter().map(|piece| piece.requests.len()).sum::<usize>(), 2);

    let range =
        scene.done(FILE, json!({"path": "big.txt", "startLine": 9001, "endLine": 9002})).await;
    assert!(range.text.contains("line 0009000") && bytes_fetched(&range) == 0);
}

#[tokio::test]
async fn a_long_log_and_a_long_diff_are_fetched_once() {
    let scene = Scene::start().await;
    let run = scene.repo.add_workflow("CI", "ci.yml").add_run("owner", "main", "failure");
    let job = run.add_job("test", "failure", numbered_lines(500));
    let head = scene.repo.commit("topic", "Add", [("a.txt", numbered_lines(900))]);
    scene.repo.open_pull_request("writer", "topic", "Title", "");
    for (tool, input) in [
        ("github_get_job_logs", json!({"jobId": job})),
        ("github_list_pull_request_files", json!({"number": 1})),
        ("github_get_commit", json!({"ref": head})),
        ("github_compare_refs", json!({"base": "main", "ref": "topic"})),
    ] {
        let pieces = scene.all_pages(tool, input).await;
        assert!(
            pieces.len() > 2 && pieces[1..].iter().all(|piece| piece.requests.is_empty()),
            "{tool}"
        );
    }
}

#[tokio::test]
async fn what_is_kept_serves_only_the_next_piece_of_a_thread_that_still_has_the_grant() {
    let mut scene = Scene::start().await;
    scene.repo.write("a.txt", numbered_lines(900));
    let first_piece = async |scene: &Scene| {
        let cursor = scene.done(FILE, json!({"path": "a.txt"})).await.output["nextCursor"].take();
        json!({"repository": "acme/app", "path": "a.txt", "cursor": cursor})
    };
    let next = first_piece(&scene).await;
    scene.repo.write("a.txt", numbered_lines(900).replace("line", "LINE"));
    assert!(scene.done(FILE, next.clone()).await.text.contains("line 0"));
    assert!(scene.done(FILE, next).await.text.contains("LINE 0"));

    let next = first_piece(&scene).await;
    scene.start_thread().await;
    assert!(!scene.done(FILE, next).await.requests.is_empty());

    let next = first_piece(&scene).await;
    scene.configure(json!({"repositories": ["acme/other"]})).await;
    scene.refused_unsent(FILE, next, "repository_not_granted").await;
}
