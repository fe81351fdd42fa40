-- Only what cannot be derived is here. Derived tables are rebuilt, never migrated.

-- Ids are never used again, so one that a planner holds cannot come to mean something else.
CREATE TABLE facts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    stamp REAL NOT NULL,
    key TEXT,
    body TEXT NOT NULL
);
CREATE INDEX facts_by_kind ON facts (kind, stamp);
CREATE UNIQUE INDEX facts_by_key ON facts (key, kind) WHERE key IS NOT NULL;

CREATE TABLE images (
    fact INTEGER PRIMARY KEY REFERENCES facts ON DELETE CASCADE,
    jpeg BLOB NOT NULL
);

-- Model work that is still to do.
CREATE TABLE jobs (
    fact INTEGER NOT NULL REFERENCES facts ON DELETE CASCADE,
    queue TEXT NOT NULL,
    priority REAL NOT NULL,
    PRIMARY KEY (fact, queue)
) WITHOUT ROWID;
CREATE INDEX jobs_by_priority ON jobs (queue, priority DESC, fact);

CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
