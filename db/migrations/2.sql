-- What variants were held against: reference, default, checker, exit_status, recording or none.
ALTER TABLE studies ADD COLUMN checked_by TEXT NOT NULL DEFAULT 'reference';
-- JSON objects: each metric's formula, and what a user's kernel knows as device.NAME.
ALTER TABLE studies ADD COLUMN metrics TEXT NOT NULL DEFAULT '{}';
ALTER TABLE studies ADD COLUMN properties TEXT NOT NULL DEFAULT '{}';

-- JSON: the constraints, macros and launches as expressions of the parameters and the sizes.
ALTER TABLE studies ADD COLUMN recipe TEXT NOT NULL DEFAULT '{}';

-- Of one run, where it was measured.
ALTER TABLE trials ADD COLUMN energy_j REAL;
ALTER TABLE measurements ADD COLUMN energy_j REAL;

-- JSON object: the GPU's clocks, temperature, throttle reasons and other processes.
ALTER TABLE measurements ADD COLUMN conditions TEXT;

-- Every final's standings are kept, for each objective.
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
  PRIMARY KEY (study, objective, run, place)
) STRICT;
INSERT INTO standings SELECT *, 'time_ms', NULL FROM standings_1;
DROP TABLE standings_1;
CREATE INDEX standings_by_trial ON standings (trial);

-- The configs that are being tried, or were when their run was cut off.
CREATE TABLE attempts (
  study INTEGER NOT NULL REFERENCES studies,
  config TEXT NOT NULL,
  host TEXT NOT NULL,
  boot TEXT NOT NULL,            -- the kernel's boot_id
  reboots INTEGER NOT NULL,      -- how often the host went down during an earlier attempt
  PRIMARY KEY (study, config)
) STRICT, WITHOUT ROWID;

-- One row for each time that a campaign file, or a shard of it, was run.
CREATE TABLE campaigns (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  shard INTEGER NOT NULL,
  shards INTEGER NOT NULL,
  host TEXT NOT NULL,
  started TEXT NOT NULL,
  seen TEXT NOT NULL,            -- its latest sign of life
  deadline TEXT,
  ending TEXT,                   -- NULL while it runs, and if it was killed
  UNIQUE (name, shard, shards, host, started)
) STRICT;

-- One row for each problem of a campaign on each model of device.
CREATE TABLE jobs (
  campaign INTEGER NOT NULL REFERENCES campaigns,
  number INTEGER NOT NULL,
  title TEXT NOT NULL,
  device TEXT NOT NULL,
  state TEXT NOT NULL,           -- waiting, searching, finished, skipped or failed
  note TEXT NOT NULL,
  study INTEGER REFERENCES studies,
  objective TEXT NOT NULL,
  before_config TEXT,            -- the winner before the campaign, and its time
  before_ms REAL,
  PRIMARY KEY (campaign, number)
) STRICT;

-- The finals that are not out of date: their winner has been in no later one. A merged database may
-- have several for one study.
CREATE VIEW current_finals AS
SELECT w.study, w.objective, w.run, w.trial, w.time_ms, w.low_ms, w.high_ms, r.started
FROM (SELECT s.*, min(place) FROM standings s JOIN trials t ON t.id = s.trial
      WHERE t.status = 'ok' GROUP BY s.study, s.objective, s.run) w
JOIN runs r ON r.id = w.run
WHERE NOT EXISTS (
  SELECT 1 FROM standings s INDEXED BY standings_by_trial JOIN runs later ON later.id = s.run
  WHERE s.trial = w.trial AND s.objective = w.objective
    AND (later.started, later.id) > (r.started, r.id));

CREATE VIEW results AS
SELECT t.id AS trial, t.study, workload, sizes, cases, device, backend, compiler, timer, cache,
       checked_by, config, status, time_ms, energy_j, finished, resources, log
FROM trials t JOIN studies s ON s.id = t.study;

CREATE VIEW winners AS
SELECT f.study, workload, sizes, cases, device, backend, compiler, timer, cache, checked_by, config,
       min(f.time_ms) AS time_ms, low_ms, high_ms, f.started AS measured
FROM current_finals f JOIN results r ON r.trial = f.trial
WHERE objective = 'time_ms' GROUP BY f.study;

-- The revisions that `bench` has measured. They are in the order of `started`.
CREATE TABLE labels (name TEXT PRIMARY KEY, started TEXT NOT NULL) STRICT;

-- One row for each benchmark in each process.
CREATE TABLE benchmarks (
  label TEXT NOT NULL REFERENCES labels,
  name TEXT NOT NULL,
  device TEXT NOT NULL,
  timer TEXT NOT NULL,
  cache TEXT NOT NULL,
  session TEXT NOT NULL,         -- the same for all that one command measured in turn
  process INTEGER NOT NULL,
  stored TEXT NOT NULL,
  samples_ms TEXT NOT NULL,      -- JSON array
  error TEXT NOT NULL,
  facts TEXT NOT NULL,           -- JSON object: config, source, compiler, registers and so on
  UNIQUE (label, name, device, timer, cache, session, process)
) STRICT;

-- The labels that have been accepted as a benchmark's baseline.
CREATE TABLE accepted (
  label TEXT NOT NULL REFERENCES labels,
  name TEXT NOT NULL,
  PRIMARY KEY (label, name)
) STRICT, WITHOUT ROWID;

-- Hardware counters.
CREATE TABLE profiles (
  study INTEGER NOT NULL REFERENCES studies,
  config TEXT NOT NULL,
  stored TEXT NOT NULL,
  time_ms REAL NOT NULL,         -- measured without the counters
  counters TEXT NOT NULL,        -- JSON object, by metric name
  PRIMARY KEY (study, config)
) STRICT;
