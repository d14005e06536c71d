//! A GraphQL request is parsed, checked against our schema, confined to the grant, printed anew,
//! and its reply is shaped back into what the caller asked for.

mod arguments;
mod check;
mod confine;
mod document;
mod gh;
mod introspection;
mod print;
mod schema;
mod selection;
mod shape;
#[cfg(test)]
mod tests;

pub use self::{
    check::Query,
    confine::Confined,
    document::{Operation, Request},
    selection::{Field, Selected},
    shape::Shaped,
};
