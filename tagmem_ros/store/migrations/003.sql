-- When the camera last showed that a part of a snapshot's picture was unchanged. See sensors/cameras/revisits.py.
CREATE TABLE revisits (
    snapshot INTEGER NOT NULL REFERENCES facts ON DELETE CASCADE,
    part INTEGER NOT NULL,
    stamp REAL NOT NULL,
    PRIMARY KEY (snapshot, part)
) WITHOUT ROWID;
CREATE INDEX revisits_by_stamp ON revisits (stamp);

-- The snapshots whose pictures have gone, with the detections that added nothing. See store/thinning.py.
CREATE TABLE thinned (snapshot INTEGER PRIMARY KEY REFERENCES facts ON DELETE CASCADE);

-- Where a snapshot showed an object to be absent, and how much likelier the picture was without it there.
CREATE TABLE absences (
    snapshot INTEGER NOT NULL REFERENCES facts ON DELETE CASCADE,
    detection INTEGER NOT NULL,  -- the clearest view of that object
    ratio REAL NOT NULL,
    x REAL, y REAL, z REAL,
    PRIMARY KEY (snapshot, detection)
) WITHOUT ROWID;

-- Format 1 kept nothing of the detector's. Those pictures are indexed again, and their detections keep their ids.
INSERT OR IGNORE INTO jobs SELECT DISTINCT snapshot, 'index', 0 FROM detections JOIN facts ON facts.id = snapshot
WHERE traits IS NULL AND robot IS NULL;

-- The folders outside the store that hold what models made of its facts. See store/caches.py.
CREATE TABLE caches (folder TEXT PRIMARY KEY) WITHOUT ROWID;

-- The stores whose facts this one holds, itself included. See store/roster.py.
CREATE TABLE robots (
    id TEXT PRIMARY KEY,
    names TEXT NOT NULL,  -- all that it has had, with spaces between, and the present one last
    birth TEXT NOT NULL,  -- the same for a store and its copies
    up_to INTEGER,  -- if this file was that store, or is: the last fact that it recorded as such
    is_apart INTEGER NOT NULL DEFAULT 0,  -- it has recorded more since this file was copied from it
    label TEXT NOT NULL DEFAULT ''  -- what answers call it: nothing, if it is this robot
);

-- In format 2 the name was the id. It stays the id, as exports and servers know the facts by it.
INSERT INTO robots (id, names, birth, up_to)
SELECT value, value, coalesce(
    (SELECT json_extract(value, '$.birth') FROM meta WHERE key = 'fleet'), lower(hex(randomblob(16)))
), 1 << 62 FROM meta WHERE key = 'robot';

-- The facts that hold what else a partly forgotten fact said, each with that fact's origin. See store/rests.py.
CREATE TABLE rests (
    fact INTEGER PRIMARY KEY REFERENCES facts ON DELETE CASCADE,
    robot TEXT NOT NULL,
    origin_id INTEGER NOT NULL
);
CREATE INDEX rests_by_origin ON rests (robot, origin_id);

-- The further origins of a rest that several stores have logged. It is here once.
CREATE TABLE twins (
    robot TEXT NOT NULL,
    origin_id INTEGER NOT NULL,
    fact INTEGER NOT NULL REFERENCES facts ON DELETE CASCADE,
    PRIMARY KEY (robot, origin_id)
) WITHOUT ROWID;
CREATE INDEX twins_by_fact ON twins (fact);
