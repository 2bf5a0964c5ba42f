//! Keys, limits, the ledger and stored payloads. It never knows fetching.
