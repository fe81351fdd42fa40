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

-- The visual index. A cell is a surface, or else a standpoint; a spot gathers a cell's sightings that look alike.
CREATE TABLE views (
    snapshot INTEGER NOT NULL REFERENCES facts ON DELETE CASCADE,
    cell TEXT NOT NULL,
    stamp REAL NOT NULL,
    PRIMARY KEY (snapshot, cell)
) WITHOUT ROWID;
CREATE INDEX views_by_cell ON views (cell, stamp);

CREATE TABLE spots (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    cell TEXT NOT NULL,
    last REAL NOT NULL,
    x REAL,
    y REAL,
    vector BLOB NOT NULL
);
CREATE INDEX spots_by_cell ON spots (cell, last);

CREATE TABLE sightings (
    id INTEGER PRIMARY KEY,
    snapshot INTEGER NOT NULL REFERENCES facts ON DELETE CASCADE,
    spot INTEGER NOT NULL,
    stamp REAL NOT NULL,
    cell TEXT NOT NULL,
    room TEXT NOT NULL,
    surface TEXT NOT NULL,
    objectness REAL NOT NULL,
    pixels REAL NOT NULL,
    distance REAL NOT NULL,
    x REAL, y REAL, z REAL,
    box_left REAL NOT NULL, box_top REAL NOT NULL, box_right REAL NOT NULL, box_bottom REAL NOT NULL,
    vector BLOB NOT NULL
);
CREATE INDEX sightings_by_snapshot ON sightings (snapshot);
CREATE INDEX sightings_by_spot ON sightings (spot, stamp);

-- A spot is searched by the vector of one of its sightings, which must not outlive that sighting.
CREATE TRIGGER spots_follow_sightings AFTER DELETE ON sightings BEGIN
    DELETE FROM spots WHERE id = old.spot AND NOT EXISTS (SELECT 1 FROM sightings WHERE spot = old.spot);
    UPDATE spots SET vector = (SELECT vector FROM sightings WHERE spot = old.spot ORDER BY stamp DESC LIMIT 1)
    WHERE id = old.spot AND vector = old.vector;
END;

-- Actions that the pictures dispute, or know more than.
-- The columns are in the key's order, or SQLite 3.40's quick_check takes the table for damaged.
CREATE TABLE doubts (
    name TEXT NOT NULL,
    entry INTEGER NOT NULL REFERENCES facts ON DELETE CASCADE,
    PRIMARY KEY (name, entry)
) WITHOUT ROWID;
CREATE INDEX doubts_by_entry ON doubts (entry);

-- What the vision-language model wrote about a chunk or an utterance, word for word. What follows from it is in facts.
CREATE TABLE replies (
    fact INTEGER PRIMARY KEY REFERENCES facts ON DELETE CASCADE,
    model TEXT NOT NULL,
    text TEXT NOT NULL
);
