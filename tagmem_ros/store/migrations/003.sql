-- When the camera last showed that a part of a snapshot's picture was unchanged. See sensors/revisits.py.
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
