/**
 * The changes from schema 1. Released, and so never edited. `form` is the form of number, as `Form.id`; what belongs to
 * a search has the form of that search, and 0 here if it is a block.
 */
export const SCHEMA_2 = `
  -- Sorted maps from an exponent or a divisor to numbers, packed: see block-map.ts.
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

  -- The result that each line of a work file was given.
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
  -- Cleared receipts, packed: see receipt-archive.ts. total is the number of the key's receipts up to this row's last.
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
