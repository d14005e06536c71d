use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::*;

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum State {
    Open,
    Closed,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
struct Input {
    number: u64,
    repository: Option<String>,
    state: Option<State>,
    labels: Option<Vec<String>>,
}

fn read(input: Value) -> Result<Input, ToolError> {
    InputSchema::of::<Input>().read(serde_json::from_value(input).unwrap())
}

#[test]
fn every_spelling_of_a_whole_number_is_the_same_number() {
    for number in [json!(42), json!("42"), json!(42.0), json!("42.0"), json!(" #42")] {
        assert_eq!(read(json!({"number": number})).unwrap().number, 42);
    }
    assert_eq!(read(json!({"number": "31000000007"})).unwrap().number, 31_000_000_007);
}

#[test]
fn what_is_not_a_whole_number_is_refused_by_name() {
    for number in [json!("42x"), json!(4.5), json!(-1), json!(1e30), json!(""), json!(null)] {
        assert_eq!(read(json!({"number": number})).unwrap_err().details["field"], "number");
    }
}

#[test]
fn null_and_empty_arguments_are_left_out() {
    let filled =
        read(json!({"number": 1, "state": "", "labels": null, "repository": "", "x": null}));
    assert_eq!(filled, read(json!({"number": 1})));
}

#[test]
fn a_list_may_come_as_json_text_or_as_its_one_item() {
    let labels = |labels| read(json!({"number": 1, "labels": labels})).unwrap().labels.unwrap();
    assert_eq!(labels(r#"["a","b"]"#), ["a", "b"]);
    assert_eq!(labels("[docs] a, b"), ["[docs] a, b"]);
}

#[test]
fn a_choice_ignores_case_and_a_wrong_one_lists_the_others() {
    assert_eq!(read(json!({"number": 1, "state": "OPEN"})).unwrap().state, Some(State::Open));
    assert!(read(json!({"number": 1, "state": "x"})).unwrap_err().message.contains("open, closed"));
}

#[test]
fn a_misspelt_argument_is_answered_with_the_right_name() {
    for (typed, meant) in [("repo", "repository"), ("issue_number", "number"), ("lables", "labels")]
    {
        let error = read(json!({typed: "1"})).unwrap_err();
        assert!(error.message.contains(&format!("Did you mean `{meant}`?")), "{error}");
    }
}

#[test]
fn the_schema_has_no_unions_or_formats() {
    let expected = json!({
        "type": "object",
        "properties": {
            "number": {"type": "integer"},
            "repository": {"type": "string"},
            "state": {"type": "string", "enum": ["open", "closed"]},
            "labels": {"type": "array", "items": {"type": "string"}},
        },
        "required": ["number"],
    });
    assert_eq!(json!(InputSchema::of::<Input>().as_map()), expected);
}
