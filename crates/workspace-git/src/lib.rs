#![doc = include_str!("../README.md")]

mod checkout;
mod error;
mod lfs;
mod push;
mod refs;
mod service;
mod status;
mod submodules;
mod tree;
mod window;

pub use checkout::{CheckedOut, StartPoint};
pub use error::CheckoutError;
pub use lfs::LeftPointers;
pub use push::LocalPush;
pub use service::{Delivery, ThreadCheckout, WorkspaceGit};
pub use status::{LocalChange, Status};
pub use submodules::Submodule;
