"""Operations on the log: audit, export, backup, backfill and erasure."""
