-- The folders outside the store that hold what models made of its facts. See store/caches.py.
CREATE TABLE caches (folder TEXT PRIMARY KEY) WITHOUT ROWID;
