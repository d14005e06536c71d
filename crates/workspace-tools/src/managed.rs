//! The tools on a managed sandbox.

use std::{
    fmt::{Display, Write as _},
    sync::Arc,
};

use async_trait::async_trait;
use novo_journal::CallId;
use novo_tools::{CallContext, ErrorCode, Text, ToolError, visible};
use novo_workspaces::{
    Capture, Command, Cut, Exit, Found, ListQuery, ManagedConfig, OpenWorkspace, ReadQuery,
    Redactor, Sandbox, SandboxError, SearchQuery, Streams, Variable, Workspaces,
};

use super::{
    BackendError, EditFile, Edited, FileText, Input, ListFiles, Output, ReadFile, Rows, Shell,
    ShellOutput, WorkspaceBackend, Written, edit::replace, input::MAX_FILE_BYTES,
};

/// As `timeout(1)` reports it.
const TIMED_OUT_EXIT_CODE: i32 = 124;
/// As a shell reports SIGKILL.
const KILLED_EXIT_CODE: i32 = 137;
const MAX_REFUSAL_BYTES: usize = 600;
/// What is kept of the start and of the end of each of a command's streams.
const HEAD_BYTES: usize = 512 << 10;
const TAIL_BYTES: usize = 64 << 10;

pub(super) struct Managed {
    pub(super) workspaces: Workspaces,
    pub(super) config: ManagedConfig,
}

/// One call, with the workspace, sandbox and secrets that it works with.
struct OpenCall<'a> {
    context: &'a CallContext,
    workspace: OpenWorkspace,
    sandbox: Arc<dyn Sandbox>,
    variables: Vec<Variable>,
    redactor: Redactor,
}

impl Managed {
    async fn open<'a>(&self, context: &'a CallContext) -> Result<OpenCall<'a>, ToolError> {
        let workspace =
            self.workspaces.open_for_run(context.organization, context.thread, context.run).await?;
        let sandbox = workspace.sandbox(&self.config).await?;
        let (variables, redactor) = workspace.secrets(&self.config).await?;
        Ok(OpenCall { context, workspace, sandbox, variables, redactor })
    }
}

#[async_trait]
impl WorkspaceBackend for Managed {
    async fn prepare(&self, context: &CallContext) -> Result<(), ToolError> {
        self.open(context).await.map(drop)
    }

    async fn call(
        &self,
        context: &CallContext,
        _: Option<&CallId>,
        input: &Input,
    ) -> Result<Output, BackendError> {
        let call = self.open(context).await?;
        let result = call.run(input).await.map_err(|error| match error {
            SandboxError::Lost(_) if input.is_change() => {
                BackendError::Unknown { cause: call.explain(error).message }
            }
            error => call.explain(error).into(),
        });
        match result {
            Ok(output) => Ok(match call.workspace.take_removal().await {
                Some(removal) => Output::AfterRemoval(removal, output.into()),
                None => output,
            }),
            Err(BackendError::Failed(mut error)) => {
                if let Some(removal) = call.workspace.take_removal().await {
                    error.message = format!("{removal} {}", error.message);
                }
                Err(error.into())
            }
            unknown => unknown,
        }
    }

    async fn read_bytes(
        &self,
        context: &CallContext,
        path: &str,
        max_bytes: usize,
    ) -> Result<Vec<u8>, ToolError> {
        let call = self.open(context).await?;
        let read = call.whole_file(path, max_bytes).await;
        let mut bytes = read.map_err(|error| call.explain(error))?;
        call.redactor.hide(&mut bytes, Cut::NONE);
        Ok(bytes)
    }
}

impl OpenCall<'_> {
    async fn run(&self, input: &Input) -> Result<Output, SandboxError> {
        Ok(match input {
            Input::Shell(shell) => Output::Shell(self.shell(shell).await?),
            Input::ReadFile(read) => Output::File(self.read(read).await?),
            Input::WriteFile(write) => {
                let _edits = self.workspace.lock_edits().await;
                self.sandbox.write_file(&write.path, write.content.as_bytes()).await?;
                Output::Written(Written { size: write.content.len() })
            }
            Input::EditFile(edit) => Output::Edited(self.edit(edit).await?),
            Input::ListFiles(list) => {
                let found = self.sandbox.list_files(&list_query(list, list.glob.is_some())).await?;
                Output::Entries(rows(found, |entry| {
                    self.redactor.hide_in(&mut entry.path, Cut::NONE);
                }))
            }
            Input::SearchFiles(search) => {
                let files = list_query(&search.files, true);
                let query = SearchQuery { pattern: search.query.clone(), files };
                Output::Matches(rows(self.sandbox.search_files(&query).await?, |found| {
                    self.redactor.hide_in(&mut found.path, Cut::NONE);
                    self.redactor.hide_in(
                        &mut found.text,
                        Cut { start: found.truncated, end: found.truncated },
                    );
                }))
            }
        })
    }

    async fn shell(&self, shell: &Shell) -> Result<ShellOutput, SandboxError> {
        let mut command = Command::new("bash", ["-c", "--", &shell.command], shell.timeout());
        command.environment.clone_from(&self.variables);
        let [mut stdout, mut stderr] = [(); 2].map(|()| Capture::new(HEAD_BYTES, TAIL_BYTES));
        let streams = Streams { stdin: None, stdout: &mut stdout, stderr: &mut stderr };
        // Dropping the command's future kills it.
        let ending = tokio::select! {
            biased;
            interruption = self.workspace.interrupted() => Err(interruption),
            exit = self.sandbox.exec(&command, streams) => Ok(exit?),
        };
        let (exit_code, timed_out, is_cut_short) = match ending {
            Ok(Exit::Code(code)) => (code, false, false),
            Ok(Exit::TimedOut) => (TIMED_OUT_EXIT_CODE, true, true),
            Err(_) => (KILLED_EXIT_CODE, false, true),
        };
        let stdout = stdout.into_text(&self.redactor, is_cut_short);
        let mut stderr = stderr.into_text(&self.redactor, is_cut_short);
        if let Err(interruption) = ending {
            let _ = writeln!(stderr, "novo: {interruption}");
        }
        let mut output_path = None;
        if stdout.len() + stderr.len() > self.context.max_text_bytes / 2 {
            let path = format!(
                "/tmp/output-{}.txt",
                u32::from_le_bytes(self.context.ambient.random_bytes())
            );
            let saved =
                self.sandbox.write_file(&path, [&*stdout, &stderr].concat().as_bytes()).await;
            output_path = saved.is_ok().then_some(path);
        }
        Ok(ShellOutput { exit_code, stdout, stderr, timed_out, output_path })
    }

    async fn read(&self, read: &ReadFile) -> Result<FileText, SandboxError> {
        let query = ReadQuery {
            path: read.path.clone(),
            offset: read.offset() as u64,
            skip_lines: read.lines_to_skip(),
            max_bytes: self.context.max_text_bytes.clamp(Text::MIN_CAP, MAX_FILE_BYTES),
        };
        let mut slice = self.sandbox.read_file(&query).await?;
        let end = slice.offset.saturating_add(slice.bytes.len() as u64);
        let cut = Cut { start: slice.offset > 0, end: end < slice.size };
        self.redactor.hide(&mut slice.bytes, cut);
        match str::from_utf8(&slice.bytes) {
            Ok(_) => {}
            // The slice ends inside a character, which the next one will hold.
            Err(error) if cut.end && error.error_len().is_none() => {
                slice.bytes.truncate(error.valid_up_to());
            }
            Err(_) => return Err(refusal(&read.path, NOT_TEXT)),
        }
        Ok(FileText {
            content: String::from_utf8_lossy(&slice.bytes).into_owned(),
            offset: slice.offset.try_into().ok(),
            size: slice.size.try_into().ok(),
        })
    }

    async fn edit(&self, edit: &EditFile) -> Result<Edited, SandboxError> {
        let _edits = self.workspace.lock_edits().await;
        let before = self.whole_file(&edit.path, MAX_FILE_BYTES).await?;
        let before = String::from_utf8(before).map_err(|_| refusal(&edit.path, NOT_TEXT))?;
        let (after, replacements) =
            replace(&before, edit).map_err(|fault| refusal(&edit.path, fault))?;
        self.sandbox.write_file(&edit.path, after.as_bytes()).await?;
        Ok(Edited { replacements })
    }

    async fn whole_file(&self, path: &str, max_bytes: usize) -> Result<Vec<u8>, SandboxError> {
        let query = ReadQuery { path: path.to_owned(), max_bytes, ..ReadQuery::default() };
        let slice = self.sandbox.read_file(&query).await?;
        if slice.size > slice.bytes.len() as u64 {
            let fault = format!(
                "it has {} bytes, and the limit is {max_bytes}. Split it, or use the shell",
                slice.size
            );
            return Err(refusal(path, fault));
        }
        Ok(slice.bytes)
    }

    /// A sandbox's words can quote what is in it.
    fn explain(&self, error: SandboxError) -> ToolError {
        let mut error = ToolError::from(error);
        self.redactor.hide_in(&mut error.message, Cut::NONE);
        if error.code == ErrorCode::ToolFailed {
            error.message = visible(&error.message, MAX_REFUSAL_BYTES).into_owned();
        }
        error
    }
}

const NOT_TEXT: &str = "it is not UTF-8 text. Use the shell to inspect or convert it";

fn refusal(path: &str, fault: impl Display) -> SandboxError {
    SandboxError::Refused(format!("{path}: {fault}"))
}

fn list_query(input: &ListFiles, is_recursive: bool) -> ListQuery {
    ListQuery {
        path: input.path.clone().unwrap_or_else(|| ".".into()),
        is_recursive,
        glob: input.glob.clone(),
        skip: input.skip(),
        limit: input.rows(),
    }
}

fn rows<T>(mut found: Found<T>, hide: impl FnMut(&mut T)) -> Rows<T> {
    found.items.iter_mut().for_each(hide);
    Rows { data: found.items, has_more: Some(found.has_more) }
}
