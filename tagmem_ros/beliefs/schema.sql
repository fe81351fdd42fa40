-- Derived from the log. Raise VERSION in beliefs.py with any change here or in how rows are derived.

-- One for each action and snapshot, under the fact's id.
CREATE TABLE entries (
    id INTEGER PRIMARY KEY,
    stamp REAL NOT NULL,
    kind TEXT NOT NULL,
    source TEXT NOT NULL,
    text TEXT NOT NULL,
    objects TEXT NOT NULL,  -- one a line
    verb TEXT NOT NULL,
    room TEXT NOT NULL,
    surface TEXT NOT NULL
);
CREATE INDEX entries_by_stamp ON entries (kind, stamp);
CREATE INDEX entries_by_model ON entries (stamp, verb) WHERE source = 'model';

CREATE TABLE tags (
    tag TEXT NOT NULL,
    stamp REAL NOT NULL,
    entry INTEGER NOT NULL,
    PRIMARY KEY (tag, stamp, entry)
) WITHOUT ROWID;

-- The vocabulary: each tag and tracked object, with a name for it in plain words.
CREATE TABLE names (tag TEXT PRIMARY KEY, name TEXT NOT NULL) WITHOUT ROWID;

-- Where the robot was, by its own reports.
CREATE TABLE arrivals (stamp REAL NOT NULL, entry INTEGER NOT NULL, room TEXT NOT NULL, surface TEXT NOT NULL);
CREATE INDEX arrivals_by_stamp ON arrivals (stamp);

-- A track is a chain of hops. The columns are those of Hop in hops.py.
CREATE TABLE hops (
    id INTEGER PRIMARY KEY,
    track INTEGER NOT NULL,
    stamp REAL NOT NULL,
    entry INTEGER NOT NULL,
    verb TEXT NOT NULL,
    object TEXT NOT NULL,
    instance TEXT NOT NULL,
    room TEXT NOT NULL,
    surface TEXT NOT NULL,
    container TEXT NOT NULL,
    inside INTEGER,
    held INTEGER NOT NULL,
    missing INTEGER NOT NULL,
    actor TEXT NOT NULL,
    source TEXT NOT NULL,
    confidence REAL NOT NULL,
    moved REAL,
    before INTEGER,
    name TEXT NOT NULL,
    room_key TEXT NOT NULL,
    surface_key TEXT NOT NULL,
    until REAL  -- when the next hop replaced this one
);
CREATE INDEX hops_by_track ON hops (track, stamp);
CREATE INDEX hops_by_end ON hops (until) WHERE until IS NOT NULL;
CREATE INDEX placings ON hops (id) WHERE verb = 'place';
CREATE INDEX present_by_name ON hops (name) WHERE until IS NULL;
CREATE INDEX present_by_place ON hops (surface_key, room_key, name) WHERE until IS NULL;
CREATE INDEX present_by_instance ON hops (instance) WHERE until IS NULL;
CREATE INDEX present_held ON hops (name) WHERE until IS NULL AND held;
CREATE INDEX present_missing ON hops (name) WHERE until IS NULL AND missing;
CREATE INDEX present_inside ON hops (inside) WHERE until IS NULL AND inside IS NOT NULL;

-- What was asked or laid down, in an utterance or a declaration. `body` is a Directive as JSON.
CREATE TABLE directives (stamp REAL NOT NULL, entry INTEGER NOT NULL, kind TEXT NOT NULL, body TEXT NOT NULL);
CREATE INDEX directives_by_stamp ON directives (stamp);
CREATE INDEX directives_by_kind ON directives (kind, stamp);

-- Succeeded deeds that move nothing, such as presses, for counting.
CREATE TABLE deeds (stamp REAL NOT NULL, verb TEXT NOT NULL, object TEXT NOT NULL, guessed INTEGER NOT NULL);
CREATE INDEX deeds_by_stamp ON deeds (stamp);
