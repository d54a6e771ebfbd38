"""The log's tables in PostgreSQL, all in the schema `lodemap`, and the triggers that make it append-only."""

FORMAT = 1
"""Kept in `lodemap.settings`. A later format is refused."""

TRIGGERS = {
    "events_refuse_change": "BEFORE UPDATE OR DELETE OR TRUNCATE ON lodemap.events",
    "index_refuses_change": "BEFORE UPDATE OR DELETE OR TRUNCATE ON lodemap.event_index",
    "payloads_refuse_delete": "BEFORE DELETE OR TRUNCATE ON lodemap.payloads",
}

_TRIGGERS = "".join(
    f"CREATE TRIGGER {name} {when} EXECUTE FUNCTION lodemap.refuse();" for name, when in TRIGGERS.items()
)

TABLES = f"""
CREATE TABLE lodemap.settings (key text PRIMARY KEY, value text NOT NULL);
CREATE TABLE lodemap.topics (topic text PRIMARY KEY);
CREATE TABLE lodemap.events (position bigint PRIMARY KEY, topic text NOT NULL, state bytea NOT NULL);
CREATE TABLE lodemap.event_index
    (position bigint PRIMARY KEY, id text NOT NULL UNIQUE, project text NOT NULL, name text NOT NULL);
CREATE INDEX events_by_project ON lodemap.event_index (project, position);
CREATE INDEX events_by_name ON lodemap.event_index (name, position);
CREATE INDEX events_by_project_and_name ON lodemap.event_index (project, name, position);
CREATE TABLE lodemap.payloads (digest text COLLATE "C" PRIMARY KEY, erased_by bigint, salt bytea, data bytea);
-- Payloads are compressed already.
ALTER TABLE lodemap.payloads ALTER data SET STORAGE EXTERNAL;
CREATE FUNCTION lodemap.refuse() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN RAISE EXCEPTION 'the log is append-only' USING ERRCODE = 'integrity_constraint_violation'; END $$;
{_TRIGGERS}
INSERT INTO lodemap.settings VALUES ('format', '{FORMAT}');
"""
