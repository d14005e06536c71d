use std::fmt::Write as _;

use super::*;

#[test]
fn a_repository_outside_the_grant_is_refused() {
    assert_refused(
        confine(r#"{ repository(owner: "up", name: "app") { id } }"#),
        "up/app is not granted",
    );
}

#[test]
fn a_name_that_has_passed_to_another_repository_is_refused() {
    let reply = json!({"data": {"repository": {"databaseId": 2, "name": "app"}}});
    assert_refused(shape(&in_app("name"), &reply), "has taken that name");
}

#[test]
fn a_node_outside_the_grant_is_refused_like_one_that_does_not_exist() {
    for id in ["PR_9", "PR_0"] {
        assert_refused(
            confine(&format!(r#"{{ node(id: "{id}") {{ id }} }}"#)),
            "is not the id of a granted",
        );
    }
}

#[test]
fn an_id_of_another_node_is_refused_as_an_argument() {
    let query = |id| {
        format!(
            r#"{{ node(id: "PR_1") {{ ...on PullRequest {{ mergeCommit {{ statusCheckRollup {{
                contexts(first: 1) {{ nodes {{ ...on CheckRun {{ isRequired(pullRequestId: "{id}") }} }} }} }} }} }} }} }}"#
        )
    };
    confine(&query("PR_1")).unwrap();
    assert_refused(confine(&query("PR_9")), "only if a root `node`");
}

#[test]
fn a_root_that_is_not_listed_is_refused() {
    for root in [
        r#"user(login: "a")"#,
        r#"organization(login: "a")"#,
        r#"nodes(ids: ["PR_1"])"#,
        "__schema",
    ] {
        assert_refused(confine(&format!("{{ {root} {{ id }} }}")), "does not offer");
    }
}

#[test]
fn a_path_out_of_the_repository_is_refused_under_any_alias() {
    for selection in [
        "owner { repositories(first: 1) { totalCount } }",
        r#"owner { login: repository(name: "b") { id } }"#,
        "owner { ...on User { name: gists(first: 1) { totalCount } } }",
        "forks(first: 1) { totalCount }",
        "parent { issues(first: 1) { totalCount } }",
        "parent { ...on Repository { parent { id } } }",
        "issue(number: 1) { timelineItems(first: 1) { totalCount } }",
        "issue(number: 1) { parent { body } }",
        "pullRequest(number: 1) { headRepository { description } }",
    ] {
        assert_refused(confine(&in_app(selection)), "does not offer");
    }
    assert_refused(confine("{ viewer { repositories { totalCount } } }"), "does not offer");
}

#[test]
fn a_type_that_is_not_listed_is_refused() {
    assert_refused(confine(r#"{ node(id: "PR_1") { ...on Gist { id } } }"#), "offers no `Gist`");
}

#[test]
fn an_argument_that_is_unlisted_missing_or_of_another_type_is_refused() {
    for (selection, words) in [
        (
            "issues(filterBy: {viewerSubscribed: true}) { totalCount }",
            "does not take `viewerSubscribed`",
        ),
        ("issue { id }", "needs `number`"),
        (r#"issue(number: "1") { id }"#, "of the type Int"),
        (r#"issues(states: "OPEN){id}") { totalCount }"#, "one of OPEN, CLOSED"),
        (format!(r#"label(name: "{}") {{ id }}"#, "a".repeat(2049)).as_str(), "at most 2048 bytes"),
    ] {
        assert_refused(confine(&in_app(selection)), words);
    }
}

#[test]
fn a_search_that_could_leave_the_grant_is_refused() {
    for (kind, text, words) in [
        ("ISSUE", "a repo:up/app", "up/app is not granted"),
        ("ISSUE", "a repo:acme/app org:up", "covers the granted repositories"),
        ("ISSUE", "repo:acme/app ( a OR b )", "OR is not supported"),
        ("ISSUE", "a", "name one repository"),
        ("REPOSITORY", "a repo:acme/app", "one of ISSUE"),
    ] {
        assert_refused(
            confine(&format!(r#"{{ search(type: {kind}, query: "{text}") {{ issueCount }} }}"#)),
            words,
        );
    }
}

#[test]
fn a_nested_field_is_refused_without_its_own_tool() {
    for (tool, selection) in [
        ("github_get_issue", "issues(first: 1) { nodes { title: body } }"),
        ("github_list_issue_comments", "issue(number: 1) { comments { totalCount } }"),
        ("github_list_pull_request_files", "pullRequest(number: 1) { files { totalCount } }"),
        ("github_list_commits", "pullRequest(number: 1) { mergeCommit { message } }"),
        (
            "github_get_pull_request_checks",
            "pullRequest(number: 1) { mergeCommit { statusCheckRollup { state } } }",
        ),
        ("github_get_file_content", "description issueTemplates { body }"),
    ] {
        confine(&in_app(selection)).unwrap();
        assert_refused(confine_for(&Agent::without(&[tool]), &in_app(selection)), tool);
    }
}

#[test]
fn a_pull_request_found_as_an_issue_is_refused_without_its_tool() {
    let agent = Agent::without(&["github_get_pull_request"]);
    let query =
        in_app("issueOrPullRequest(number: 3) { ...on Issue { body } ...on PullRequest { body } }");
    let confined = confine_for(&agent, &query).unwrap();
    let found = |kind: &str| {
        let item = issue(1, json!({"__typename": kind}));
        confined.shape(
            &response(
                &json!({"data": {"repository": {"databaseId": 1, "issueOrPullRequest": item}}}),
            ),
            &agent,
        )
    };
    found("Issue").unwrap();
    assert_refused(found("PullRequest"), "github_get_pull_request");
}

#[test]
fn a_page_without_a_size_or_over_the_limit_is_refused() {
    assert_refused(confine(&in_app("issues { nodes { id } }")), "a `first` or a `last`");
    for size in ["first: 101", "first: 1, last: -1"] {
        assert_refused(
            confine(&in_app(&format!("issues({size}) {{ totalCount }}"))),
            "holds 100 at most",
        );
    }
}

#[test]
fn pages_that_multiply_past_the_limit_are_refused() {
    let selection = "pullRequests(first: 100) { nodes { commits(first: 100) { nodes { commit { authors(first: 100) { totalCount } } } } } }";
    assert_refused(confine(&in_app(selection)), "500000 objects");
}

#[test]
fn too_many_roots_are_refused() {
    let roots = (0..11)
        .fold(String::new(), |text, n| text + &format!(r#"n{n}: node(id: "PR_1") {{ id }}"#));
    assert_refused(confine(&format!("{{{roots}}}")), "10 root fields");
}

#[test]
fn a_document_that_is_too_long_or_too_deep_is_refused() {
    assert_refused(confine(&format!("{{a}}{}", " ".repeat(512 << 10))), "524288 bytes");
    for nested in [
        "{a".repeat(5000),
        format!("{{a(b:{}", "[".repeat(5000)),
        format!("query($a:{}", "[".repeat(5000)),
    ] {
        assert_refused(confine(&nested), "32 levels");
    }
    assert_refused(confine(&format!("{{{}}}", "a".repeat(65))), "64 characters");
}

#[test]
fn a_fragment_that_spreads_itself_is_refused() {
    assert_refused(confine("{ ...a } fragment a on Query { ...a }"), "32 deep");
}

#[test]
fn fragments_that_double_at_each_level_are_refused() {
    let mut query = "{ ...f0 } fragment f25 on Query { __typename }".to_owned();
    for level in 0..25 {
        write!(query, "fragment f{level} on Query {{ ...f{0} ...f{0} }}", level + 1).unwrap();
    }
    assert_refused(confine(&query), "3000 fields");
}

#[test]
fn a_variable_that_is_repeated_past_the_limit_is_refused() {
    let query = format!("mutation($a: String) {{ a(b: [{}]) }}", "$a ".repeat(20));
    assert_refused(parse(&query, &json!({"a": "a".repeat(64 << 10)})), "bytes of arguments");
}

#[test]
fn a_reply_that_aliases_would_swell_is_refused() {
    let aliases = (0..1000).fold(String::new(), |text, n| text + &format!("a{n}: __typename "));
    let query = in_app(&format!("contactLinks {{ {aliases} }}"));
    let reply =
        json!({"data": {"repository": {"databaseId": 1, "contactLinks": vec![json!({}); 501]}}});
    assert_refused(shape(&query, &reply), "500000 fields");
}

#[test]
fn anything_but_one_query_or_one_mutation_field_is_refused() {
    for (text, words) in [
        ("query a { __typename } mutation b { c }", "exactly one operation"),
        ("mutation { a b }", "may have one field"),
        ("subscription { a }", "no subscriptions"),
        ("{ __typename } type A { b: Int }", "only an operation and fragments"),
        ("{ a(b: $c) }", "`$c` is not declared"),
        ("{ ...a }", "`a` is not defined"),
        ("{ a @defer }", "the only directives"),
        ("{ a", "not GraphQL at byte"),
    ] {
        assert_refused(parse(text, &Value::Null), words);
    }
}

#[test]
fn one_key_for_two_fields_is_refused() {
    assert_refused(confine(&in_app("a: name a: id")), "names two different fields");
}
