-- The fleet's server, to which server.py adds some columns. Raise VERSION there with any change here, or in the
-- tables of findings.py.
CREATE SCHEMA IF NOT EXISTS tagmem;
CREATE TABLE tagmem.version (version integer NOT NULL);

-- Each robot appends to a stream of its own, under the lock of its row here, and moves its `head` in the same
-- transaction. So a stream has no gap that a later commit could fill, as a sequence that all share would have.
CREATE TABLE tagmem.robots (
    name text PRIMARY KEY,  -- the store's id
    birth text NOT NULL,  -- tells its store from another that has the same id
    token text NOT NULL,  -- and from a copy
    head bigint NOT NULL,
    last_notice bigint NOT NULL,
    last_id bigint NOT NULL,
    heard timestamptz NOT NULL
);

-- The columns are those of Envelope in envelopes.py. A fact has one row, and one more for its findings.
CREATE TABLE tagmem.parcels (
    robot text NOT NULL,
    place bigint NOT NULL,
    id bigint NOT NULL,
    kind text NOT NULL,
    stamp double precision NOT NULL,
    body text NOT NULL,
    refs text NOT NULL,
    jpeg bytea,
    png bytea,
    PRIMARY KEY (robot, place),
    UNIQUE (robot, id, kind)
);
ALTER TABLE tagmem.parcels ALTER jpeg SET STORAGE EXTERNAL, ALTER png SET STORAGE EXTERNAL;
CREATE INDEX grids ON tagmem.parcels (robot, id) WHERE kind = 'grid';

-- What was withdrawn or is to be forgotten: a Notice of streams.py, as JSON.
CREATE TABLE tagmem.notices (
    robot text NOT NULL,
    place bigint NOT NULL,
    body text NOT NULL,
    PRIMARY KEY (robot, place)
);
