-- One row for each key: times are comparable only within a study.
CREATE TABLE studies (
  id INTEGER PRIMARY KEY,
  workload TEXT NOT NULL,
  kind TEXT NOT NULL,
  source_hash TEXT NOT NULL,
  generator_version INTEGER NOT NULL,
  sizes TEXT NOT NULL,           -- JSON object
  cases TEXT NOT NULL,           -- JSON object
  device TEXT NOT NULL,
  multiprocessors INTEGER NOT NULL,
  memory_bytes INTEGER NOT NULL,
  backend TEXT NOT NULL,
  compiler TEXT NOT NULL,
  target TEXT NOT NULL,
  timer TEXT NOT NULL,
  cache TEXT NOT NULL,
  space TEXT NOT NULL,           -- JSON: the parameters, and the constraints as text
  default_config TEXT NOT NULL,  -- JSON object
  UNIQUE (workload, kind, source_hash, generator_version, sizes, cases, device, multiprocessors,
          memory_bytes, backend, compiler, target, timer, cache)
) STRICT;

-- One row for each time that a command worked on a study.
CREATE TABLE runs (
  id INTEGER PRIMARY KEY,
  study INTEGER NOT NULL REFERENCES studies,
  started TEXT NOT NULL,         -- UTC, ISO 8601
  host TEXT NOT NULL,
  driver TEXT NOT NULL,
  version TEXT NOT NULL,
  command TEXT NOT NULL,         -- JSON array
  strategy TEXT NOT NULL,
  seed INTEGER NOT NULL
) STRICT;
CREATE INDEX runs_by_study ON runs (study, started);

CREATE TABLE trials (
  id INTEGER PRIMARY KEY,
  study INTEGER NOT NULL REFERENCES studies,
  run INTEGER NOT NULL REFERENCES runs,
  finished TEXT NOT NULL,
  config TEXT NOT NULL,          -- JSON object, sorted by name
  status TEXT NOT NULL,
  time_ms REAL,                  -- the median of the search's samples
  compile_ms REAL NOT NULL,
  resources TEXT NOT NULL,       -- JSON array, an object for each kernel
  log TEXT NOT NULL,
  UNIQUE (study, config),
  CHECK (status = 'ok' OR time_ms IS NULL),
  CHECK (status <> 'ok' OR (time_ms IS NOT NULL AND time_ms > 0 AND time_ms < 1e300))
) STRICT;
CREATE INDEX trials_by_time ON trials (study, time_ms) WHERE status = 'ok';

CREATE TABLE measurements (
  id INTEGER PRIMARY KEY,
  trial INTEGER NOT NULL REFERENCES trials,
  run INTEGER NOT NULL REFERENCES runs,
  purpose TEXT NOT NULL,
  samples_ms TEXT NOT NULL,      -- JSON array
  kernel_ms TEXT NOT NULL        -- JSON object
) STRICT;
CREATE INDEX measurements_by_trial ON measurements (trial);

-- The outcome of each study's latest final.
CREATE TABLE standings (
  study INTEGER NOT NULL REFERENCES studies,
  place INTEGER NOT NULL,
  trial INTEGER NOT NULL REFERENCES trials,
  run INTEGER NOT NULL REFERENCES runs,
  time_ms REAL NOT NULL,
  low_ms REAL NOT NULL,
  high_ms REAL NOT NULL,
  tied INTEGER NOT NULL,         -- 1 for the winner, and for all not shown to be slower
  PRIMARY KEY (study, place)
) STRICT;
