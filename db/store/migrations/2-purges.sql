-- The runs that an admin removed for good. Nothing of them is kept but the id, so that they are not stored again.
CREATE TABLE purged_runs (
  id     TEXT PRIMARY KEY,
  purged TEXT NOT NULL
) STRICT, WITHOUT ROWID;
