/** The changes from schema 2. */
export const SCHEMA_3 = `
  -- The least and the greatest exponent of a receipt's regions.
  ALTER TABLE receipts ADD COLUMN first TEXT;
  ALTER TABLE receipts ADD COLUMN last TEXT;
  UPDATE receipts SET (first, last) =
    (SELECT min(region.value ->> 'first'), max(region.value ->> 'last') FROM json_each(regions) AS region);
  CREATE INDEX receiptsUnclearedInOrder ON receipts (search, last, first) WHERE uncleared;
  -- See receipt-store.ts.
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

  -- See source-store.ts. What they say is in the block map "statements".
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

  -- See selection-store.ts. Their single exponents are in the block map "selected".
  CREATE TABLE selections (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    draftKey TEXT UNIQUE,
    digest TEXT UNIQUE,
    json TEXT NOT NULL,
    usedAt INTEGER NOT NULL,
    checksum INTEGER NOT NULL
  );
  CREATE TABLE searchSelections (search INTEGER PRIMARY KEY, selection INTEGER NOT NULL, checksum INTEGER NOT NULL);

  -- The search that has submitted this one as a part of its own work.
  ALTER TABLE searches ADD COLUMN parent INTEGER;
  CREATE INDEX searchesByParent ON searches (parent, state) WHERE parent IS NOT NULL;

  -- See chain-store.ts and conclusion-store.ts.
  CREATE TABLE chains (
    search INTEGER NOT NULL,
    exponent INTEGER NOT NULL,
    isOwn INTEGER NOT NULL,
    cost REAL NOT NULL,
    reservedBytes INTEGER NOT NULL,
    faults INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    json TEXT NOT NULL
  );
  CREATE UNIQUE INDEX chainsInOrder ON chains (search, exponent);
  CREATE INDEX chainsByExponent ON chains (exponent, reservedBytes);
  CREATE INDEX chainsOwn ON chains (search, exponent) WHERE isOwn;
  CREATE TABLE conclusions (
    id INTEGER PRIMARY KEY,
    search INTEGER NOT NULL,
    exponent INTEGER NOT NULL,
    type TEXT NOT NULL,
    concludedAt INTEGER NOT NULL,
    residues TEXT NOT NULL,
    checksum INTEGER NOT NULL,
    json TEXT NOT NULL
  );
  CREATE INDEX conclusionsByExponent ON conclusions (exponent);
  CREATE INDEX conclusionsKept ON conclusions (id, exponent) WHERE type = 'pminus1' AND residues <> '[]';
  CREATE INDEX conclusionsBySearch ON conclusions (search, exponent);
  -- See dispatch/faults.ts.
  ALTER TABLE searches ADD COLUMN faults INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE workers ADD COLUMN faults INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE workers ADD COLUMN recentFaults REAL NOT NULL DEFAULT 0;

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

  CREATE INDEX workersBarred ON workers (id) WHERE refusal IS NOT NULL OR quarantine IS NOT NULL OR paused;
  DROP INDEX unitsBySession;
  CREATE INDEX unitsBySession ON units (session, id);

  DROP INDEX coverageOfOne;
  CREATE INDEX coverageOfOne ON coverage (form, first, search, depthFrom) WHERE first = last;

  -- Schema 1 kept no time run. A search that has ended gets the time for which it was open.
  UPDATE searches SET runMs = max(0, coalesce(finishedAt, createdAt) - createdAt) WHERE runMs IS NULL;

  -- Work files whose finished lines are still to be put on record: see recordWorkFiles in assignments/work-file.ts.
  CREATE TABLE unrecordedWorkFiles (search INTEGER PRIMARY KEY);
  INSERT INTO unrecordedWorkFiles SELECT id FROM searches JOIN specs ON search = id
    WHERE kind = 'factor' AND json_type(json, '$.exponents') IS NULL;
`;
