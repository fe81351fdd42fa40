-- In a fleet, a fact is known by the robot that recorded it and its id in that robot's store.
-- NULL is this store's robot and the fact's own id, so no row is rewritten.
INSERT INTO meta VALUES ('robot', 'robot-' || lower(hex(randomblob(8))));
ALTER TABLE facts ADD COLUMN robot TEXT;
ALTER TABLE facts ADD COLUMN origin_id INTEGER;
CREATE UNIQUE INDEX facts_by_origin ON facts (robot, origin_id) WHERE robot IS NOT NULL;

-- The facts that were taken out for good, here or by another robot. Those that `is_news` are yet to be told of.
CREATE TABLE withdrawn (
    robot TEXT NOT NULL,  -- empty for this store's
    origin_id INTEGER NOT NULL,
    is_news INTEGER NOT NULL,
    PRIMARY KEY (robot, origin_id)
) WITHOUT ROWID;
CREATE INDEX withdrawn_news ON withdrawn (robot) WHERE is_news;

-- The true stamp of a fact that was moved by a hair, since another robot's had the same. See fleet/ties.py.
CREATE TABLE ties (fact INTEGER PRIMARY KEY REFERENCES facts ON DELETE CASCADE, stamp REAL NOT NULL);
CREATE INDEX ties_by_stamp ON ties (stamp);

-- What the fleet was asked to forget: each a Ban of fleet/bans.py, as JSON.
CREATE TABLE bans (
    salt TEXT PRIMARY KEY, body TEXT NOT NULL, since REAL NOT NULL, until REAL NOT NULL, is_news INTEGER NOT NULL
) WITHOUT ROWID;

-- Format 1 made instances from reports alone, and planners may hold those.
INSERT INTO meta SELECT 'last_of_format_1', coalesce(max(id), 0) FROM facts;

-- A snapshot's depth: a 16-bit PNG of millimetres, registered to its picture.
CREATE TABLE depths (
    fact INTEGER PRIMARY KEY REFERENCES facts ON DELETE CASCADE,
    png BLOB NOT NULL
);

-- What the local models made of each snapshot. The columns are those of Detection in detections.py.
CREATE TABLE indexed (snapshot INTEGER PRIMARY KEY REFERENCES facts ON DELETE CASCADE);
CREATE TABLE detections (
    id INTEGER PRIMARY KEY,
    snapshot INTEGER NOT NULL REFERENCES indexed ON DELETE CASCADE,
    box_left REAL NOT NULL, box_top REAL NOT NULL, box_right REAL NOT NULL, box_bottom REAL NOT NULL,
    objectness REAL NOT NULL,
    pixels REAL NOT NULL,
    distance REAL NOT NULL,
    x REAL, y REAL, z REAL,
    extent_x REAL, extent_y REAL, extent_z REAL,
    room TEXT NOT NULL,
    surface TEXT NOT NULL,
    is_zoomed INTEGER NOT NULL,
    traits BLOB,
    vector BLOB NOT NULL
);
CREATE INDEX detections_by_snapshot ON detections (snapshot);

-- And of each name that was reported: the noun as a caption has it, and a vector for each of its meanings.
CREATE TABLE name_vectors (name TEXT PRIMARY KEY, noun TEXT NOT NULL, query BLOB, vectors BLOB NOT NULL);

-- What each snapshot shows of the places. The columns are those of the types in glances.py.
CREATE TABLE glances (
    snapshot INTEGER PRIMARY KEY REFERENCES facts ON DELETE CASCADE,
    cell TEXT,
    stamp REAL NOT NULL,
    x REAL, y REAL,
    vector BLOB NOT NULL,
    palette BLOB NOT NULL,
    room TEXT NOT NULL, surface TEXT NOT NULL, chance REAL NOT NULL
);
CREATE INDEX glances_by_cell ON glances (cell, stamp);
CREATE TABLE patches (
    snapshot INTEGER NOT NULL REFERENCES facts ON DELETE CASCADE,
    cell TEXT NOT NULL,
    height REAL NOT NULL,
    outline BLOB NOT NULL,
    vector BLOB
);
CREATE INDEX patches_by_snapshot ON patches (snapshot);
CREATE INDEX patches_by_cell ON patches (cell, snapshot);

-- SLAM's latest word on a fact's poses: the move in the plane that makes them right.
CREATE TABLE corrections (
    fact INTEGER PRIMARY KEY REFERENCES facts ON DELETE CASCADE,
    x REAL NOT NULL, y REAL NOT NULL, yaw REAL NOT NULL
);

-- In a fleet, this robot's facts whose findings have changed since they were sent. See fleet/findings.py.
CREATE TABLE unshared (
    turn INTEGER PRIMARY KEY AUTOINCREMENT,
    fact INTEGER NOT NULL UNIQUE REFERENCES facts ON DELETE CASCADE
);
CREATE TRIGGER share_indexed AFTER INSERT ON indexed BEGIN
    INSERT OR REPLACE INTO unshared (fact) SELECT id FROM facts, meta
    WHERE meta.key = 'fleet' AND robot IS NULL AND id = new.snapshot;
END;
CREATE TRIGGER share_glances AFTER INSERT ON glances BEGIN
    INSERT OR REPLACE INTO unshared (fact) SELECT id FROM facts, meta
    WHERE meta.key = 'fleet' AND robot IS NULL AND id = new.snapshot;
END;
CREATE TRIGGER share_patches AFTER INSERT ON patches BEGIN
    INSERT OR REPLACE INTO unshared (fact) SELECT id FROM facts, meta
    WHERE meta.key = 'fleet' AND robot IS NULL AND id = new.snapshot;
END;
CREATE TRIGGER share_corrections AFTER INSERT ON corrections BEGIN
    INSERT OR REPLACE INTO unshared (fact) SELECT id FROM facts, meta
    WHERE meta.key = 'fleet' AND robot IS NULL AND id = new.fact;
END;

INSERT INTO indexed SELECT DISTINCT snapshot FROM views;
INSERT INTO detections
SELECT (snapshot << 20) + row_number() OVER (PARTITION BY snapshot ORDER BY objectness DESC, id) - 1, snapshot,
    box_left, box_top, box_right, box_bottom, objectness, pixels, distance, x, y, z, NULL, NULL, NULL,
    room, surface, surface != '', NULL, vector
FROM sightings;

DROP TRIGGER spots_follow_sightings;
DROP TABLE sightings;
DROP TABLE spots;
DROP TABLE views;
DROP TABLE doubts;
-- Of the derived tables, those that are no longer rebuilt.
DROP TABLE IF EXISTS hops;
DROP TABLE IF EXISTS deeds;
