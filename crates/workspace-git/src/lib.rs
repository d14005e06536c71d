#![doc = include_str!("../README.md")]

mod checkout;
mod error;
mod push;
mod service;
mod status;
mod tree;
mod window;

pub use checkout::{CheckedOut, StartPoint};
pub use error::CheckoutError;
pub use push::LocalPush;
pub use service::{Delivery, ThreadCheckout, WorkspaceGit};
pub use status::{LocalChange, Status};
