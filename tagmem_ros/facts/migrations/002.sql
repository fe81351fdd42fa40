-- In a fleet, a fact is known by the robot that recorded it and its id in that robot's store.
-- NULL is this store's robot and the fact's own id, so no row is rewritten.
INSERT INTO meta VALUES ('robot', 'robot-' || lower(hex(randomblob(8))));
ALTER TABLE facts ADD COLUMN robot TEXT;
ALTER TABLE facts ADD COLUMN origin_id INTEGER;
CREATE UNIQUE INDEX facts_by_origin ON facts (robot, origin_id) WHERE robot IS NOT NULL;

-- A snapshot's depth: a 16-bit PNG of millimetres, registered to its picture.
CREATE TABLE depths (
    fact INTEGER PRIMARY KEY REFERENCES facts ON DELETE CASCADE,
    png BLOB NOT NULL
);
