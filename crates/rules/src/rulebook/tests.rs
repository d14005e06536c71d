use serde_json::json;

use super::*;
use crate::presets;

fn book(rules: Value) -> Result<Rulebook, InvalidField> {
    Rulebook::compile(&serde_json::from_value::<Vec<Rule>>(rules).unwrap())
}

fn denying(when: &str) -> Result<Rulebook, InvalidField> {
    book(json!([{"when": when, "then": "deny"}]))
}

/// Judges a commit of `files` to the thread's own branch.
fn judge_commit(book: &Rulebook, files: &[String]) -> Judgement {
    let input = json!({"branch": "novo/fix", "number": 3, "labels": ["Bug"], "ratio": 0.5});
    book.judge(&Call {
        input: Some(&input),
        repositories: &["acme/app"],
        files: Some(files),
        owned: Some(true),
        person: "dana",
        ..Call::new("github_commit_files", "write")
    })
}

fn judge(book: &Rulebook) -> Judgement {
    judge_commit(book, &["src/a.rs".into(), "db/migrations/1.sql".into()])
}

#[test]
fn a_condition_sees_each_fact_of_the_call() {
    for when in [
        "tool == 'github_commit_files' && effect == 'write'",
        "repository in ['acme/app', 'acme/other'] && person == 'dana' && owned",
        "input.number + 1 == 4 && input.ratio < 1 && input['branch'].startsWith('novo/')",
        "!has(input.body) && input.labels.exists(label, label.lowerAscii() == 'bug')",
        "files.exists_one(path, path.matches('[.]sql$')) && !matches(tool, '^mcp')",
        "size(files.filter(path, path.endsWith('.rs'))) + size(files) == 3",
        "{'acme/app': true}[repository] && files.all(path, path.contains('/'))",
    ] {
        let matched = Judgement::Match { index: 0, then: Then::Deny };
        assert_eq!(judge(&denying(when).unwrap()), matched, "{when}");
        assert_eq!(judge(&denying(&format!("!({when})")).unwrap()), Judgement::NoMatch, "{when}");
    }
}

#[test]
fn the_first_rule_whose_tools_and_condition_both_match_decides() {
    let book = book(json!([
        {"tools": ["mcp__*"], "when": "input.missing == 1", "then": "deny"},
        {"tools": ["github_*"], "when": "!owned", "then": "deny"},
        {"tools": ["shell", "github_{commit,push}_*"], "then": "ask"},
        {"then": "allow"},
    ]));
    assert_eq!(judge(&book.unwrap()), Judgement::Match { index: 2, then: Then::Ask });
}

#[test]
fn a_call_on_several_repositories_gets_the_strictest_judgement() {
    let rules = json!([{"when": "repository == 'acme/vault'", "then": "ask"}, {"then": "allow"}]);
    let search =
        Call { repositories: &["acme/app", "acme/vault", "acme/web"], ..Call::new("find", "read") };
    assert_eq!(book(rules).unwrap().judge(&search).outcome(), Some((0, Then::Ask)));
}

#[test]
fn a_rule_that_cannot_be_evaluated_denies_whatever_it_says() {
    let many: Vec<_> = (0..400).map(|number| number.to_string()).collect();
    for when in [
        "input.missing == 1",
        "int(input.branch) > 1",
        "input.branch",
        "input.number / 0 == 1",
        "files.exists(a, files.exists(b, a == 'none')) || true",
    ] {
        let book = book(json!([{"when": when, "then": "allow"}, {"then": "allow"}])).unwrap();
        let judgement = judge_commit(&book, &many);
        assert!(matches!(judgement, Judgement::Failed { .. }), "{when}: {judgement:?}");
        assert_eq!(judgement.outcome(), Some((0, Then::Deny)));
    }
    let unplanned = denying("owned").unwrap().judge(&Call::new("tool", "write"));
    assert_eq!(unplanned, Judgement::Lacks { index: 0, variable: "owned" });
}

#[test]
fn a_faulty_condition_is_refused_with_its_cause() {
    let nested = format!("{}true{}", "(".repeat(900), ")".repeat(900));
    let chained = format!("input{} == 1", ".a".repeat(900));
    for (when, cause) in [
        ("tool ==", "column"),
        ("", "column"),
        ("branch == 'main'", "`branch` is unknown"),
        ("files.exists(path, true) && path == ''", "`path` is unknown"),
        ("tool.replace('', tool) == ''", "no function `replace`"),
        ("tool + tool == ''", "only numbers"),
        ("size(files.map(path, [path, path])) > 0", "only constants"),
        ("size(files.map(path, input)) > 0", "only constants"),
        ("tool.matches(person)", "in quotes"),
        ("tool.matches('(')", "unclosed group"),
        ("tool.matches('(.{999}){999}')", "size limit"),
        ("tool", "true or false"),
        ("files.startsWith('src')", "overload"),
        (&nested, ""),
        (&chained, ""),
        (&"a".repeat(2001), "2000 bytes"),
    ] {
        let fault = denying(when).err().unwrap_or_else(|| panic!("accepted: {when}"));
        assert_eq!(fault.field, "rules[0].when");
        assert!(fault.message.contains(cause), "{when}: {fault}");
    }
}

#[test]
fn faulty_globs_and_too_many_rules_are_refused() {
    for tools in [json!([]), json!([""]), json!(["github_[a"])] {
        let fault = book(json!([{"then": "ask"}, {"tools": tools, "then": "ask"}])).err().unwrap();
        assert_eq!(fault.field, "rules[1].tools");
    }
    assert_eq!(book(vec![json!({"then": "ask"}); 101].into()).err().unwrap().field, "rules");
}

#[test]
fn the_preset_for_sensitive_files_matches_them_alone() {
    let preset = presets().into_iter().find(|preset| preset.id == "sensitive-files").unwrap();
    let book = Rulebook::compile(&preset.rules).unwrap();
    let asks = |path: &str| judge_commit(&book, &[path.into()]) != Judgement::NoMatch;
    assert!(
        ["Cargo.lock", "a/package-lock.json", "migrations/1.sql", "Dockerfile"].map(asks)
            == [true; 4]
    );
    assert!(["src/lock.rs", "clock", "docs/migrations.md"].map(asks) == [false; 3]);
}

#[test]
fn no_text_makes_compiling_or_judging_panic() {
    let words: Vec<_> = "input files tool owned x . . ( ( ) ) [ ] { } , : ? ! - + == && || in 1 \
        -9223372036854775808 1u 1e999 'a' b'a' \"\\U00110000\" ' null exists( has( matches( size( é `"
        .split(' ')
        .collect();
    let mut random = fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for _ in 0..1500 {
        let when: Vec<_> =
            (0..random.usize(1..7)).map(|_| words[random.usize(..words.len())]).collect();
        if let Ok(book) = denying(&when.join(" ")) {
            accepted += 1;
            assert_ne!(judge(&book).outcome(), Some((0, Then::Allow)));
        }
    }
    assert!(accepted > 0);
}
