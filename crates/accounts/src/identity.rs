//! From a credential to who is calling, mostly without asking the store.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::RwLock;
use sha2::{Digest, Sha256};

use crate::meter::{KeyRate, Meter, meter_columns};
use crate::store::{Durability, Row, Statement, Transaction, sql};
use crate::terms::Terms;
use crate::{AccountId, Accounts, AuthError, Error, Limits, Operation, Service, keys, oauth};

/// The cache is trusted for this long before the store is asked whether anything changed.
const TRUST_MS: u64 = 500;
/// A full cache is emptied, which costs each active credential one more look-up.
const MAX_CACHED: usize = 250_000;

/// Secrets are long and random, so a plain hash is as strong as a slow one.
pub(crate) fn hash(secret: &str) -> [u8; 32] {
    Sha256::digest(secret).into()
}

/// What a valid key or token says of its holder.
#[derive(Debug)]
pub(crate) struct Bearer {
    pub account: AccountId,
    /// The id of the key or the connected app.
    pub credential: String,
    pub managing: bool,
    /// A rate of the credential's own, or 0.
    pub rpm: u64,
    /// In milliseconds since 1970.
    pub expires_at: Option<i64>,
}

/// Who is calling.
#[derive(Debug)]
pub struct Identity {
    bearer: Bearer,
    account_name: String,
    administrator: bool,
    terms: Terms,
    key_rate: Option<KeyRate>,
}

impl Identity {
    pub fn account_id(&self) -> AccountId {
        self.bearer.account
    }

    pub fn account_name(&self) -> &str {
        &self.account_name
    }

    /// The id of the key or connected app. It is stable, is no secret, and owns stored payloads.
    pub fn credential(&self) -> &str {
        &self.bearer.credential
    }

    /// Whether the credential may manage its account.
    pub fn is_managing(&self) -> bool {
        self.bearer.managing
    }

    /// Whether the account is an administrator's. Managing other accounts also takes a managing key.
    pub fn is_administrator(&self) -> bool {
        self.administrator
    }

    pub fn is_metered(&self) -> bool {
        self.terms.free_calls.is_some()
    }

    pub fn limits(&self) -> Limits {
        self.terms.limits
    }

    /// The key's own per-minute limit, if it has one.
    pub fn key_rpm(&self) -> Option<u64> {
        self.key_rate.map(|rate| rate.rpm)
    }

    pub fn allows(&self, service: Service) -> bool {
        self.terms.allows(service)
    }

    pub fn may_use(&self, operation: Operation) -> bool {
        self.terms.may_use(operation)
    }

    pub(crate) fn key_rate(&self) -> Option<KeyRate> {
        self.key_rate
    }
}

#[derive(Default)]
pub(crate) struct Identities {
    cache: RwLock<Cache>,
    /// Held while asking the store for its revision, so that a crowd asks once.
    checking: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct Cache {
    known: HashMap<[u8; 32], Arc<Identity>>,
    /// The store's revision when last asked, and the time of asking.
    revision: u64,
    checked_at: Option<i64>,
    /// Counts failed checks.
    failures: u64,
}

impl Cache {
    fn is_trusted(&self, now: i64) -> bool {
        self.checked_at.is_some_and(|at| at.abs_diff(now) < TRUST_MS)
    }

    fn learn(&mut self, revision: u64) {
        if revision != self.revision {
            self.revision = revision;
            self.known.clear();
        }
    }
}

impl Accounts {
    /// A new credential works at once. A revocation by another process takes at most half a second.
    pub async fn authenticate(&self, credential: &str) -> Result<Arc<Identity>, AuthError> {
        let (hash, now, cache) = (hash(credential), self.clock().millis(), &self.0.identities.cache);
        if !cache.read().is_trusted(now) {
            self.check_revision().await?;
        }
        let revision = {
            let cache = cache.read();
            let known = cache.known.get(&hash);
            if let Some(identity) = known.filter(|known| known.bearer.expires_at.is_none_or(|end| now < end))
            {
                return Ok(identity.clone());
            }
            cache.revision
        };
        let bearer = match oauth::is_token(credential) {
            true => oauth::bearer(self, credential).await?,
            false => keys::bearer_by_hash(self.store(), hash).await?.ok_or(AuthError::UnknownKey)?,
        };
        let identity = self.identity(bearer).await?;
        let mut cache = cache.write();
        // What was read before a change must not be cached after it.
        if cache.revision == revision {
            if cache.known.len() >= MAX_CACHED {
                cache.known.clear();
            }
            cache.known.insert(hash, identity.clone());
        }
        Ok(identity)
    }

    /// The identity that a key has, by its id: for someone who showed the key earlier and signed in.
    pub async fn identity_of_key(&self, id: &str) -> Result<Arc<Identity>, AuthError> {
        let bearer = keys::bearer_by_id(self.store(), id).await?.ok_or(AuthError::UnknownKey)?;
        Ok(self.identity(bearer).await?)
    }

    /// Whether this store issued the credential, even if it is revoked by now. The form does not tell:
    /// an upstream's keys look the same.
    pub async fn is_ours(&self, credential: &str) -> Result<bool, Error> {
        if oauth::is_token(credential) {
            return Ok(true);
        }
        let found = self.store().query(sql!("SELECT id FROM keys WHERE hash = $1", hash(credential))).await?;
        Ok(found.first(Row::read::<String>)?.is_some())
    }

    /// Commits a change that cached identities must not outlive, after its last `statements`.
    pub(crate) async fn revise(
        &self,
        transaction: Transaction,
        mut statements: Vec<Statement>,
    ) -> Result<(), Error> {
        statements.push(sql!("UPDATE meta SET revision = revision + 1 RETURNING revision"));
        let mut results = transaction.commit_with(statements, Durability::Now).await?;
        let revision = results.pop().unwrap_or_default().one(Row::read)?;
        self.0.identities.cache.write().learn(revision);
        Ok(())
    }

    async fn identity(&self, bearer: Bearer) -> Result<Arc<Identity>, Error> {
        let account =
            concat!("SELECT name, administrator, ", meter_columns!(), " FROM accounts WHERE id = $1");
        let rows = self.store().query(sql!(account, bearer.account)).await?;
        let (account_name, administrator, meter) =
            rows.one(|row| Ok((row.read()?, row.read()?, Meter::read(row)?)))?;
        let terms = self.observe(bearer.account, meter, |meter| meter.terms);
        let key_rate = (bearer.rpm > 0).then(|| {
            let key = hash(&bearer.credential)[..8].iter().fold(0, |key, &byte| key << 8 | u64::from(byte));
            KeyRate { key, rpm: bearer.rpm }
        });
        Ok(Arc::new(Identity { bearer, account_name, administrator, terms, key_rate }))
    }

    async fn check_revision(&self) -> Result<(), AuthError> {
        let Identities { cache, checking } = &self.0.identities;
        let failures = cache.read().failures;
        let _turn = checking.lock().await;
        let now = self.clock().millis();
        if cache.read().is_trusted(now) {
            return Ok(());
        }
        // Those who queued behind a failed check should not each wait for a timeout of their own.
        if cache.read().failures != failures {
            return Err(AuthError::Unavailable);
        }
        let revision = self.store().query(sql!("SELECT revision FROM meta")).await;
        let mut cache = cache.write();
        let revision = revision.and_then(|rows| rows.one(Row::read)).inspect_err(|_| cache.failures += 1)?;
        cache.learn(revision);
        cache.checked_at = Some(now);
        Ok(())
    }
}
