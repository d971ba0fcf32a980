/**
 * The ledger's schema, as the changes from each version to the next. A released one is never edited.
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

/**
 * Its migration then packs `factors`, `results` and `stops` into `blocks`, and drops them. `form` is the form of number,
 * as `Form.id`; what belongs to a search has the form of that search, and 0 here if it is a block.
 * `checksums.ts` says what is summed.
 */
export const SCHEMA_2 = `
  -- Sorted maps from an exponent or a divisor to numbers, packed: see shelf.ts.
  CREATE TABLE blocks (
    id INTEGER PRIMARY KEY,
    shelf TEXT NOT NULL,
    form INTEGER NOT NULL,
    owner INTEGER NOT NULL,
    first TEXT NOT NULL,
    checksum INTEGER NOT NULL,
    bytes BLOB NOT NULL
  );
  CREATE UNIQUE INDEX blocksInOrder ON blocks (shelf, form, owner, first);

  -- One for each batch of new factors. Ids have no gaps, and total is the number of factors so far.
  CREATE TABLE arrivals (
    id INTEGER PRIMARY KEY,
    search INTEGER,
    foundAt INTEGER NOT NULL,
    total INTEGER NOT NULL,
    checksum INTEGER NOT NULL
  );
  CREATE TABLE latestFactors (
    id INTEGER PRIMARY KEY,
    form INTEGER NOT NULL,
    exponent TEXT NOT NULL,
    factor TEXT NOT NULL,
    search INTEGER NOT NULL,
    foundAt INTEGER NOT NULL,
    checksum INTEGER NOT NULL
  );

  CREATE TABLE workLists (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    digest TEXT UNIQUE,
    json TEXT,
    usedAt INTEGER NOT NULL,
    checksum INTEGER NOT NULL
  );

  -- See alert-store.ts.
  CREATE TABLE alerts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    channel TEXT NOT NULL,
    event TEXT NOT NULL,
    raisedAt INTEGER NOT NULL,
    text TEXT,
    facts TEXT,
    count INTEGER NOT NULL
  );
  CREATE TABLE alertSubjects (event TEXT, subject TEXT, raisedAt INTEGER NOT NULL, PRIMARY KEY (event, subject)) WITHOUT ROWID;
  CREATE TABLE alertChannels (name TEXT PRIMARY KEY, triedAt INTEGER NOT NULL, restMs INTEGER NOT NULL) WITHOUT ROWID;

  -- See claim-store.ts.
  CREATE TABLE claims (
    exponent TEXT,
    assignment TEXT,
    json TEXT NOT NULL,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (exponent, assignment)
  ) WITHOUT ROWID;

  -- See feed-store.ts.
  CREATE TABLE feeds (
    search INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    source TEXT NOT NULL,
    user TEXT,
    computer TEXT,
    holder TEXT,
    memo TEXT NOT NULL DEFAULT '{}',
    problem TEXT,
    isProven INTEGER NOT NULL DEFAULT 0,
    backlogCount INTEGER NOT NULL DEFAULT 0,
    backlogGhzDays REAL NOT NULL DEFAULT 0,
    acknowledged INTEGER NOT NULL DEFAULT 0,
    factored INTEGER NOT NULL DEFAULT 0,
    ghzDaysCredited REAL NOT NULL DEFAULT 0
  );
  CREATE TABLE assignments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    search INTEGER NOT NULL,
    exponent TEXT NOT NULL,
    fromBits INTEGER NOT NULL,
    toBits INTEGER NOT NULL,
    aid TEXT NOT NULL,
    isCorrection INTEGER NOT NULL,
    ghzDays REAL NOT NULL,
    state TEXT NOT NULL,
    line TEXT,
    hasFactor INTEGER NOT NULL,
    sentAt INTEGER,
    acknowledgedAt INTEGER,
    answer TEXT,
    checksum INTEGER NOT NULL
  );
  CREATE UNIQUE INDEX assignmentsByKey ON assignments (search, exponent, fromBits, toBits, aid, isCorrection);
  CREATE INDEX assignmentsByState ON assignments (search, state, id, exponent, ghzDays);

  -- Their coverage, stops and receipts stay under their ids.
  CREATE TABLE deletedSearches (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, form INTEGER NOT NULL, credit TEXT NOT NULL);

  -- A revoked key stays, as its workers' accounts do. The hash is SHA-256.
  CREATE TABLE keys (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    role TEXT NOT NULL,
    hash TEXT NOT NULL,
    createdAt INTEGER NOT NULL,
    revokedAt INTEGER
  );
  -- Cleared receipts, packed: see key-archive.ts. total is the number of the key's receipts up to this row's last.
  CREATE TABLE keyArchive (key INTEGER NOT NULL, total INTEGER NOT NULL, checksum INTEGER NOT NULL, bytes BLOB NOT NULL);
  CREATE UNIQUE INDEX keyArchiveInOrder ON keyArchive (key, total);
  -- Browsers' sessions whose cookies would otherwise still be good.
  CREATE TABLE signedOut (id TEXT PRIMARY KEY, expiresAt INTEGER NOT NULL) WITHOUT ROWID;
  ALTER TABLE workers ADD COLUMN key INTEGER;
  ALTER TABLE workers ADD COLUMN ghzDays REAL NOT NULL DEFAULT 0;
  ALTER TABLE workers ADD COLUMN paused INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE workers ADD COLUMN forgotten INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE workers ADD COLUMN cardMarks TEXT NOT NULL DEFAULT '[]';
  CREATE INDEX workersByKey ON workers (key);

  -- What a ledger of schema 1 had finished counts as cleared.
  ALTER TABLE receipts ADD COLUMN uncleared INTEGER NOT NULL DEFAULT 0;
  CREATE INDEX receiptsUncleared ON receipts (worker, search) WHERE uncleared;
  -- The newest receipt when the search last skipped work as searched.
  ALTER TABLE searches ADD COLUMN lastBorrowedReceipt INTEGER NOT NULL DEFAULT 0;
  UPDATE searches SET lastBorrowedReceipt = (SELECT coalesce(max(id), 0) FROM receipts) WHERE hasBorrowed;
  -- See finish-times.ts.
  CREATE TABLE finishTimes (
    id INTEGER PRIMARY KEY,
    search INTEGER NOT NULL,
    first TEXT NOT NULL,
    last TEXT NOT NULL,
    finishedAt INTEGER NOT NULL,
    checksum INTEGER NOT NULL
  );
  CREATE INDEX finishTimesInOrder ON finishTimes (search, last);

  ALTER TABLE searches ADD COLUMN form INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE searches ADD COLUMN lastArrival INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE searches ADD COLUMN workList INTEGER;
  ALTER TABLE searches ADD COLUMN share REAL;
  ALTER TABLE searches ADD COLUMN runMs INTEGER DEFAULT 0;
  UPDATE searches SET runMs = NULL WHERE state <> 'queued';
  ALTER TABLE coverage ADD COLUMN form INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE coverage ADD COLUMN checksum INTEGER;
  ALTER TABLE pending ADD COLUMN checksum INTEGER;
  ALTER TABLE units ADD COLUMN checksum INTEGER;
  ALTER TABLE receipts ADD COLUMN checksum INTEGER;
  ALTER TABLE specs ADD COLUMN checksum INTEGER;

  DROP INDEX unitsBySearch;
  CREATE INDEX unitsBySearch ON units (search, firstWorker, cost);
  DROP INDEX coverageOfOne;
  DROP INDEX coverageOfMany;
  CREATE INDEX coverageOfOne ON coverage (form, first) WHERE first = last;
  CREATE INDEX coverageOfMany ON coverage (form, last, first) WHERE first < last;
  CREATE INDEX pendingOfOne ON pending (search, first) WHERE first = last;
  CREATE INDEX pendingOfMany ON pending (search, last, first) WHERE first < last;
`;

/** `from-schema-2.ts` then empties `claims`, `assignments` and the shelf of reports into the new stores, and drops them. */
export const SCHEMA_3 = `
  -- The least and the greatest exponent of a receipt's regions.
  ALTER TABLE receipts ADD COLUMN first TEXT;
  ALTER TABLE receipts ADD COLUMN last TEXT;
  UPDATE receipts SET (first, last) =
    (SELECT min(region.value ->> 'first'), max(region.value ->> 'last') FROM json_each(regions) AS region);
  CREATE INDEX receiptsUnclearedInOrder ON receipts (search, last, first) WHERE uncleared;
  -- See receipt-store.ts.
  ALTER TABLE receipts ADD COLUMN stops TEXT;
  ALTER TABLE receipts ADD COLUMN missingFactors REAL NOT NULL DEFAULT 0;
  ALTER TABLE receipts ADD COLUMN isShort INTEGER NOT NULL DEFAULT 0;
  -- It now also holds the receipts of workers without a key: see receipt-archive.ts.
  ALTER TABLE keyArchive ADD COLUMN worker INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE keyArchive ADD COLUMN first TEXT;
  ALTER TABLE keyArchive ADD COLUMN last TEXT;
  DROP INDEX keyArchiveInOrder;
  CREATE UNIQUE INDEX keyArchiveInOrder ON keyArchive (key, worker, total);
  -- A quarantine for a missed factor, as JSON, until a dispatcher has told of it.
  ALTER TABLE workers ADD COLUMN untold TEXT;
  ALTER TABLE workers ADD COLUMN version TEXT;

  -- See source-store.ts. What they say is on the shelf "statements".
  CREATE TABLE sources (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    search INTEGER,
    importKey TEXT UNIQUE,
    createdAt INTEGER NOT NULL,
    factors INTEGER NOT NULL DEFAULT 0,
    exponents INTEGER NOT NULL DEFAULT 0,
    first TEXT,
    last TEXT,
    digest INTEGER NOT NULL DEFAULT 0,
    isWithdrawn INTEGER NOT NULL DEFAULT 0
  );
  CREATE INDEX sourcesWithdrawn ON sources (id) WHERE isWithdrawn;
  CREATE INDEX sourcesBySearch ON sources (search);
  CREATE TABLE leanings (source INTEGER, search INTEGER, PRIMARY KEY (source, search)) WITHOUT ROWID;

  -- See signer-store.ts.
  CREATE TABLE signers (
    id INTEGER PRIMARY KEY,
    version TEXT NOT NULL,
    user TEXT NOT NULL,
    computer TEXT NOT NULL,
    UNIQUE (version, user, computer)
  );

  -- See feed-store.ts.
  ALTER TABLE feeds ADD COLUMN assumesLowerLevels INTEGER NOT NULL DEFAULT 0;
  CREATE TABLE tickets (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    search INTEGER NOT NULL,
    exponent TEXT NOT NULL,
    fromBits INTEGER NOT NULL,
    toBits INTEGER NOT NULL,
    aid TEXT NOT NULL,
    ghzDays REAL NOT NULL,
    state TEXT NOT NULL,
    line TEXT,
    answer TEXT,
    checksum INTEGER NOT NULL
  );
  CREATE UNIQUE INDEX ticketsByKey ON tickets (search, exponent, fromBits, toBits, aid);
  CREATE INDEX ticketsByState ON tickets (search, state, id, exponent, ghzDays);
  INSERT INTO sqlite_sequence SELECT 'tickets', seq FROM sqlite_sequence WHERE name = 'assignments';

  DROP INDEX coverageOfOne;
`;
