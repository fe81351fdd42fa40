-- What a model made of a question, under the question's digest. See store/readings.py.
CREATE TABLE readings (question TEXT NOT NULL UNIQUE, up_to INTEGER NOT NULL, stamp REAL NOT NULL, text TEXT NOT NULL);

-- What vision-language models said of each snapshot: a Note of notes.py, as JSON.
CREATE TABLE notes (snapshot INTEGER PRIMARY KEY REFERENCES facts ON DELETE CASCADE, body TEXT NOT NULL);
CREATE TRIGGER share_notes AFTER INSERT ON notes BEGIN
    INSERT OR REPLACE INTO unshared (fact) SELECT id FROM facts, meta
    WHERE meta.key = 'fleet' AND robot IS NULL AND id = new.snapshot;
END;
