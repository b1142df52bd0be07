-- What variants were held against: reference, default, checker, exit_status, recording or none.
ALTER TABLE studies ADD COLUMN checked_by TEXT NOT NULL DEFAULT 'reference';
-- JSON objects: each metric's formula, and what a user's kernel knows as device.NAME.
ALTER TABLE studies ADD COLUMN metrics TEXT NOT NULL DEFAULT '{}';
ALTER TABLE studies ADD COLUMN properties TEXT NOT NULL DEFAULT '{}';

-- Of one run, where it was measured.
ALTER TABLE trials ADD COLUMN energy_j REAL;
ALTER TABLE measurements ADD COLUMN energy_j REAL;

-- A study has standings for each objective.
ALTER TABLE standings RENAME TO standings_1;
CREATE TABLE standings (
  study INTEGER NOT NULL REFERENCES studies,
  place INTEGER NOT NULL,
  trial INTEGER NOT NULL REFERENCES trials,
  run INTEGER NOT NULL REFERENCES runs,
  time_ms REAL NOT NULL,
  low_ms REAL NOT NULL,
  high_ms REAL NOT NULL,
  tied INTEGER NOT NULL,         -- 1 for the winner, and for all not shown to be worse
  objective TEXT NOT NULL,       -- its formula, such as time_ms
  energy_j REAL,
  PRIMARY KEY (study, objective, place)
) STRICT;
INSERT INTO standings SELECT *, 'time_ms', NULL FROM standings_1;
DROP TABLE standings_1;
