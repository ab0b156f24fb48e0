-- What is derived from the runs is made anew, by upgrade_from_format_1(), which also rewrites the stored records.
DELETE FROM policy_files;
DELETE FROM evidence;
DELETE FROM lines;
DELETE FROM builds;
DROP TABLE newest_results;

-- The row of the build's first run. It orders builds of one version, which no clock may do.
ALTER TABLE builds ADD COLUMN arrival INTEGER NOT NULL DEFAULT 0;

-- A ResultRecord for each test on each build, and the result that stands by it.
CREATE TABLE standing_results (
  device            INTEGER NOT NULL,
  test              INTEGER NOT NULL,
  run               INTEGER NOT NULL,
  position          INTEGER NOT NULL,
  measured_run      INTEGER,  -- With the next five, the record's measurement. Null if the test has only failed.
  measured_position INTEGER,
  passed            INTEGER,
  tool              INTEGER,
  started           INTEGER,
  shader            INTEGER,
  failures          BLOB,     -- Encoded. Null if it has never failed.
  PRIMARY KEY (device, test)
) STRICT, WITHOUT ROWID;

-- Has a row until the bytes that the upgrade deleted have left the files.
CREATE TABLE unfinished_upgrade (from_format INTEGER NOT NULL) STRICT;
