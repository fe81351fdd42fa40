-- What a model made of a question, under the question's digest. See store/readings.py.
CREATE TABLE readings (question TEXT NOT NULL UNIQUE, up_to INTEGER NOT NULL, stamp REAL NOT NULL, text TEXT NOT NULL);
