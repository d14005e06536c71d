//! Checks a query against our schema. It judges by field and never by alias, and needs no agent.

use std::collections::HashSet;

use novo_tools::{ToolError, likely_meant};
use serde_json::{Map, Value};

use super::{
    Field, Selected, arguments,
    document::too_much,
    introspection,
    schema::{FieldDefinition, Type},
    selection::TYPENAME,
};
use crate::{MAX_PAGE_SIZE, invalid};

/// How many objects a query's page sizes may multiply to. It is GitHub's own limit.
const MAX_NODES: u64 = 500_000;
/// Root fields that go to GitHub. Each can cost a search or a lookup.
const MAX_ROOTS: usize = 10;
/// What a query counts as if none of its fields names a tool.
const PLAINEST_TOOL: &str = "github_get_repository";

/// A query that asks only for what our schema lists.
#[derive(Debug)]
pub struct Query {
    pub(super) roots: Vec<Checked>,
}

#[derive(Debug)]
pub(super) struct Checked {
    /// The caller's key for it. It never goes to GitHub.
    pub(super) key: String,
    /// The type that it was selected on, which a fragment may have narrowed.
    pub(super) on: &'static Type,
    pub(super) source: Source,
}

#[derive(Debug)]
pub(super) enum Source {
    Local(Value),
    TypeName,
    Github(Fetched),
}

#[derive(Debug)]
pub(super) struct Fetched {
    /// Its key in GitHub's reply. No other field of the selection has it, even on another type.
    pub(super) alias: String,
    pub(super) definition: &'static FieldDefinition,
    pub(super) arguments: Map<String, Value>,
    pub(super) selection: Vec<Checked>,
}

impl Query {
    /// `viewer` is the login that `viewer { login }` shows.
    pub fn check(selection: &[Selected], viewer: &str) -> Result<Self, ToolError> {
        let mut checker = Checker { viewer, nodes: 0, ids: Vec::new() };
        let query = Self { roots: checker.selection(Type::query(), &[selection], 1)? };
        if fetched(&query.roots).count() > MAX_ROOTS {
            return Err(too_much(format_args!("have {MAX_ROOTS} root fields")));
        }
        // Any other id could belong to another repository.
        let node_ids = query.node_ids();
        if !checker.ids.iter().all(|id| node_ids.contains(id)) {
            return Err(invalid("an id may be an argument only if a root `node` has the same id"));
        }
        Ok(query)
    }

    /// The whole reply, if the query needs nothing from GitHub.
    pub fn local_reply(&self) -> Option<Value> {
        let data: Option<Map<_, _>> = self
            .roots
            .iter()
            .map(|root| Some((root.key.clone(), root.local_value("Query")?)))
            .collect();
        Some(serde_json::json!({"data": data?}))
    }

    /// The tool that the query counts as: that of its first field that has one.
    pub fn tool(&self) -> &'static str {
        first_tool(&self.roots).unwrap_or(PLAINEST_TOOL)
    }

    /// Whether it can touch several repositories, as when `gh` asks for all of a clone's remotes.
    pub fn has_several_roots(&self) -> bool {
        fetched(&self.roots).count() > 1
    }

    /// The ids that must be located before the query can be [confined](super::Confined).
    pub fn node_ids(&self) -> Vec<String> {
        let nodes = fetched(&self.roots).filter(|(_, root)| root.definition.name == "node");
        nodes.map(|(_, root)| root.text("id").to_owned()).collect()
    }
}

impl Checked {
    pub(super) fn local_value(&self, type_name: &str) -> Option<Value> {
        match &self.source {
            Source::Local(value) => Some(value.clone()),
            Source::TypeName => Some(type_name.into()),
            Source::Github(_) => None,
        }
    }
}

impl Fetched {
    /// A required argument of the type `String` or `ID`.
    pub(super) fn text(&self, argument: &str) -> &str {
        self.arguments.get(argument).and_then(Value::as_str).unwrap_or_default()
    }
}

/// The fields of a selection that come from GitHub.
pub(super) fn fetched(selection: &[Checked]) -> impl Iterator<Item = (&Checked, &Fetched)> {
    selection.iter().filter_map(|field| match &field.source {
        Source::Github(fetched) => Some((field, fetched)),
        Source::Local(_) | Source::TypeName => None,
    })
}

fn first_tool(selection: &[Checked]) -> Option<&'static str> {
    fetched(selection).find_map(|(_, field)| {
        let by_type = || field.selection.iter().find_map(|below| below.on.read_by.as_deref());
        field.definition.tool.as_deref().or_else(|| first_tool(&field.selection)).or_else(by_type)
    })
}

struct Checker<'a> {
    viewer: &'a str,
    nodes: u64,
    /// Every argument of the type `ID`.
    ids: Vec<String>,
}

/// The fields that share one key on one type. GraphQL merges their selections.
struct Group<'a> {
    on: &'static Type,
    field: &'a Field,
    selections: Vec<&'a [Selected]>,
}

impl Checker<'_> {
    /// `count` is how many objects the selection can apply to.
    fn selection(
        &mut self,
        parent: &'static Type,
        selections: &[&[Selected]],
        count: u64,
    ) -> Result<Vec<Checked>, ToolError> {
        let mut groups = Vec::new();
        for selection in selections {
            collect(&mut groups, parent, selection)?;
        }
        let mut names = HashSet::new();
        let check = |(index, group): (usize, Group<'_>)| {
            let mut source = self.source(&group, count)?;
            if let Source::Github(field) = &mut source
                && !names.insert(field.alias.clone())
            {
                field.alias = format!("{}_{index}", field.alias);
            }
            Ok(Checked { key: group.field.key.clone(), on: group.on, source })
        };
        groups.into_iter().enumerate().map(check).collect()
    }

    fn source(&mut self, group: &Group<'_>, count: u64) -> Result<Source, ToolError> {
        let Group { on, field, selections } = group;
        let local = |value: Value| {
            Field { selection: selections.concat(), ..(*field).clone() }
                .pick(&value)
                .map(Source::Local)
        };
        if field.name == TYPENAME {
            return Ok(Source::TypeName);
        }
        if *on == Type::query()
            && let Some(value) = introspection::root_value(field, self.viewer)
        {
            return local(value);
        }
        let definition = on.field(&field.name).ok_or_else(|| not_offered(on, &field.name))?;
        arguments::print(definition, &field.arguments)?;
        if definition.is_empty {
            return local(introspection::empty_value(definition));
        }
        let ids = definition.arguments.iter().filter(|input| input.type_name == "ID");
        self.ids
            .extend(ids.filter_map(|id| field.arguments.get(&id.name)?.as_str()).map(String::from));

        let page_size = page_size(field)?;
        let count = count.saturating_mul(page_size.unwrap_or(1));
        self.nodes += page_size.map_or(0, |_| count);
        if self.nodes > MAX_NODES {
            return Err(too_much(format_args!("ask for {MAX_NODES} objects over all its pages")));
        }
        let selection = match (definition.target(), field.selection.is_empty()) {
            (Some(target), false) => self.selection(target, selections, count)?,
            (None, true) => Vec::new(),
            (Some(_), true) => {
                return Err(invalid(format_args!("select fields of `{}`", field.name)));
            }
            (None, false) => return Err(invalid(format_args!("`{}` has no fields", field.name))),
        };
        let lists =
            |(_, below): (_, &Fetched)| ["nodes", "edges"].contains(&&*below.definition.name);
        if definition.is_connection() && page_size.is_none() && fetched(&selection).any(lists) {
            return Err(invalid(format_args!("give `{}` a `first` or a `last`", field.name)));
        }
        let (alias, arguments) = (field.name.clone(), field.arguments.clone());
        Ok(Source::Github(Fetched { alias, definition, arguments, selection }))
    }
}

/// Flattens fragments, noting the type that each field is selected on.
fn collect<'a>(
    groups: &mut Vec<Group<'a>>,
    on: &'static Type,
    selection: &'a [Selected],
) -> Result<(), ToolError> {
    for selected in selection {
        match selected {
            Selected::Field(field) => {
                match groups.iter_mut().find(|group| group.on == on && group.field.key == field.key)
                {
                    None => {
                        groups.push(Group { on, field, selections: vec![&field.selection[..]] });
                    }
                    Some(group)
                        if group.field.name == field.name
                            && group.field.arguments == field.arguments =>
                    {
                        group.selections.push(&field.selection);
                    }
                    Some(_) => {
                        let key = &field.key;
                        return Err(invalid(format_args!(
                            "`{key}` names two different fields. Use an alias"
                        )));
                    }
                }
            }
            Selected::Fragment { on: Some(condition), selection }
                if *condition != on.github_name =>
            {
                let objects: Vec<_> =
                    on.objects().filter(|object| object.satisfies(condition)).collect();
                if objects.is_empty() {
                    let name = &on.github_name;
                    return Err(invalid(format_args!(
                        "the gateway offers no `{condition}` as a `{name}`"
                    )));
                }
                for object in objects {
                    collect(groups, object, selection)?;
                }
            }
            Selected::Fragment { selection, .. } => collect(groups, on, selection)?,
        }
    }
    Ok(())
}

fn page_size(field: &Field) -> Result<Option<u64>, ToolError> {
    let given = ["first", "last"].into_iter().filter_map(|name| field.arguments.get(name));
    given.filter(|size| !size.is_null()).try_fold(None, |largest, size| match size.as_u64() {
        Some(size @ 0..=MAX_PAGE_SIZE) => Ok(largest.max(Some(size))),
        _ => Err(invalid(format_args!("a page of `{}` holds {MAX_PAGE_SIZE} at most", field.name))),
    })
}

fn not_offered(on: &Type, name: &str) -> ToolError {
    let offered: Vec<_> = on.fields.iter().map(|field| field.name.as_str()).collect();
    let hint = match likely_meant(name, &offered) {
        _ if name == "compare" => "To update a pull request's branch, merge its base in your \
                                   clone, and `git push`"
            .into(),
        _ if name == "repositoryOwner" => "An agent has only its granted repositories. Name one, \
                                           as in `gh repo view OWNER/NAME`"
            .into(),
        Some(meant) => format!("Did you mean `{meant}`?"),
        None if offered.is_empty() => "Select it in a fragment on an object type".into(),
        None => format!("It offers {}", offered.join(", ")),
    };
    invalid(format_args!(
        "the gateway does not offer `{name}` on this `{}`. {hint}",
        on.github_name
    ))
}
