//! What a model is told of each tool, and how its arguments are read.

use std::sync::Arc;

use novo_tools::{Effect, InputSchema, ToolError, ToolSpec};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::Input;

#[derive(Clone, Copy)]
pub(super) enum Switch {
    Filesystem,
    Shell,
}

type Reader = dyn Fn(Map<String, Value>) -> Result<Input, ToolError> + Send + Sync;

pub(super) struct Declaration {
    pub(super) spec: Arc<ToolSpec>,
    pub(super) switch: Switch,
    reader: Box<Reader>,
}

pub(super) fn declarations() -> [Declaration; 6] {
    use Effect::{Read, Write};
    let shell = "Run bash in the workspace, on another machine than the user's. Each call starts in \
        its folder. Files last; `cd` and variables do not.";
    let read = "Read a text file in the workspace, on another machine.";
    let write = "Create or overwrite a file in the workspace, on another machine.";
    let edit = "Replace exact text in a workspace file, on another machine. oldText must occur once, \
        unless replaceAll is set.";
    let list = "List a workspace folder on another machine, or find files by glob. Skips what git ignores.";
    let search = "Find lines in the workspace's files, on another machine. Skips what git ignores.";
    [
        Declaration { switch: Switch::Shell, ..declare("shell", Write, shell, Input::Shell) },
        declare("read_file", Read, read, Input::ReadFile),
        declare("write_file", Write, write, Input::WriteFile),
        declare("edit_file", Write, edit, Input::EditFile),
        declare("list_files", Read, list, Input::ListFiles),
        declare("search_files", Read, search, Input::SearchFiles),
    ]
}

fn declare<T: DeserializeOwned + JsonSchema + 'static>(
    name: &str,
    effect: Effect,
    description: &str,
    wrap: fn(T) -> Input,
) -> Declaration {
    let schema = InputSchema::of::<T>();
    let spec = match effect {
        Effect::Read => ToolSpec::read(name, description, &schema),
        Effect::Write => ToolSpec::write(name, description, &schema),
    };
    Declaration {
        spec: spec.into(),
        switch: Switch::Filesystem,
        reader: Box::new(move |input| schema.read(input).map(wrap)),
    }
}

impl Declaration {
    pub(super) fn read(&self, input: Map<String, Value>) -> Result<Input, ToolError> {
        let input = (self.reader)(input)?;
        input.check()?;
        Ok(input)
    }
}
