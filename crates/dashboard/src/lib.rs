//! The pages for people, and the sign-in for agents.

use std::sync::Arc;

use accounts::Accounts;
use axum::routing::get;
use axum::{Json, Router};
use gateway::Gateway;
use serde_json::json;

pub const RESOURCE_METADATA_PATH: &str = "/.well-known/oauth-protected-resource/mcp";

pub struct Options {
    pub gateway: Arc<Gateway>,
    pub accounts: Accounts,
    /// Without a final slash.
    pub public_url: String,
}

/// Each request carries its peer's `SocketAddr` as an extension.
pub fn router(options: Options) -> Router {
    let metadata =
        json!({"resource": format!("{}/mcp", options.public_url), "bearer_methods_supported": ["header"]});
    let serve = get(move || std::future::ready(Json(metadata.clone())));
    Router::new()
        .route(RESOURCE_METADATA_PATH, serve.clone())
        .route("/.well-known/oauth-protected-resource", serve)
}

/// What to paste into an MCP client's settings.
pub fn client_configuration(public_url: &str, key: &str) -> String {
    let server = json!({"type": "http", "url": format!("{public_url}/mcp"), "headers": {"Authorization": format!("Bearer {key}")}});
    format!("{:#}", json!({"mcpServers": {"fetchgate": server}}))
}
