//! The records behind signing in: OAuth clients, connected apps and their tokens, and people's sign-ins to
//! the dashboard. The protocol itself is the dashboard's. Every secret is stored as a hash.

mod apps;
mod clients;
mod sign_ins;
#[cfg(test)]
mod tests;
mod tokens;

use std::time::Duration;

pub use apps::{App, Consent};
pub use clients::{Client, Registration};
pub use sign_ins::SIGN_IN_LIFETIME;
pub(crate) use tokens::bearer;
pub use tokens::{ACCESS_LIFETIME, GrantError, REFRESH_OVERLAP, Redemption, Tokens};

use crate::Accounts;
use crate::keys::random_text;
use crate::store::Migration;

/// Applied after the accounts' own, on both stores. Their tables move to PostgreSQL in order of creation.
pub(crate) const MIGRATIONS: &[Migration] =
    &[Migration { name: "oauth-1", script: include_str!("oauth/oauth-1.sql") }];

const PREFIX: &str = "fg_";

/// Whether the credential is a token, ours or another server's JWT, and not an API key. A wrong token must be
/// answered with a 401, and no token is ever passed upstream.
pub(crate) fn is_token(credential: &str) -> bool {
    credential.starts_with(PREFIX) || (credential.starts_with("eyJ") && credential.contains('.'))
}

fn secret(kind: &str) -> String {
    format!("{PREFIX}{kind}_{}", random_text(40))
}

fn new_id(kind: &str, length: usize) -> String {
    format!("{kind}_{}", random_text(length).to_ascii_lowercase())
}

impl Accounts {
    fn millis_after(&self, lifetime: Duration) -> i64 {
        self.clock().millis() + lifetime.as_millis() as i64
    }
}
