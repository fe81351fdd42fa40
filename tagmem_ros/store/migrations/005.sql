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
