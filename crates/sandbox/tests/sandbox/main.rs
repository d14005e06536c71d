//! Real sandboxes, driven through the workspace tools.

#![cfg(test)]
#![cfg(target_os = "linux")]

mod egress;
mod files;
mod host;
mod isolation;
mod limits;
mod secrets;
mod shell;
mod steps;
mod sweep;
mod writes;
