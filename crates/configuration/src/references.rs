//! The fields in which the API has ids, and a file has names.

use novo_primitives::InvalidField;
use serde_json::{Map, Value};

/// Stands in a path for every item of a list.
const ITEMS: &str = "[]";

/// A field that holds one id or a list of them.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Reference {
    /// The way to the object that has the field.
    parents: Vec<String>,
    /// Such as `connectionId`.
    pub(crate) api_key: String,
    /// Such as `connection`.
    pub(crate) file_key: String,
    /// What its ids start with.
    pub(crate) prefix: String,
    /// The API keeps a set in the order of its ids, which differs between gateways.
    is_set: bool,
}

/// Turns one id into a name or one name into an id, or says what is wrong with it.
type Translate<'a> = &'a dyn Fn(&Value) -> Result<Value, String>;

impl Reference {
    /// Each one in a schema that has its subschemas inline.
    pub(crate) fn all_in(schema: &Value) -> Vec<Self> {
        let mut found = Vec::new();
        collect(schema, &[], false, &mut found);
        found
    }

    /// Renames the field `from` one key `to` the other, and translates what it holds.
    pub(crate) fn rewrite(
        &self,
        fields: &mut Value,
        [from, to]: [&str; 2],
        translate: Translate<'_>,
    ) -> Result<(), InvalidField> {
        for_each_object(fields, &self.parents, "", &|object, path| {
            if from != to && object.contains_key(to) {
                let message = format!("write `{from}`, with a name in place of each id");
                return Err(InvalidField::new(format!("{path}{to}"), message));
            }
            let Some(position) = object.keys().position(|key| key == from) else { return Ok(()) };
            let one = |value: &Value, place: &str| {
                translate(value)
                    .map_err(|need| InvalidField::new(format!("{path}{from}{place}"), need))
            };
            let translated = match object.shift_remove(from).unwrap_or_default() {
                Value::Null => Value::Null,
                Value::Array(items) => {
                    let each = items.iter().enumerate();
                    let each = each.map(|(index, item)| one(item, &format!("[{index}]")));
                    let mut items = each.collect::<Result<Vec<_>, _>>()?;
                    if self.is_set {
                        items.sort_by(|a, b| a.as_str().cmp(&b.as_str()));
                    }
                    Value::Array(items)
                }
                value => one(&value, "")?,
            };
            object.shift_insert(position, to.to_owned(), translated);
            Ok(())
        })
    }
}

type Visit<'a> = &'a dyn Fn(&mut Map<String, Value>, &str) -> Result<(), InvalidField>;

/// `path` is the way so far, and ends in a full stop unless it is empty.
fn for_each_object(
    value: &mut Value,
    parents: &[String],
    path: &str,
    visit: Visit<'_>,
) -> Result<(), InvalidField> {
    match (value, parents) {
        (Value::Object(object), []) => visit(object, path),
        (Value::Array(items), [step, rest @ ..]) if step == ITEMS => {
            items.iter_mut().enumerate().try_for_each(|(index, item)| {
                let path = format!("{}[{index}].", path.trim_end_matches('.'));
                for_each_object(item, rest, &path, visit)
            })
        }
        (Value::Object(object), [step, rest @ ..]) => object
            .get_mut(step)
            .map_or(Ok(()), |inner| for_each_object(inner, rest, &format!("{path}{step}."), visit)),
        _ => Ok(()),
    }
}

fn collect(schema: &Value, path: &[String], is_set: bool, found: &mut Vec<Reference>) {
    let further = |step: &str| [path, &[step.to_owned()]].concat();
    let prefix = schema["pattern"].as_str().and_then(novo_primitives::prefix_of_id_pattern);
    let field = path.iter().rposition(|step| step != ITEMS);
    if let Some((prefix, field)) = prefix.zip(field) {
        let api_key = path[field].clone();
        let file_key = match api_key.strip_suffix("Ids") {
            Some(stem) => format!("{stem}s"),
            None => api_key.strip_suffix("Id").unwrap_or(&api_key).to_owned(),
        };
        let (parents, prefix) = (path[..field].to_vec(), prefix.to_owned());
        let reference = Reference { parents, api_key, file_key, prefix, is_set };
        if !found.contains(&reference) {
            found.push(reference);
        }
    }
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        collect(property, &further(name), false, found);
    }
    if let Some(items) = schema.get("items") {
        collect(items, &further(ITEMS), schema["uniqueItems"] == true, found);
    }
    for keyword in ["anyOf", "oneOf", "allOf"] {
        for alternative in schema[keyword].as_array().into_iter().flatten() {
            collect(alternative, path, is_set, found);
        }
    }
}
