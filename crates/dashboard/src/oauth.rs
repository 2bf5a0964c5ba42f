//! OAuth 2.1 as the MCP authorization specification profiles it.
//!
//! A client reads the documents in `discovery`, registers in `clients` or is looked up in `documents`, sends
//! a person through `authorize` and `consent`, and trades the code in `token`.

mod authorize;
mod clients;
mod consent;
mod discovery;
mod documents;
mod redirect;
mod refusal;
mod token;

use axum::routing::{get, post};
pub use discovery::resource_base;
pub use documents::Documents;
pub use redirect::{destination, is_loopback};

use crate::Routes;

/// The only one: to call the tools. A request for others gets this.
const SCOPE: &str = "fetch";

pub fn routes() -> Routes {
    discovery::routes()
        .route("/oauth/register", post(clients::register))
        .route("/oauth/authorize", get(authorize::start))
        .route(consent::PATH, get(consent::ask).post(consent::answer))
        .route("/oauth/token", post(token::issue))
        .route("/oauth/revoke", post(token::revoke))
}
