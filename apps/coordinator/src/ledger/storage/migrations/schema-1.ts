/**
 * The first schema. Released, and so never edited.
 *
 * Numbers that may pass 2^53 are decimal text, padded with zeros wherever they are compared. Times are milliseconds
 * since 1970. Every part of a search is in exactly one of `pending`, `units` and `coverage`, unless it was skipped.
 */
export const SCHEMA_1 = `
  CREATE TABLE searches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    name TEXT,
    summary TEXT NOT NULL,
    briefSpec TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    version TEXT NOT NULL,
    state TEXT NOT NULL,
    error TEXT,
    priority INTEGER NOT NULL,
    createdAt INTEGER NOT NULL,
    finishedAt INTEGER,
    lastKnownFactor INTEGER NOT NULL,
    hasBorrowed INTEGER NOT NULL DEFAULT 0,
    totalCost REAL NOT NULL DEFAULT 0,
    pendingCost REAL NOT NULL DEFAULT 0,
    doneCost REAL NOT NULL DEFAULT 0,
    work TEXT NOT NULL DEFAULT '0',
    credit TEXT NOT NULL DEFAULT '0',
    expectedFactors REAL NOT NULL DEFAULT 0,
    rowCount INTEGER NOT NULL DEFAULT 0
  );
  CREATE INDEX searchesByState ON searches (state);
  CREATE INDEX searchesByFingerprint ON searches (fingerprint);

  -- Apart from the search, which is rewritten for every unit: a work file's spec runs to megabytes.
  CREATE TABLE specs (search INTEGER PRIMARY KEY, json TEXT NOT NULL);
  CREATE TABLE idempotencyKeys (key TEXT PRIMARY KEY, search INTEGER NOT NULL) WITHOUT ROWID;

  -- Work not yet cut into units, or handed back.
  CREATE TABLE pending (
    id INTEGER PRIMARY KEY,
    search INTEGER NOT NULL,
    position INTEGER NOT NULL,
    first TEXT NOT NULL,
    last TEXT NOT NULL,
    depthUnit TEXT,
    depthFrom TEXT,
    depthTo TEXT,
    cost REAL NOT NULL,
    strikes INTEGER NOT NULL,
    failedOn TEXT NOT NULL
  );
  CREATE INDEX pendingInOrder ON pending (search, position, first, depthFrom);
  CREATE INDEX pendingRetries ON pending (search) WHERE failedOn <> '[]';

  -- Open units. One with a firstWorker is the second run of a unit already recorded, and may await a session.
  CREATE TABLE units (
    id TEXT PRIMARY KEY,
    search INTEGER NOT NULL,
    session TEXT,
    position INTEGER NOT NULL,
    cost REAL NOT NULL,
    strikes INTEGER NOT NULL,
    failedOn TEXT NOT NULL,
    runTwice INTEGER NOT NULL,
    firstWorker INTEGER,
    regions TEXT NOT NULL,
    unit TEXT NOT NULL,
    firstResult TEXT
  );
  CREATE INDEX unitsBySearch ON units (search);
  CREATE INDEX unitsBySession ON units (session);

  -- Finished trial factoring, merged. It counts only up to its search's stops.
  CREATE TABLE coverage (
    id INTEGER PRIMARY KEY,
    search INTEGER NOT NULL,
    first TEXT NOT NULL,
    last TEXT NOT NULL,
    depthUnit TEXT NOT NULL,
    depthFrom TEXT NOT NULL,
    depthTo TEXT NOT NULL,
    finishedAt INTEGER NOT NULL
  );
  CREATE INDEX coverageOfOne ON coverage (first) WHERE first = last;
  CREATE INDEX coverageOfMany ON coverage (last) WHERE first < last;
  CREATE INDEX coverageBySearch ON coverage (search, last);

  CREATE TABLE results (search INTEGER, key TEXT, value TEXT, PRIMARY KEY (search, key, value)) WITHOUT ROWID;
  CREATE TABLE stops (search INTEGER, key TEXT, value TEXT NOT NULL, PRIMARY KEY (search, key)) WITHOUT ROWID;
  CREATE TABLE factors (
    id INTEGER PRIMARY KEY,
    exponent TEXT NOT NULL,
    factor TEXT NOT NULL,
    search INTEGER,
    foundAt INTEGER NOT NULL,
    UNIQUE (exponent, factor)
  );

  -- Imports can run to millions, and the latest finds are read every second.
  CREATE INDEX factorsFound ON factors (id) WHERE search IS NOT NULL;

  CREATE TABLE workers (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    session TEXT NOT NULL,
    host TEXT NOT NULL,
    engine TEXT,
    refusal TEXT,
    quarantine TEXT,
    lastSeenAt INTEGER NOT NULL,
    unitsDone INTEGER NOT NULL DEFAULT 0,
    witnessesFound INTEGER NOT NULL DEFAULT 0,
    witnessesExpected REAL NOT NULL DEFAULT 0,
    tally TEXT,
    lastSoundReceipt INTEGER NOT NULL DEFAULT 0
  );
  CREATE INDEX workersByName ON workers (name);
  CREATE TABLE contributions (
    search INTEGER,
    worker INTEGER,
    units INTEGER NOT NULL,
    PRIMARY KEY (search, worker)
  ) WITHOUT ROWID;

  -- What each worker has done since it was last known good: a quarantine takes exactly this back.
  CREATE TABLE receipts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    worker INTEGER NOT NULL,
    search INTEGER NOT NULL,
    position INTEGER NOT NULL,
    regions TEXT NOT NULL,
    cost REAL NOT NULL,
    work TEXT NOT NULL,
    credit TEXT NOT NULL,
    expectedFactors REAL NOT NULL
  );
  CREATE INDEX receiptsByWorker ON receipts (worker, id);

  CREATE TABLE minutes (minute INTEGER PRIMARY KEY, ghzDays REAL NOT NULL);
`;
