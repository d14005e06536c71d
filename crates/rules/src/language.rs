//! The part of CEL that a condition may use. None of it makes a value grow, so an evaluation needs
//! little more memory than the call itself.

use std::collections::BTreeSet;

use cel::{
    IdedExpr,
    common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, LiteralValue, MapExpr, operators},
};
use strum::VariantNames;

/// Unoptimized, the evaluator takes 35 KiB of its caller's stack for each level. The parser's own
/// limit misses the levels that macros and chains of `&&` add.
const MAX_LEVELS: usize = 20;
pub(crate) const MATCHES: &str = "matches";
pub(crate) const TOO_DEEP: &str = "it is nested too deeply. Split it into several rules";
const FUNCTIONS: [&str; 11] = [
    "contains",
    "double",
    "endsWith",
    "int",
    "lowerAscii",
    MATCHES,
    "size",
    "startsWith",
    "string",
    "trim",
    "upperAscii",
];

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Variable {
    Tool,
    Effect,
    Input,
    Repository,
    Files,
    Owned,
    Person,
    #[strum(serialize = "signedIn")]
    SignedIn,
}

/// What an expression refers to.
#[derive(Default)]
pub(crate) struct Uses {
    pub(crate) variables: BTreeSet<Variable>,
    pub(crate) patterns: BTreeSet<String>,
    /// The arguments that it names, as in `input.body`.
    pub(crate) arguments: BTreeSet<String>,
    /// Whether it reads `input` in any other way.
    pub(crate) reads_whole_input: bool,
    /// Each text in quotes that it tests something for being equal to.
    pub(crate) comparisons: Vec<(Operand, String)>,
    /// Each text that it tests `repository` for being equal to, or for starting with.
    pub(crate) repositories: Vec<String>,
    /// Of the part that is being visited.
    level: usize,
}

#[derive(Clone)]
pub(crate) enum Operand {
    Variable(Variable),
    Argument(String),
}

impl Operand {
    fn of(expression: &IdedExpr, loops: &[&ComprehensionExpr]) -> Option<Self> {
        match &expression.expr {
            Expr::Ident(name) if !is_local(name, loops) => name.parse().ok().map(Self::Variable),
            Expr::Select(select) => {
                let operand = Self::of(&select.operand, loops);
                matches!(operand, Some(Self::Variable(Variable::Input)))
                    .then(|| Self::Argument(select.field.clone()))
            }
            _ => None,
        }
    }
}

/// What CEL has in place of a word from another language.
pub(crate) fn hint(word: &str) -> Option<&'static str> {
    Some(match word {
        "=" | "===" => "Compare with `==`",
        "and" | "AND" => "Write `&&` for `and`",
        "or" | "OR" => "Write `||` for `or`",
        "not" | "NOT" => "Write `!` for `not`",
        "any" | "some" => "Write `exists`, as in `files.exists(path, path == 'a')`",
        "every" => "Write `all`",
        "toLowerCase" | "lower" => "Write `lowerAscii`",
        _ => return None,
    })
}

/// The error says which part is not allowed.
pub(crate) fn check(expression: &IdedExpr) -> Result<Uses, String> {
    let mut uses = Uses::default();
    uses.visit(expression, &[])?;
    Ok(uses)
}

impl Uses {
    fn visit<'e>(
        &mut self,
        expression: &'e IdedExpr,
        loops: &[&'e ComprehensionExpr],
    ) -> Result<(), String> {
        if self.level == MAX_LEVELS {
            return Err(TOO_DEEP.into());
        }
        self.level += 1;
        self.visit_parts(expression, loops)?;
        self.level -= 1;
        Ok(())
    }

    fn visit_parts<'e>(
        &mut self,
        expression: &'e IdedExpr,
        loops: &[&'e ComprehensionExpr],
    ) -> Result<(), String> {
        match &expression.expr {
            Expr::Literal(_) => Ok(()),
            Expr::Ident(name) => self.visit_name(name, loops),
            Expr::Select(select) => {
                let Some(Operand::Argument(name)) = Operand::of(expression, loops) else {
                    return self.visit(&select.operand, loops);
                };
                self.variables.insert(Variable::Input);
                self.arguments.insert(name);
                Ok(())
            }
            Expr::Call(call) => self.visit_call(call, loops),
            Expr::Comprehension(each) => {
                self.visit(&each.iter_range, loops)?;
                let inner = [loops, &[&**each]].concat();
                let parts = [&each.accu_init, &each.loop_cond, &each.loop_step, &each.result];
                parts.into_iter().try_for_each(|part| self.visit(part, &inner))
            }
            // This is how `filter` keeps an item.
            Expr::List(list)
                if matches!((&list.elements[..], loops.last()),
                    ([only], Some(each)) if is_name(only, &each.iter_var)) =>
            {
                Ok(())
            }
            Expr::List(list) if is_constant(expression) => {
                list.elements.iter().try_for_each(|item| self.visit(item, loops))
            }
            Expr::Map(map) if is_constant(expression) => {
                entries(map).try_for_each(|part| self.visit(part, loops))
            }
            Expr::List(_) | Expr::Map(_) | Expr::Struct(_) | Expr::Unspecified => {
                Err("a list or a map may hold only constants. Use `exists`, `all` or `filter`"
                    .into())
            }
        }
    }

    fn visit_name(&mut self, name: &str, loops: &[&ComprehensionExpr]) -> Result<(), String> {
        if !is_local(name, loops) {
            let unknown = |_| format!("`{name}` is unknown. Use {}", Variable::VARIANTS.join(", "));
            let variable: Variable = name.parse().map_err(unknown)?;
            self.reads_whole_input |= variable == Variable::Input;
            self.variables.insert(variable);
        }
        Ok(())
    }

    fn note_comparisons(&mut self, call: &CallExpr, loops: &[&ComprehensionExpr]) {
        let name = call.func_name.as_str();
        let is_equality = [operators::EQUALS, operators::NOT_EQUALS, operators::IN].contains(&name);
        let sides: Vec<&IdedExpr> = call.target.as_deref().into_iter().chain(&call.args).collect();
        let [left, right] = sides[..] else { return };
        for (one, other) in [(left, right), (right, left)] {
            let Some(operand) = Operand::of(one, loops) else { continue };
            // `'bug' in input.labels` is about an item, and not about the argument.
            if name == operators::IN && !matches!(other.expr, Expr::List(_)) {
                continue;
            }
            let is_repository = matches!(operand, Operand::Variable(Variable::Repository));
            if is_repository && (is_equality || name == "startsWith") {
                self.repositories.extend(texts(other));
            }
            if is_equality {
                let texts = texts(other).into_iter();
                self.comparisons.extend(texts.map(|text| (operand.clone(), text)));
            }
        }
    }

    fn visit_call<'e>(
        &mut self,
        call: &'e CallExpr,
        loops: &[&'e ComprehensionExpr],
    ) -> Result<(), String> {
        let name = call.func_name.as_str();
        if name == MATCHES {
            let Some(Expr::Literal(LiteralValue::String(pattern))) =
                call.args.last().map(|pattern| &pattern.expr)
            else {
                return Err("give `matches` its pattern in quotes".into());
            };
            self.patterns.insert(pattern.inner().to_owned());
        } else if name == operators::ADD {
            let accumulates = |side| loops.last().is_some_and(|each| is_name(side, &each.accu_var));
            if !call.args.iter().any(|side| is_number(side) || accumulates(side)) {
                return Err("`+` adds only numbers here. Write `int(…)` around one side".into());
            }
        } else if !is_operator(name) && !FUNCTIONS.contains(&name) {
            let advice =
                hint(name).map_or_else(|| format!("Use {}", FUNCTIONS.join(", ")), Into::into);
            return Err(format!("there is no function `{name}`. {advice}"));
        }
        self.note_comparisons(call, loops);
        let mut operands = call.target.as_deref().into_iter().chain(&call.args);
        operands.try_for_each(|operand| self.visit(operand, loops))
    }
}

/// The parser gives each operator a name that no function can have, such as `_==_` or `@in`.
fn is_operator(name: &str) -> bool {
    !name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '.'))
}

fn is_local(name: &str, loops: &[&ComprehensionExpr]) -> bool {
    loops.iter().any(|each| each.iter_var == name || each.accu_var == name)
}

/// The text in quotes that it is, or those that it lists.
fn texts(expression: &IdedExpr) -> Vec<String> {
    match &expression.expr {
        Expr::Literal(LiteralValue::String(text)) => vec![text.inner().to_owned()],
        Expr::List(list) => list.elements.iter().flat_map(texts).collect(),
        _ => Vec::new(),
    }
}

fn is_name(expression: &IdedExpr, wanted: &str) -> bool {
    matches!(&expression.expr, Expr::Ident(name) if name == wanted)
}

fn is_number(expression: &IdedExpr) -> bool {
    match &expression.expr {
        Expr::Literal(value) => {
            matches!(value, LiteralValue::Int(_) | LiteralValue::UInt(_) | LiteralValue::Double(_))
        }
        Expr::Call(call) => matches!(call.func_name.as_str(), "size" | "int" | "double"),
        _ => false,
    }
}

fn is_constant(expression: &IdedExpr) -> bool {
    match &expression.expr {
        Expr::Literal(_) => true,
        Expr::List(list) => list.elements.iter().all(is_constant),
        Expr::Map(map) => entries(map).all(is_constant),
        _ => false,
    }
}

/// Its keys and values. Only a struct has entries of the other kind.
fn entries(map: &MapExpr) -> impl Iterator<Item = &IdedExpr> {
    let pairs = map.entries.iter().filter_map(|entry| match &entry.expr {
        EntryExpr::MapEntry(entry) => Some([&entry.key, &entry.value]),
        EntryExpr::StructField(_) => None,
    });
    pairs.flatten()
}
