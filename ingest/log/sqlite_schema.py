"""The log's tables in SQLite, and the triggers that make it append-only."""

from lodemap.ingest.log.store import INDEXES, TO_FORMAT_2

_REFUSE = "BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END"

TRIGGERS = {
    "events_refuse_update": f"BEFORE UPDATE ON events {_REFUSE}",
    "events_refuse_delete": f"BEFORE DELETE ON events {_REFUSE}",
    # REPLACE deletes without firing a delete trigger, so it is caught as an insert.
    "events_refuse_replace": "BEFORE INSERT ON events WHEN EXISTS (SELECT 1 FROM events"
    f" WHERE originator_id = NEW.originator_id AND originator_version = NEW.originator_version) {_REFUSE}",
    "index_refuses_update": f"BEFORE UPDATE ON event_index {_REFUSE}",
    "index_refuses_delete": f"BEFORE DELETE ON event_index {_REFUSE}",
    "index_refuses_replace": "BEFORE INSERT ON event_index WHEN EXISTS"
    f" (SELECT 1 FROM event_index WHERE position = NEW.position OR id = NEW.id) {_REFUSE}",
    "payloads_refuse_delete": f"BEFORE DELETE ON payloads {_REFUSE}",
}

MIGRATIONS = (
    (
        "CREATE TABLE events (originator_id TEXT, originator_version INTEGER, topic TEXT, state BLOB,"
        " PRIMARY KEY (originator_id, originator_version)) WITHOUT ROWID",
        "CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
        # The kinds of event in use: opening checks these few rows instead of reading the log.
        "CREATE TABLE topics (topic TEXT PRIMARY KEY) WITHOUT ROWID",
        "CREATE TABLE event_index"
        " (position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, project TEXT NOT NULL, name TEXT NOT NULL)",
        "CREATE TABLE payloads (digest TEXT PRIMARY KEY, erased_by INTEGER, salt BLOB, data BLOB)",
        *INDEXES,
        *(f"CREATE TRIGGER {name} {trigger}" for name, trigger in TRIGGERS.items()),
    ),
    (
        # The recorder takes `rowid` for the notification id. A real one could be renumbered by VACUUM.
        "ALTER TABLE events ADD COLUMN rowid INTEGER AS (originator_version)",
        "CREATE INDEX events_by_notification ON events (rowid)",
        *TO_FORMAT_2,
    ),
)
"""The statements that lead from each format to the next, starting from an empty file."""
