-- Each distinct report that was stored, so that storing it again changes nothing.
CREATE TABLE reports (
  hash   TEXT PRIMARY KEY,
  device INTEGER NOT NULL REFERENCES devices
) STRICT, WITHOUT ROWID;

-- Something that a device may advertise: an extension, a feature or limit with one value, or a matrix shape. Tens of
-- thousands of reports have only some thousand facts among them.
CREATE TABLE facts (
  row   INTEGER PRIMARY KEY,
  kind  TEXT NOT NULL,
  name  TEXT NOT NULL,
  value INTEGER NOT NULL,  -- The bits of an unsigned number.
  UNIQUE (name, kind, value)
) STRICT;

-- Which devices have a fact: a bit for each of 1,024 consecutive rows of `devices`. A search reads only the facts that
-- it names.
CREATE TABLE fact_devices (
  fact  INTEGER NOT NULL,
  block INTEGER NOT NULL,
  bits  BLOB NOT NULL,  -- Without its trailing zero bytes.
  PRIMARY KEY (fact, block)
) STRICT, WITHOUT ROWID;
