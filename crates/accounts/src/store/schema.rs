//! Migrations. A released one never changes: add another.

use super::{Durability, Row, Statement, Store, sql};
use crate::{Error, oauth};

/// A script of statements, each ending with a semicolon at the end of a line. On SQLite, `BYTEA` becomes
/// `BLOB`, and `BIGSERIAL` the row id, by which every table is moved to PostgreSQL.
pub(crate) struct Migration {
    pub name: &'static str,
    pub script: &'static str,
}

const BOTH: &[Migration] = &[Migration { name: "accounts-1", script: include_str!("accounts-1.sql") }];
const POSTGRES_ONLY: &[Migration] = &[Migration { name: "cluster-1", script: include_str!("cluster-1.sql") }];

pub(super) async fn migrate(store: &Store) -> Result<(), Error> {
    let mut known: Vec<_> = BOTH.iter().chain(oauth::MIGRATIONS).collect();
    let mut transaction = store.begin().await?;
    if store.is_shared() {
        known.extend(POSTGRES_ONLY);
        // Nodes that start together take turns. The number spells "fetchgat".
        transaction.query(sql!("SELECT pg_advisory_xact_lock(7378431534818615668)")).await?;
    }
    transaction.query(sql!("CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY)")).await?;
    let applied = transaction.query(sql!("SELECT name FROM migrations")).await?.all(Row::read::<String>)?;
    if let Some(unknown) = applied.iter().find(|name| known.iter().all(|migration| migration.name != *name)) {
        return Err(Error::NewerStore(unknown.clone()));
    }
    for migration in known.iter().filter(|migration| !applied.iter().any(|name| name == migration.name)) {
        // One at a time, since a statement can be prepared only once its tables exist.
        for statement in statements(migration.script, store.is_shared()) {
            transaction.query(statement).await?;
        }
        transaction.query(sql!("INSERT INTO migrations (name) VALUES ($1)", migration.name)).await?;
    }
    transaction.commit_with(Vec::new(), Durability::Now).await.map(drop)
}

fn statements(script: &str, postgres: bool) -> Vec<Statement> {
    let script = match postgres {
        true => script.to_owned(),
        false => script.replace("BYTEA", "BLOB").replace("BIGSERIAL", "INTEGER"),
    };
    script.split(";\n").filter(|text| !text.trim().is_empty()).map(|text| sql!(text.to_owned())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A store that has applied a migration never runs it again, so an edit would reach only new stores.
    #[test]
    fn released_migrations_stay_as_they_are() {
        let digest =
            |script| crate::identity::hash(script)[..4].iter().map(|byte| format!("{byte:02x}")).collect();
        let digests: Vec<String> = BOTH
            .iter()
            .chain(oauth::MIGRATIONS)
            .chain(POSTGRES_ONLY)
            .map(|migration| digest(migration.script))
            .collect();
        assert_eq!(digests, ["d9625683", "bc6fd718", "a0e5bf16"]);
    }
}
