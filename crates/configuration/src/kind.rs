//! One kind of resource, as a file holds it.

use novo_primitives::InvalidField;
use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::Value;

use crate::references::Reference;

/// No default is a longer text than this.
const MAX_DEFAULT_BYTES: usize = 32;

/// Reads fields as the API does, and gives them back with every default filled in.
type Normalize = fn(Value) -> Result<Value, InvalidField>;

#[derive(Debug)]
pub struct Kind {
    /// Its key in the file, such as `toolServers`.
    pub section: &'static str,
    /// Such as `tool server`.
    pub noun: &'static str,
    pub id_prefix: &'static str,
    /// The first of these fields that a resource has is its name.
    pub(crate) named_by: &'static [&'static str],
    pub(crate) ignores_case: bool,
    /// Each field that is a secret, and how the name of its default variable ends.
    pub(crate) secrets: &'static [(&'static str, &'static str)],
    pub(crate) references: Vec<Reference>,
    normalize: Normalize,
}

impl Kind {
    /// `T` is what the API reads when it creates one.
    pub fn new<T: JsonSchema>(
        section: &'static str,
        noun: &'static str,
        id_prefix: &'static str,
        normalize: Normalize,
    ) -> Self {
        let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
        let schema = T::json_schema(&mut settings.into_generator());
        Self {
            section,
            noun,
            id_prefix,
            named_by: &["name"],
            ignores_case: false,
            secrets: &[],
            references: Reference::all_in(schema.as_value()),
            normalize,
        }
    }

    pub fn with_secrets(self, secrets: &'static [(&'static str, &'static str)]) -> Self {
        Self { secrets, ..self }
    }

    /// For a resource that goes by another field than `name`.
    pub fn identified_by(self, named_by: &'static [&'static str]) -> Self {
        Self { named_by, ..self }
    }

    pub fn ignoring_case(self) -> Self {
        Self { ignores_case: true, ..self }
    }

    pub fn secret_fields(&self) -> impl Iterator<Item = &'static str> {
        self.secrets.iter().map(|&(field, _)| field)
    }

    pub fn name_in<'a>(&self, fields: &'a Value) -> Option<&'a str> {
        self.named_by.iter().find_map(|field| fields[field].as_str())
    }

    pub fn normalize(&self, fields: Value) -> Result<Value, InvalidField> {
        (self.normalize)(fields)
    }

    /// Leaves out each field without which `fields` would mean the same. Trying that finds even the
    /// defaults that depend on another field.
    pub fn shorten(&self, mut fields: Value) -> Value {
        if let Ok(meaning) = self.normalize(fields.clone()) {
            self.shorten_at(&mut fields, "", &meaning);
        }
        fields
    }

    fn shorten_at(&self, whole: &mut Value, pointer: &str, meaning: &Value) {
        let steps: Vec<_> = match whole.pointer(pointer) {
            Some(Value::Object(fields)) => fields.keys().cloned().collect(),
            Some(Value::Array(items)) if items.iter().any(Value::is_object) => {
                (0..items.len()).map(|index| index.to_string()).collect()
            }
            _ => return,
        };
        for step in steps {
            if !self.drop_default(whole, pointer, &step, meaning) {
                let inner = format!("{pointer}/{}", step.replace('~', "~0").replace('/', "~1"));
                self.shorten_at(whole, &inner, meaning);
            }
        }
    }

    fn drop_default(&self, whole: &mut Value, pointer: &str, key: &str, meaning: &Value) -> bool {
        let remove_from = |whole: &mut Value| {
            whole.pointer_mut(pointer)?.as_object_mut()?.shift_remove(key).map(drop)
        };
        match whole.pointer(pointer).and_then(|parent| parent.get(key)) {
            None => false,
            Some(Value::Null) => remove_from(whole).is_some(),
            Some(Value::String(text)) if text.len() > MAX_DEFAULT_BYTES => false,
            Some(_) => {
                let mut trial = whole.clone();
                remove_from(&mut trial);
                self.normalize(trial).is_ok_and(|tried| tried == *meaning)
                    && remove_from(whole).is_some()
            }
        }
    }

    /// A fault that the API found, with its fields called as the file calls them.
    pub(crate) fn in_file_terms(&self, mut fault: InvalidField) -> InvalidField {
        for Reference { api_key, file_key, .. } in &self.references {
            if fault.field.split(['.', '[']).any(|step| step == api_key) {
                fault.field = fault.field.replace(api_key, file_key);
            }
            fault.message = fault.message.replace(&format!("{api_key}`"), &format!("{file_key}`"));
        }
        fault
    }
}
