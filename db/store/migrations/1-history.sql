-- A GPU model under one driver build and set-up, whether it was probed or only reported.
CREATE TABLE devices (
  row           INTEGER PRIMARY KEY,
  key           TEXT NOT NULL UNIQUE,
  model         TEXT NOT NULL,
  raw_version   INTEGER,
  name          TEXT NOT NULL,
  driver        TEXT,
  version       TEXT,
  version_order TEXT NOT NULL,  -- Sorts as the decoded versions do.
  device        BLOB NOT NULL,  -- Packed.
  setup         BLOB NOT NULL   -- Packed.
) STRICT;
CREATE INDEX devices_by_model ON devices (model, version_order, name, driver, version);  -- All that a search reads.
CREATE INDEX devices_by_name ON devices (name, version_order);

CREATE TABLE tokens (
  row     INTEGER PRIMARY KEY,
  name    TEXT NOT NULL UNIQUE,
  sha256  TEXT NOT NULL UNIQUE,
  admin   INTEGER NOT NULL,
  created TEXT NOT NULL,
  revoked TEXT
) STRICT;

CREATE TABLE runs (
  row       INTEGER PRIMARY KEY,
  id        TEXT NOT NULL UNIQUE,
  device    INTEGER NOT NULL REFERENCES devices,
  model     TEXT NOT NULL,
  started   TEXT NOT NULL,
  received  TEXT NOT NULL,
  suite     TEXT NOT NULL,
  token     INTEGER REFERENCES tokens,
  results   INTEGER NOT NULL,
  passed    INTEGER NOT NULL,
  failed    INTEGER NOT NULL,
  retracted TEXT  -- Why. Null while the run counts.
) STRICT;
CREATE INDEX runs_by_time ON runs (started, id);
CREATE INDEX runs_by_device ON runs (device, started, id);
CREATE INDEX runs_by_model ON runs (model, started, id);
CREATE INDEX runs_by_token ON runs (token, started, id);

-- The record itself. The tables that follow are derived from it.
CREATE TABLE run_bodies (
  run  INTEGER PRIMARY KEY REFERENCES runs,
  body BLOB NOT NULL  -- Packed, then compressed.
) STRICT;

CREATE TABLE tests (
  row  INTEGER PRIMARY KEY,
  name TEXT NOT NULL UNIQUE  -- CASE@VARIANT, after "ENGINE:" for another engine's.
) STRICT;

-- Clustered by run and without another index, so that an upload appends however long the history is.
CREATE TABLE results (
  run       INTEGER NOT NULL,
  test      INTEGER NOT NULL,
  position  INTEGER NOT NULL,  -- Among the run's results.
  outcome   TEXT NOT NULL,
  shader    TEXT NOT NULL,
  median_us REAL,
  low_us    REAL,
  high_us   REAL,
  PRIMARY KEY (run, test, position)
) STRICT, WITHOUT ROWID;

-- The devices that have runs which count.
CREATE TABLE builds (
  device    INTEGER PRIMARY KEY REFERENCES devices,
  line      TEXT NOT NULL,  -- Shared by the builds that differ only in the driver's version.
  runs      INTEGER NOT NULL,
  first_run TEXT NOT NULL,
  last_run  TEXT NOT NULL
) STRICT;
CREATE INDEX builds_by_line ON builds (line);

-- For each test on each build, the newest failure and the newest other measurement.
CREATE TABLE newest_results (
  device   INTEGER NOT NULL,
  test     INTEGER NOT NULL,
  failed   INTEGER NOT NULL,
  run      INTEGER NOT NULL,
  position INTEGER NOT NULL,
  PRIMARY KEY (device, test, failed)
) STRICT, WITHOUT ROWID;

-- How the newest build of each line compares with the one before.
CREATE TABLE lines (
  line     TEXT PRIMARY KEY,
  newest   INTEGER NOT NULL REFERENCES devices,
  previous INTEGER REFERENCES devices,
  changes  TEXT NOT NULL  -- JSON.
) STRICT;

-- What policy is derived from. `generation` counts changes, so that a policy file takes only what is new to it.
CREATE TABLE evidence (
  device     INTEGER PRIMARY KEY REFERENCES devices,
  generation INTEGER NOT NULL UNIQUE,
  summary    BLOB  -- Null once every run is retracted.
) STRICT;

CREATE TABLE policy_files (
  name        TEXT PRIMARY KEY,
  generation  INTEGER NOT NULL,
  fingerprint TEXT NOT NULL  -- Tells whether the file is still the one that was written.
) STRICT;
