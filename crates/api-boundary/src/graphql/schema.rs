//! Loads `schema.graphql`, whose first lines explain its directives.

use std::{collections::BTreeMap, sync::LazyLock};

use apollo_parser::{Parser, cst};

static TYPES: LazyLock<BTreeMap<String, Type>> = LazyLock::new(load);

const CONNECTION: &str = "Connection";
const PAGING: [(&str, &str); 4] =
    [("first", "Int"), ("last", "Int"), ("after", "String"), ("before", "String")];

#[derive(Debug, Default)]
pub(super) struct Type {
    pub(super) name: String,
    /// Differs from `name` for a thin view.
    pub(super) github_name: String,
    pub(super) kind: Kind,
    pub(super) fields: Vec<FieldDefinition>,
    pub(super) is_proven: bool,
    pub(super) read_by: Option<String>,
    interfaces: Vec<String>,
}

#[derive(Debug, Default)]
pub(super) enum Kind {
    #[default]
    Object,
    /// An interface or a union, with the names of its objects.
    Abstract(Vec<String>),
    Enum(Vec<String>),
    Input(Vec<Input>),
}

#[derive(Debug)]
pub(super) struct FieldDefinition {
    pub(super) name: String,
    pub(super) type_name: String,
    pub(super) arguments: Vec<Input>,
    pub(super) tool: Option<String>,
    pub(super) is_by_type: bool,
    pub(super) is_quiet: bool,
    pub(super) is_empty: bool,
}

/// An argument, or a field of an input object.
#[derive(Debug)]
pub(super) struct Input {
    pub(super) name: String,
    pub(super) type_name: String,
    pub(super) is_list: bool,
    pub(super) is_required: bool,
}

impl Type {
    pub(super) fn named(name: &str) -> Option<&'static Self> {
        TYPES.get(name)
    }

    pub(super) fn query() -> &'static Self {
        &TYPES["Query"]
    }

    pub(super) fn field(&self, name: &str) -> Option<&FieldDefinition> {
        self.fields.iter().find(|field| field.name == name)
    }

    pub(super) fn is_abstract(&self) -> bool {
        matches!(self.kind, Kind::Abstract(_))
    }

    /// The object types that a value of this type can have.
    pub(super) fn objects(&'static self) -> impl Iterator<Item = &'static Self> {
        let names = match &self.kind {
            Kind::Abstract(names) => names.as_slice(),
            _ => &[],
        };
        names.iter().map(|name| &TYPES[name]).chain((!self.is_abstract()).then_some(self))
    }

    /// Whether a fragment on `condition` applies to this object type.
    pub(super) fn satisfies(&self, condition: &str) -> bool {
        let is_within = |wider: &'static Self| {
            wider.objects().any(|object| object.github_name == self.github_name)
        };
        self.github_name == condition || Self::named(condition).is_some_and(is_within)
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl FieldDefinition {
    /// The type whose fields are selected below this one. A scalar has none.
    pub(super) fn target(&self) -> Option<&'static Type> {
        Type::named(&self.type_name)
            .filter(|target| matches!(target.kind, Kind::Object | Kind::Abstract(_)))
    }

    pub(super) fn is_connection(&self) -> bool {
        self.type_name.ends_with(CONNECTION)
    }
}

fn load() -> BTreeMap<String, Type> {
    let mut types = BTreeMap::new();
    add(&mut types, include_str!("schema.graphql"));
    let implied: Vec<String> =
        types.values().filter_map(|of| implied_connection(&types, of)).collect();
    add(&mut types, &implied.concat());

    let implementations: Vec<(String, String)> = types
        .values()
        .flat_map(|object| object.interfaces.iter().map(|of| (of.clone(), object.name.clone())))
        .collect();
    for (interface, object) in implementations {
        if let Some(Type { kind: Kind::Abstract(objects), .. }) = types.get_mut(&interface) {
            objects.push(object);
        }
    }
    types
}

/// The definition of a connection to `item`, if a field needs one and the schema has none.
fn implied_connection(types: &BTreeMap<String, Type>, item: &Type) -> Option<String> {
    let Type { name, github_name, .. } = item;
    let connection = format!("{name}{CONNECTION}");
    let mut fields = types.values().flat_map(|each| &each.fields);
    (!types.contains_key(&connection) && fields.any(|field| field.type_name == connection)).then(
        || {
            format!(
                r#"type {connection} @of(type: "{github_name}{CONNECTION}") {{
                totalCount: Int, pageInfo: PageInfo, nodes: {name}, edges: {name}Edge
            }}
            type {name}Edge @of(type: "{github_name}Edge") {{ cursor: String, node: {name} }}
            "#
            )
        },
    )
}

fn add(types: &mut BTreeMap<String, Type>, source: &str) {
    let tree = Parser::new(source).parse();
    assert_eq!(tree.errors().next(), None, "the schema is GraphQL");
    for definition in tree.document().definitions() {
        let name = text(definition.name());
        let defined = types.entry(name.clone()).or_insert_with(|| Type {
            github_name: name.clone(),
            name,
            ..Type::default()
        });
        match definition {
            cst::Definition::ObjectTypeDefinition(object) => {
                let directives = Directives(object.directives());
                if let Some(github_name) = directives.argument("of") {
                    defined.github_name = github_name;
                }
                defined.is_proven = directives.has("proven");
                defined.read_by = directives.argument("readBy");
                let interfaces = object.implements_interfaces();
                defined.interfaces =
                    names(interfaces.iter().flat_map(cst::ImplementsInterfaces::named_types));
                defined.fields.extend(fields(object.fields_definition(), None));
            }
            cst::Definition::ObjectTypeExtension(more) => {
                let tool = Directives(more.directives()).argument("tool");
                defined.fields.extend(fields(more.fields_definition(), tool.as_deref()));
            }
            cst::Definition::InterfaceTypeDefinition(interface) => {
                defined.kind = Kind::Abstract(Vec::new());
                defined.fields = fields(interface.fields_definition(), None);
            }
            cst::Definition::UnionTypeDefinition(union) => {
                let members = union.union_member_types();
                defined.kind = Kind::Abstract(names(
                    members.iter().flat_map(cst::UnionMemberTypes::named_types),
                ));
            }
            cst::Definition::EnumTypeDefinition(choices) => {
                let values = choices.enum_values_definition().into_iter();
                let values = values.flat_map(|values| values.enum_value_definitions());
                let name = |value: cst::EnumValueDefinition| {
                    text(value.enum_value().and_then(|value| value.name()))
                };
                defined.kind = Kind::Enum(values.map(name).collect());
            }
            cst::Definition::InputObjectTypeDefinition(object) => {
                let fields = object.input_fields_definition().into_iter();
                let fields = fields.flat_map(|fields| fields.input_value_definitions());
                defined.kind = Kind::Input(fields.map(|field| input(&field)).collect());
            }
            other => unreachable!("the schema has no {}", other.kind()),
        }
    }
}

fn fields(block: Option<cst::FieldsDefinition>, tool: Option<&str>) -> Vec<FieldDefinition> {
    let read = |field: cst::FieldDefinition| {
        let directives = Directives(field.directives());
        let arguments = field.arguments_definition().into_iter();
        let arguments = arguments.flat_map(|arguments| arguments.input_value_definitions());
        let mut definition = FieldDefinition {
            name: text(field.name()),
            type_name: innermost(field.ty()),
            arguments: arguments.map(|argument| input(&argument)).collect(),
            tool: directives.argument("tool").or(tool.map(String::from)),
            is_by_type: directives.has("byType"),
            is_quiet: directives.has("quiet"),
            is_empty: directives.has("empty"),
        };
        if definition.is_connection() {
            definition.arguments.extend(PAGING.map(|(name, type_name)| Input {
                name: name.into(),
                type_name: type_name.into(),
                is_list: false,
                is_required: false,
            }));
        }
        definition
    };
    block.into_iter().flat_map(|block| block.field_definitions()).map(read).collect()
}

fn input(definition: &cst::InputValueDefinition) -> Input {
    Input {
        name: text(definition.name()),
        type_name: innermost(definition.ty()),
        is_list: matches!(definition.ty(), Some(cst::Type::ListType(_))),
        is_required: matches!(definition.ty(), Some(cst::Type::NonNullType(_))),
    }
}

fn innermost(wrapped: Option<cst::Type>) -> String {
    match wrapped.expect("each field of the schema has a type") {
        cst::Type::NamedType(named) => text(named.name()),
        cst::Type::ListType(list) => innermost(list.ty()),
        cst::Type::NonNullType(required) => {
            text(required.named_type().and_then(|named| named.name()))
        }
    }
}

fn names(types: impl Iterator<Item = cst::NamedType>) -> Vec<String> {
    types.map(|named| text(named.name())).collect()
}

fn text(name: Option<cst::Name>) -> String {
    name.expect("each part of the schema has a name").text().to_string()
}

struct Directives(Option<cst::Directives>);

impl Directives {
    fn find(&self, name: &str) -> Option<cst::Directive> {
        self.0.as_ref()?.directives().find(|directive| text(directive.name()) == name)
    }

    fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    /// The text that the directive has as its one argument.
    fn argument(&self, name: &str) -> Option<String> {
        match self.find(name)?.arguments()?.arguments().next()?.value()? {
            cst::Value::StringValue(value) => Some(value.into()),
            _ => None,
        }
    }
}
