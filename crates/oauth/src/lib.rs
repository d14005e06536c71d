#![doc = include_str!("../README.md")]

mod authorization;
mod client;
mod code;
mod error;
mod issuer;
mod parameters;
mod redirect;
mod refresh;
mod token_request;
mod user_code;

pub use authorization::{AuthorizationRequest, Rejection};
pub use client::{Client, ClientDocuments, ClientId, LOGIN_CLIENT_ID, MAX_METADATA_BYTES};
pub use code::{Answer, Code, Consent, DEVICE_CODE_LIFE, POLL_INTERVAL};
pub use error::{ErrorCode, OauthError};
pub use issuer::{Issuer, paths};
pub use parameters::{MAX_REQUEST_BYTES, Parameters};
pub use redirect::RedirectUri;
pub use refresh::{ACCESS_TOKEN_LIFE, LOGIN_LIFE, MAX_RACERS, RefreshToken, Rotation};
pub use token_request::{DEVICE_GRANT, Grant, Proof, TokenRequest};
pub use user_code::UserCode;
