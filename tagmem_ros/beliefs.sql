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
    surface TEXT NOT NULL,
    robot TEXT NOT NULL  -- here and below, empty for this store's own
);
CREATE INDEX entries_by_stamp ON entries (kind, stamp);
CREATE INDEX entries_by_model ON entries (stamp, verb) WHERE source = 'model';
CREATE INDEX entries_by_robot ON entries (robot, kind, stamp);  -- so that a late fact passes over no other robot's

CREATE TABLE tags (
    tag TEXT NOT NULL,
    stamp REAL NOT NULL,
    entry INTEGER NOT NULL,
    PRIMARY KEY (tag, stamp, entry)
) WITHOUT ROWID;

-- The vocabulary: each tag and tracked object, with a name for it in plain words.
CREATE TABLE names (tag TEXT PRIMARY KEY, name TEXT NOT NULL) WITHOUT ROWID;
-- Its index: each cue of each name, after the facet. See language/cues.py.
CREATE TABLE cues (cue TEXT NOT NULL, tag TEXT NOT NULL, PRIMARY KEY (cue, tag)) WITHOUT ROWID;

-- Where each robot was, by its own reports.
CREATE TABLE arrivals (
    stamp REAL NOT NULL, entry INTEGER NOT NULL, room TEXT NOT NULL, surface TEXT NOT NULL, robot TEXT NOT NULL
);
CREATE INDEX arrivals_by_stamp ON arrivals (robot, stamp, entry);

-- One for each observation. The columns are those of State in observations.py, then its keys.
CREATE TABLE states (
    id INTEGER PRIMARY KEY,
    stamp REAL NOT NULL,
    verb TEXT NOT NULL,
    actor TEXT NOT NULL,
    is_vague INTEGER NOT NULL,
    arrives INTEGER NOT NULL,
    is_visit INTEGER NOT NULL,
    status TEXT NOT NULL,
    name TEXT NOT NULL,
    label TEXT NOT NULL,
    kind TEXT NOT NULL,
    vote TEXT NOT NULL,
    sure REAL NOT NULL,
    instance TEXT NOT NULL,
    mover TEXT NOT NULL,
    room TEXT NOT NULL,
    surface TEXT NOT NULL,
    container TEXT NOT NULL,
    inside INTEGER,
    confidence REAL NOT NULL,
    tie REAL NOT NULL,
    source TEXT NOT NULL,
    entry INTEGER NOT NULL,
    told REAL NOT NULL,
    seen REAL NOT NULL,
    since REAL NOT NULL,
    x REAL, y REAL, z REAL,
    radius REAL NOT NULL,
    cell TEXT NOT NULL,
    views TEXT NOT NULL,
    is_seen INTEGER NOT NULL,
    absence REAL NOT NULL,
    robot TEXT NOT NULL,
    continues INTEGER NOT NULL,
    root INTEGER NOT NULL,
    track INTEGER NOT NULL,
    until REAL NOT NULL,
    next INTEGER NOT NULL,
    name_key TEXT NOT NULL,
    label_key TEXT NOT NULL,
    spot TEXT NOT NULL,
    visible_in TEXT NOT NULL
);
CREATE INDEX states_by_track ON states (track, stamp);
CREATE INDEX arriving ON states (track, stamp) WHERE arrives;
CREATE INDEX visits ON states (track, stamp) WHERE is_visit;
-- Those that stood at a moment, by each key. See `_DIGITS` in states.py.
CREATE INDEX states_by_name_key ON states (name_key, length(CAST(until - stamp AS INT)), until, told)
WHERE name_key != '';
CREATE INDEX states_by_label_key ON states (label_key, length(CAST(until - stamp AS INT)), until, told)
WHERE label_key != '';
CREATE INDEX states_by_kind ON states (kind, length(CAST(until - stamp AS INT)), until, told)
WHERE kind != '';
CREATE INDEX states_by_instance ON states (instance, length(CAST(until - stamp AS INT)), until, told)
WHERE instance != '';
CREATE INDEX states_by_spot ON states (spot, length(CAST(until - stamp AS INT)), until, name_key, told)
WHERE spot != '';
CREATE INDEX states_by_visible_in ON states (visible_in, length(CAST(until - stamp AS INT)), until, told)
WHERE visible_in != '';
CREATE INDEX present ON states (name_key || label != '', stamp) WHERE next = 0 AND status IN ('there', 'held');
CREATE INDEX merges ON states (track) WHERE verb = 'merge';
CREATE INDEX merges_by_root ON states (root, stamp) WHERE verb = 'merge';
CREATE INDEX contents ON states (next, inside) WHERE inside;
CREATE INDEX placings ON states (source = 'model', stamp) WHERE verb = 'place';
CREATE INDEX absent ON states (stamp) WHERE next = 0 AND NOT status IN ('there', 'held');

-- It changes with any detection that a track has, so that appearances can be kept in memory until then.
CREATE TABLE edition (mark INTEGER NOT NULL);
INSERT INTO edition VALUES (random());
CREATE TRIGGER IF NOT EXISTS view_changes AFTER UPDATE ON detections BEGIN
    UPDATE edition SET mark = random();
END;
CREATE TRIGGER IF NOT EXISTS view_goes AFTER DELETE ON detections BEGIN
    UPDATE edition SET mark = random() WHERE EXISTS (SELECT 1 FROM states WHERE id = old.id);
END;

-- The keys under which each fact looked for states. A change before `since` cannot alter what it made of them.
CREATE TABLE lookups (
    key TEXT NOT NULL,
    stamp REAL NOT NULL,
    entry INTEGER NOT NULL,
    since REAL NOT NULL,
    PRIMARY KEY (key, stamp, entry)
) WITHOUT ROWID;
CREATE INDEX lookups_by_entry ON lookups (entry);

-- The version of all beliefs from each stamp on. See objects/track_cache.py.
CREATE TABLE rewrites (since REAL PRIMARY KEY, version INTEGER NOT NULL) WITHOUT ROWID;

-- When each room and surface was looked at, and what was sought there in vain. See places/looks.py.
CREATE TABLE looks (
    spot TEXT NOT NULL, stamp REAL NOT NULL, entry INTEGER NOT NULL, is_open INTEGER NOT NULL,
    PRIMARY KEY (spot, stamp, entry)
) WITHOUT ROWID;
CREATE INDEX looks_by_entry ON looks (entry);
CREATE TABLE misses (
    sought TEXT NOT NULL, stamp REAL NOT NULL, entry INTEGER NOT NULL,
    room TEXT NOT NULL, surface TEXT NOT NULL, is_search INTEGER NOT NULL,
    PRIMARY KEY (sought, stamp, entry, room, surface)
) WITHOUT ROWID;
CREATE INDEX misses_by_entry ON misses (entry);

-- How each track looks, for a search by sight. One that has ended has no vector. See objects/nearest.py.
CREATE TABLE track_vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT, track INTEGER NOT NULL UNIQUE, seen REAL NOT NULL, vector BLOB
);

-- What was asked or laid down, in an utterance or a declaration. `body` is a Directive as JSON.
CREATE TABLE directives (
    stamp REAL NOT NULL, entry INTEGER NOT NULL, kind TEXT NOT NULL, body TEXT NOT NULL, robot TEXT NOT NULL
);
CREATE INDEX directives_by_stamp ON directives (stamp);
CREATE INDEX directives_by_kind ON directives (kind, stamp);

-- This robot's succeeded steps that move nothing, such as presses, for counting.
CREATE TABLE repeats (
    stamp REAL NOT NULL, entry INTEGER NOT NULL, verb TEXT NOT NULL, object TEXT NOT NULL, times INTEGER NOT NULL,
    PRIMARY KEY (stamp, entry, verb, object)
) WITHOUT ROWID;
CREATE INDEX repeats_by_verb ON repeats (verb, stamp);

-- What a person, a report or a model called the room or the surface at a point. See labels.py.
CREATE TABLE labels (
    entry INTEGER NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    named_by TEXT NOT NULL,
    x REAL NOT NULL, y REAL NOT NULL, z REAL NOT NULL,
    chance REAL NOT NULL,
    stamp REAL NOT NULL,
    PRIMARY KEY (named_by, entry, kind, x, y)
) WITHOUT ROWID;
CREATE INDEX voted_labels ON labels (x) WHERE named_by = 'model';
