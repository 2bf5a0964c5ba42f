//! Moving a SQLite store into PostgreSQL.

use std::path::Path;

use super::{Location, Row, Store, Transaction, insert_rows, sql};
use crate::{Error, Role};

const ROWS_A_STEP: u64 = 1024;

/// Copies everything but stored payloads, in one transaction, and says how many rows each table had.
/// No server may be using the file, and the database must be unused. The file stays as it is.
pub async fn move_to_postgres(file: &Path, url: &str) -> Result<Vec<(String, u64)>, Error> {
    file.metadata().map_err(Error::file(file))?;
    let source = Store::open(&Location::Sqlite(file.to_owned()), Role::Server).await?;
    let target = Store::open(&Location::Postgres(url.to_owned()), Role::Command).await?.patient();

    // An open transaction keeps commands from changing the file meanwhile.
    let mut frozen = source.begin().await?;
    let tables = sql!(
        "SELECT name FROM sqlite_schema
         WHERE type = 'table' AND name <> 'migrations' AND name NOT LIKE 'sqlite%' ORDER BY rowid"
    );
    let tables = frozen.query(tables).await?.all(Row::read::<String>)?;

    let mut transaction = target.begin().await?;
    transaction.query(sql!(format!("LOCK TABLE {}", tables.join(", ")))).await?;
    let used = sql!(
        "SELECT EXISTS (SELECT FROM keys) OR EXISTS (SELECT FROM ledger) OR (SELECT COUNT(*) FROM accounts) > 1"
    );
    if transaction.query(used).await?.one(Row::read)? {
        return Err(Error::Invalid(
            "the database already holds accounts or keys; move into an empty one".into(),
        ));
    }
    transaction.query(sql!(format!("TRUNCATE {}", tables.join(", ")))).await?;
    let mut copied = Vec::new();
    for table in tables {
        let rows = copy(&table, &mut frozen, &mut transaction).await?;
        copied.push((table, rows));
    }
    continue_sequences(&copied, &mut transaction).await?;
    transaction.commit().await?;
    Ok(copied)
}

/// The same migrations made both tables, so their columns are in the same order.
async fn copy(table: &str, from: &mut Transaction, to: &mut Transaction) -> Result<u64, Error> {
    let (mut last, mut copied) = (i64::MIN, 0);
    loop {
        let next = format!("SELECT rowid, * FROM {table} WHERE rowid > $1 ORDER BY rowid LIMIT $2");
        let rows = from.query(sql!(next, last, ROWS_A_STEP)).await?.rows;
        if rows.is_empty() {
            return Ok(copied);
        }
        let mut values = Vec::new();
        for mut row in rows {
            last = row.read()?;
            values.push(row.rest().collect());
        }
        let inserted = to.run(insert_rows(&format!("INSERT INTO {table}"), values, "").collect()).await?;
        copied += inserted.iter().map(|rows| rows.changed).sum::<u64>();
    }
}

async fn continue_sequences(tables: &[(String, u64)], transaction: &mut Transaction) -> Result<(), Error> {
    for (table, _) in tables {
        let serial = sql!(
            "SELECT attname::TEXT FROM pg_attribute
             WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped
                 AND pg_get_serial_sequence($1, attname) IS NOT NULL",
            table.clone()
        );
        for column in transaction.query(serial).await?.all(Row::read::<String>)? {
            let advance =
                format!("SELECT setval(pg_get_serial_sequence($1, $2), MAX({column})) FROM {table}");
            transaction.query(sql!(advance, table.clone(), column)).await?;
        }
    }
    Ok(())
}
