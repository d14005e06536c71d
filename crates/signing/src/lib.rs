#![doc = include_str!("../README.md")]

mod callback;
mod digest;
mod random;
mod sealing;
mod token;
mod webhook;

pub use callback::{CALLBACK_SIGNATURE_HEADER, SignatureError, sign_callback, verify_callback};
pub use digest::Digest;
pub use random::system_ambient;
pub use sealing::{MalformedMasterKey, MasterKey, Sealer, UnsealError};
pub use token::{new_token, pkce_challenge};
pub use webhook::verify_github_webhook;
