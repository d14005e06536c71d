//! Parsing and evaluating a rule's `when`. Nothing else here knows the `cel` crate's values.

use std::{
    collections::HashMap,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, LazyLock},
    thread,
    time::Duration,
};

use cel::{
    Context, Deadline, Env, ExecutionError, IdedExpr, RuntimeOptions, Value, extractors::This,
};
use regex::{Regex, RegexBuilder};
use serde_json::json;

use crate::{
    Call,
    language::{self, MATCHES, TOO_DEEP, Uses, Variable},
};

const MAX_CONDITION_BYTES: usize = 2000;
/// Parsing takes stack in proportion.
const MAX_DEPTH: u16 = 16;
/// Unoptimized, the parser takes up to 3 MiB at that depth. Pages that it leaves alone cost nothing.
const PARSER_STACK_BYTES: usize = 32 << 20;
const MAX_PATTERNS: usize = 8;
const MAX_COMPILED_PATTERN_BYTES: usize = 256 << 10;
/// For one condition, its nested loops included.
const MAX_ITERATIONS: u64 = 100_000;
/// For all the rules of one call. A step can search a long text, so steps alone bound too little.
const MAX_TIME: Duration = Duration::from_secs(1);

const NOT_CEL: &str = "this is not CEL";

static LANGUAGE: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut language = Env::stdlib();
    language.add_extension(cel::extensions::strings).expect("the standard library has room for it");
    language.set_options(RuntimeOptions::default().with_max_iterations(MAX_ITERATIONS));
    language.into()
});

pub(crate) struct Condition {
    expression: IdedExpr,
    pub(crate) uses: Uses,
    /// Compiled once. The `cel` crate's own `matches` would compile its pattern at each use.
    patterns: Arc<HashMap<String, Regex>>,
}

pub(crate) enum Unanswered {
    /// It needs a variable that the call does not have.
    Lacks(Variable),
    /// Its operands can never fit.
    Mistyped(String),
    Failed(String),
}

/// The time that one call's conditions have between them.
pub(crate) struct Allowance(Deadline);

impl Allowance {
    pub(crate) fn start() -> Self {
        Self(Deadline::after(MAX_TIME))
    }

    pub(crate) fn is_spent(&self) -> bool {
        cel::Interrupt::is_interrupted(&self.0)
    }
}

impl Condition {
    /// The error says what is wrong with `source`.
    pub(crate) fn compile(source: &str) -> Result<Self, String> {
        if source.len() > MAX_CONDITION_BYTES {
            return Err(format!("use at most {MAX_CONDITION_BYTES} bytes"));
        }
        let expression = parse(source)?;
        let uses = language::check(&expression)?;
        if uses.patterns.len() > MAX_PATTERNS {
            return Err(format!("use at most {MAX_PATTERNS} patterns"));
        }
        let patterns = uses.patterns.iter().map(|pattern| {
            let regex = RegexBuilder::new(pattern).size_limit(MAX_COMPILED_PATTERN_BYTES).build();
            regex.map(|regex| (pattern.clone(), regex)).map_err(|fault| fault.to_string())
        });
        let patterns = Arc::new(patterns.collect::<Result<HashMap<_, _>, _>>()?);
        let condition = Self { expression, uses, patterns };
        condition.check_types()?;
        Ok(condition)
    }

    /// The `cel` crate has no type checker, so the condition is tried on two made-up calls.
    fn check_types(&self) -> Result<(), String> {
        let (input, files) = (json!({}), [String::new()]);
        for owned in [false, true] {
            let call = Call {
                input: Some(&input),
                files: Some(&files),
                owned: Some(owned),
                ..Call::new("", "")
            };
            if let Err(Unanswered::Mistyped(fault)) = self.holds(&call, "", &Allowance::start()) {
                return Err(fault);
            }
        }
        Ok(())
    }

    pub(crate) fn reads(&self, variable: Variable) -> bool {
        self.uses.variables.contains(&variable)
    }

    /// GitHub's names have no case, so the condition is given the name as it spells it itself.
    fn respelled(&self, repository: &str) -> String {
        let mut name = repository.to_owned();
        for text in &self.uses.repositories {
            if name.get(..text.len()).is_some_and(|start| start.eq_ignore_ascii_case(text)) {
                name.replace_range(..text.len(), text);
            }
        }
        name
    }

    /// Whether it names only arguments that the call's tool does not have.
    fn reads_only_absent_arguments(&self, call: &Call<'_>) -> bool {
        !self.uses.reads_whole_input
            && call.arguments.is_some_and(|possible| {
                self.uses.arguments.iter().all(|name| !possible.contains(&name.as_str()))
            })
    }

    pub(crate) fn holds(
        &self,
        call: &Call<'_>,
        repository: &str,
        allowance: &Allowance,
    ) -> Result<bool, Unanswered> {
        let mut context = Context::with_env(LANGUAGE.clone());
        context.set_interrupt(&allowance.0);
        let (repository, mut lacks_input) = (self.respelled(repository), false);
        for &variable in &self.uses.variables {
            let value = match value_of(variable, call, &repository) {
                Some(value) => value,
                None if variable != Variable::Input => return Err(Unanswered::Lacks(variable)),
                None if self.reads_only_absent_arguments(call) => from_json(&json!({})),
                // Left undeclared, it is an error wherever it matters to the result.
                None => {
                    lacks_input = true;
                    continue;
                }
            };
            context.add_variable_from_value(<&str>::from(variable), value);
        }
        let patterns = self.patterns.clone();
        let matches = move |This(text): This<Arc<String>>, pattern: Arc<String>| {
            patterns.get(pattern.as_str()).is_some_and(|pattern| pattern.is_match(&text))
        };
        context.add_function(MATCHES, matches).expect("`cel` is built without its own");
        if allowance.is_spent() {
            return Err(unanswered(&ExecutionError::Interrupted));
        }
        match catch_unwind(AssertUnwindSafe(|| context.resolve(&self.expression))) {
            Ok(Ok(Value::Bool(holds))) => Ok(holds),
            Ok(Ok(_)) => Err(Unanswered::Mistyped("it must come out as true or false".into())),
            Ok(Err(_)) if lacks_input => Err(Unanswered::Lacks(Variable::Input)),
            Ok(Err(error)) => Err(unanswered(&error)),
            Err(_) => Err(Unanswered::Failed("the evaluator failed".into())),
        }
    }
}

/// Parses on a thread of its own, so that the caller's stack need not have room for the parser.
fn parse(source: &str) -> Result<IdedExpr, String> {
    let parse = || {
        let parser = LANGUAGE.parser().enable_optional_syntax(false).max_recursion_depth(MAX_DEPTH);
        parser.parse(source).map_err(|faults| match faults.errors.first() {
            // The library reports its limit on depth as a value's debug text.
            Some(_) if faults.errors.iter().any(|error| error.msg.contains("Recursion limit")) => {
                TOO_DEEP.to_owned()
            }
            Some(error) => {
                let hint = syntax_hint(source).map(|hint| format!(". {hint}")).unwrap_or_default();
                format!("at line {}, column {}: {}{hint}", error.pos.0, error.pos.1, error.msg)
            }
            None => NOT_CEL.to_owned(),
        })
    };
    thread::scope(|scope| {
        let parsing =
            thread::Builder::new().stack_size(PARSER_STACK_BYTES).spawn_scoped(scope, parse);
        let parsing = parsing.map_err(|fault| format!("the parser could not start: {fault}"))?;
        parsing.join().unwrap_or_else(|_| Err(NOT_CEL.to_owned()))
    })
}

fn syntax_hint(source: &str) -> Option<&'static str> {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"'[^']*'|"[^"]*"|[A-Za-z_]+|[=!<>]+"#).expect("the pattern is sound")
    });
    WORDS.find_iter(source).find_map(|word| language::hint(word.as_str()))
}

/// Most of the library's messages quote values, which can be long and are the agent's own text.
fn unanswered(error: &ExecutionError) -> Unanswered {
    match error {
        ExecutionError::NoSuchOverload(_) | ExecutionError::UnexpectedType { .. } => {
            Unanswered::Mistyped(error.to_string())
        }
        ExecutionError::UnsupportedBinaryOperator(..) | ExecutionError::ValuesNotComparable(..) => {
            Unanswered::Mistyped("an operator is given values that it does not take".into())
        }
        ExecutionError::NoSuchKey(_) => {
            Unanswered::Failed("it reads a field that is missing, without `has(…)`".into())
        }
        ExecutionError::Interrupted | ExecutionError::IterationBudgetExceeded { .. } => {
            Unanswered::Failed("it takes too many steps".into())
        }
        _ => Unanswered::Failed("a value is not one that its operation takes".into()),
    }
}

fn value_of(variable: Variable, call: &Call<'_>, repository: &str) -> Option<Value> {
    Some(match variable {
        Variable::Tool => call.tool.into(),
        Variable::Effect => call.effect.into(),
        Variable::Input => from_json(call.input?),
        Variable::Repository => repository.into(),
        Variable::Files => call.files?.to_vec().into(),
        Variable::Owned => Value::Bool(call.owned?),
        Variable::Person => call.person.into(),
        Variable::SignedIn => Value::Bool(call.is_signed_in),
    })
}

/// Whole numbers become `int`, the type that a condition's own digits have.
fn from_json(value: &serde_json::Value) -> Value {
    use serde_json::Value as Json;
    match value {
        Json::Null => Value::Null,
        Json::Bool(value) => Value::Bool(*value),
        Json::Number(number) => match number.as_i64() {
            Some(whole) => Value::Int(whole),
            None => number.as_f64().map_or(Value::Null, Value::Float),
        },
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => Value::List(Arc::new(items.iter().map(from_json).collect())),
        Json::Object(fields) => {
            let fields = fields.iter().map(|(name, field)| (name.clone(), from_json(field)));
            fields.collect::<HashMap<_, _>>().into()
        }
    }
}
