//! The pages for people, and the sign-in for agents. It never knows SQL: the records are `accounts::oauth`'s.
//!
//! A page's handler takes a `Person` or, if it changes something, a `Submission`. Neither can be had without
//! a sign-in, and the second only from a form of ours.

mod assets;
mod fields;
mod oauth;
mod pages;
mod person;
mod problem;
mod protection;
mod throttle;
mod view;

use std::sync::Arc;

use accounts::Accounts;
use axum::{Router, middleware};
use base64::prelude::*;
use gateway::Gateway;
pub use oauth::{is_loopback, resource_base};
use serde_json::json;
use sha2::{Digest, Sha256};

pub const RESOURCE_METADATA_PATH: &str = "/.well-known/oauth-protected-resource/mcp";

pub struct Options {
    pub gateway: Arc<Gateway>,
    pub accounts: Accounts,
    /// Without a final slash.
    pub public_url: String,
}

/// What every handler shares.
struct Site {
    gateway: Arc<Gateway>,
    accounts: Accounts,
    public_url: String,
    throttle: throttle::Throttle,
    documents: oauth::Documents,
}

type Routes = Router<Arc<Site>>;
type State = axum::extract::State<Arc<Site>>;

/// Each request carries its peer's `SocketAddr` as an extension.
pub fn router(options: Options) -> Router {
    let Options { gateway, accounts, public_url } = options;
    let throttle = throttle::Throttle::new(accounts.clock().clone());
    let site = Site { gateway, accounts, public_url, throttle, documents: Default::default() };
    Router::new()
        .merge(pages::routes())
        .merge(oauth::routes())
        .merge(assets::routes())
        .route_layer(middleware::map_response(protection::add_headers))
        .with_state(Arc::new(site))
}

/// What to paste into an MCP client's settings.
pub fn client_configuration(public_url: &str, key: &str) -> String {
    let server = json!({"type": "http", "url": format!("{public_url}/mcp"), "headers": {"Authorization": format!("Bearer {key}")}});
    format!("{:#}", json!({"mcpServers": {"fetchgate": server}}))
}

/// SHA-256 in base64url, which is also PKCE's S256.
fn digest(text: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(text))
}
