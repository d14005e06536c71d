//! The gateway's data: keeping it, sealing it and deleting it.

mod backup;
mod master_key;
mod retention;
mod size;
