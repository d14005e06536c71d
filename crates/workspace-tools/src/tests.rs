use novo_primitives::{Ambient, ManualClock};
use novo_tools::{ApprovalMode, Repeat, Text};

use super::*;

/// An environment that gives every call the same answer, or loses it.
struct Answering(Option<Value>);

#[async_trait]
impl WorkspaceBackend for Answering {
    async fn call(
        &self,
        _: &CallContext,
        _: Option<&CallId>,
        input: &Input,
    ) -> Result<Output, BackendError> {
        let answer = self.0.clone().ok_or(BackendError::Unknown { cause: "no reply".into() })?;
        Ok(Output::from_json(input, answer))
    }

    async fn read_bytes(&self, _: &CallContext, _: &str, _: usize) -> Result<Vec<u8>, ToolError> {
        Ok(Vec::new())
    }
}

fn context(call_id: Option<&str>) -> CallContext {
    let ambient = Ambient::repeatable(Arc::new(ManualClock::default()));
    CallContext {
        organization: ambient.new_id(),
        agent: ambient.new_id(),
        thread: ambient.new_id(),
        run: ambient.new_id(),
        call_id: call_id.map(|id| serde_json::from_value(json!(id)).unwrap()),
        max_text_bytes: Text::MIN_CAP,
        ambient,
    }
}

fn tools(answer: Option<Value>) -> WorkspaceTools {
    WorkspaceTools::remote(Arc::new(Answering(answer)))
}

async fn bind(
    tools: &WorkspaceTools,
    id: Option<&str>,
    name: &str,
    input: Value,
) -> Result<Call, ToolError> {
    tools.bind(&context(id), name, serde_json::from_value(input).unwrap()).await
}

async fn call(
    tools: &WorkspaceTools,
    name: &str,
    input: Value,
) -> Result<(String, Value), ToolError> {
    let Call::Read(read) = bind(tools, None, name, input).await? else { panic!("it has no id") };
    let reply = read.reply.await?;
    assert!(reply.text.len() <= Text::MIN_CAP);
    Ok((reply.text, serde_json::from_str(reply.output.get()).unwrap()))
}

#[tokio::test]
async fn only_a_change_with_an_id_is_journalled_and_it_needs_no_approval() {
    let tools = tools(None);
    let shell = || json!({"command": "true"});
    let Ok(Call::Write(write)) = bind(&tools, Some("a"), "shell", shell()).await else { panic!() };
    assert_eq!((write.approval, write.repeat), (ApprovalMode::Never, Repeat::IsIntended));
    assert!(matches!(bind(&tools, None, "shell", shell()).await, Ok(Call::Read(_))));
    assert!(matches!(bind(&tools, Some("a"), "list_files", json!({})).await, Ok(Call::Read(_))));
}

#[tokio::test]
async fn a_call_that_may_have_run_is_unknown() {
    let error = call(&tools(None), "shell", json!({"command": "make"})).await.unwrap_err();
    assert_eq!(error.code, ErrorCode::ActionOutcomeUnknown);
}

#[tokio::test]
async fn a_tool_that_is_switched_off_is_neither_listed_nor_run() {
    let shell_only = WorkspaceTools { has_filesystem: false, ..tools(None) };
    let listed = shell_only.list(&context(None)).await;
    assert_eq!(listed.iter().map(|tool| &*tool.name).collect::<Vec<_>>(), ["shell"]);
    let export = shell_only.read_bytes(&context(None), "a", 1).await;
    assert_eq!(export.unwrap_err().code, ErrorCode::ToolNotAvailable);
    let files_only = WorkspaceTools { has_shell: false, ..tools(None) };
    let error = call(&files_only, "shell", json!({"command": "true"})).await.unwrap_err();
    assert!(error.message.contains("workspace.shell"), "{error}");
}

#[tokio::test]
async fn bad_input_is_refused_by_field() {
    for (name, input, field) in [
        ("shell", json!({"command": "a\0"}), "command"),
        ("shell", json!({"command": "x".repeat(120_001)}), "command"),
        ("shell", json!({"command": "a", "timeoutSeconds": 1801}), "timeoutSeconds"),
        ("read_file", json!({"path": ""}), "path"),
        ("read_file", json!({"path": "a", "cursor": "-1"}), "cursor"),
        ("edit_file", json!({"path": "a", "oldText": "", "newText": "b"}), "oldText"),
        ("search_files", json!({"query": "a", "cursor": "next"}), "cursor"),
    ] {
        let error = call(&tools(None), name, input).await.unwrap_err();
        assert_eq!((error.code, &error.details["field"]), (ErrorCode::InvalidInput, &json!(field)));
    }
}

#[tokio::test]
async fn long_output_keeps_both_ends_of_both_streams() {
    let stream = |name: &str| format!("{name}-start{}{name}-end", "\u{1b}[0m é\n".repeat(2000));
    let answer = json!({"exitCode": 2, "stdout": stream("out"), "stderr": stream("err")});
    let (text, _) = call(&tools(Some(answer)), "shell", json!({"command": "make"})).await.unwrap();
    for part in ["Exit code 2", "out-start", "out-end", "err-start", "err-end", "Cut to fit"] {
        assert!(text.contains(part), "{part} is missing from {text}");
    }
    assert_eq!(text.matches("</untrusted-").count(), 2);
}

/// The outputs of every page.
async fn pages(answer: Value, name: &str, mut input: Value) -> Vec<Value> {
    let (tools, mut pages) = (tools(Some(answer)), Vec::new());
    loop {
        let (_, page) = call(&tools, name, input.clone()).await.unwrap();
        input["cursor"] = page["nextCursor"].clone();
        pages.push(page);
        if input["cursor"].is_null() {
            return pages;
        }
    }
}

#[tokio::test]
async fn cursors_lead_through_a_whole_file_exactly() {
    let rest = "dré\r\n".repeat(1500);
    let answer = json!({"content": format!("one\ntwo\n{rest}")});
    let pages = pages(answer, "read_file", json!({"path": "a", "startLine": 3})).await;
    assert!(pages.len() > 1);
    assert_eq!(
        pages.iter().map(|page| page["content"].as_str().unwrap()).collect::<String>(),
        rest
    );
}

#[tokio::test]
async fn cursors_lead_through_a_whole_list_and_past_a_row_that_never_fits() {
    let entry =
        |n: usize| json!({"path": "f".repeat(if n == 7 { 3000 } else { n }), "type": "file"});
    let entries: Vec<_> = (1..100).map(entry).collect();
    let pages = pages(json!({"data": entries}), "list_files", json!({})).await;
    let seen: Vec<_> =
        pages.iter().flat_map(|page| page["data"].as_array().unwrap().clone()).collect();
    assert_eq!(seen, entries);
}

#[tokio::test]
async fn an_answer_in_another_shape_is_fenced_and_passed_on() {
    let answer = json!({"files": ["a"]});
    let (text, output) = call(&tools(Some(answer.clone())), "list_files", json!({})).await.unwrap();
    assert_eq!(output, answer);
    assert!(text.starts_with("<untrusted-") && text.contains(r#"{"files":["a"]}"#), "{text}");
}
