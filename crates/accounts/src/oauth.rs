//! Connected apps and their tokens. No token is issued yet, so every credential is taken for an API key.

use crate::{Accounts, AuthError, identity::Bearer, store::Migration};

/// Applied after the accounts' own, on both stores. Their tables move to PostgreSQL in order of creation.
pub(crate) const MIGRATIONS: &[Migration] = &[];

/// Whether the credential has the form of our tokens. Such a one is never passed upstream.
pub(crate) fn is_token(_credential: &str) -> bool {
    false
}

/// Who presents this access token. The answer is cached until it expires or [`Accounts::revise`] runs.
pub(crate) async fn bearer(_accounts: &Accounts, _token: &str) -> Result<Bearer, AuthError> {
    Err(AuthError::InvalidToken)
}
