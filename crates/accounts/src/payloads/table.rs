//! Payloads in PostgreSQL, where every node finds them.

use uuid::Uuid;

use super::{Filed, Payload};
use crate::Error;
use crate::store::{Durability, Store, sql};

pub(super) async fn put(store: &Store, filed: Filed) -> Result<(), Error> {
    let insert = sql!(
        "INSERT INTO payloads (id, owner, created_at, size, header, body) VALUES ($1, $2, $3, $4, $5, $6)",
        filed.id,
        filed.owner,
        filed.created_at,
        filed.payload.size(),
        filed.payload.header,
        filed.payload.body,
    );
    store.write(vec![insert], Durability::Soon).await
}

pub(super) async fn get(
    store: &Store,
    id: Uuid,
    owner: [u8; 32],
    expired_at: i64,
) -> Result<Option<Payload>, Error> {
    let find = sql!(
        "SELECT header, body FROM payloads WHERE id = $1 AND owner = $2 AND created_at > $3",
        id,
        owner,
        expired_at
    );
    store.query(find).await?.first(|row| Ok(Payload { header: row.read()?, body: row.read()? }))
}

pub(super) async fn sweep(store: &Store, expired_at: i64, keep: u64) -> Result<(), Error> {
    // Rows that another node is removing are skipped, so that two sweeps cannot deadlock.
    let delete = sql!(
        "DELETE FROM payloads WHERE id IN (
             SELECT id FROM payloads
             JOIN (SELECT id, (SUM(size) OVER (ORDER BY created_at DESC, id))::BIGINT AS total FROM payloads) AS sums
                 USING (id)
             WHERE created_at <= $1 OR total > $2 FOR UPDATE OF payloads SKIP LOCKED)",
        expired_at,
        keep,
    );
    store.write(vec![delete], Durability::Soon).await
}
