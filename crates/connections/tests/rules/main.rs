//! The rules that turn on time, on races or on several nodes, against a GitHub in memory.

mod created_app;
mod fake;
mod links;
mod sync;
mod tokens;
mod user_grant;
