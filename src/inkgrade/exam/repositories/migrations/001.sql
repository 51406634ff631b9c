-- Format version 1. A released migration never changes: add the next one.

CREATE TABLE setting (name TEXT PRIMARY KEY, value TEXT NOT NULL);  -- values are JSON; the key is one

-- Every question that the key has ever had, so that removing one loses no decision.
CREATE TABLE question (
    id TEXT PRIMARY KEY,
    in_key INTEGER NOT NULL DEFAULT 1,
    revision INTEGER NOT NULL DEFAULT 1,  -- rises whenever its proposals could change
    ordered INTEGER NOT NULL DEFAULT 0    -- whether its review queue is in order
);

CREATE TABLE roster (
    identity TEXT PRIMARY KEY,  -- the roll number, or the name where there is none
    roll TEXT NOT NULL,
    name TEXT NOT NULL,
    email TEXT NOT NULL
);

CREATE TABLE booklet (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    student TEXT NOT NULL,
    folded TEXT NOT NULL UNIQUE,          -- the student, as names are compared
    identity TEXT,                        -- on the roster
    matched_by TEXT NOT NULL DEFAULT '',  -- name, roll or teacher
    roll TEXT,                            -- JSON: the handwritten roll number and where it stands
    doubt TEXT NOT NULL DEFAULT '',       -- why its pages may not be all and only this student's
    typed INTEGER NOT NULL DEFAULT 0,     -- a table gave all its answers
    revision INTEGER NOT NULL DEFAULT 1,  -- rises whenever its answers must be found again
    cut INTEGER NOT NULL DEFAULT 0,       -- the revision from which they were found
    tallied INTEGER NOT NULL DEFAULT 0,   -- whether the total and the answers' statuses are up to date
    total REAL
);
CREATE INDEX booklet_identity ON booklet (identity);

CREATE TABLE file (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,                 -- scan or table
    name TEXT NOT NULL,                 -- as it was given
    leaf TEXT NOT NULL,                 -- the last part of the name, folded
    student TEXT,                       -- whom it was named for, folded; null in a bundle
    sha256 TEXT NOT NULL,
    stored TEXT NOT NULL,               -- below the exam folder; empty if it could not be opened
    problem TEXT NOT NULL DEFAULT '',
    bundle TEXT,                        -- files with one value are split together
    split TEXT,                         -- still to do: "cover", or the pages in a booklet
    replaced_by INTEGER REFERENCES file,
    dismissed INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX file_leaf ON file (leaf, student);
CREATE INDEX file_student ON file (student);
CREATE INDEX file_failed ON file (student) WHERE problem != '';
CREATE INDEX file_sha256 ON file (sha256);

CREATE TABLE page (
    id INTEGER PRIMARY KEY,
    file INTEGER NOT NULL REFERENCES file,
    number INTEGER NOT NULL,            -- from 1, within the file
    booklet INTEGER REFERENCES booklet,
    position INTEGER NOT NULL DEFAULT 0,
    turn INTEGER NOT NULL DEFAULT 0,    -- quarter turns clockwise; every box refers to the turned page
    lang TEXT,
    model TEXT,
    state TEXT NOT NULL DEFAULT 'unread' CHECK (state IN ('unread', 'read', 'failed')),
    problem TEXT NOT NULL DEFAULT '',
    aside TEXT NOT NULL DEFAULT '',     -- why it is left out: rescanned or removed
    confidence REAL,                    -- null if nothing is written on it
    fingerprint TEXT,                   -- equal for copies of a page
    leftovers TEXT NOT NULL DEFAULT '[]',  -- JSON: ink in no answer
    UNIQUE (file, number)
);
CREATE INDEX page_booklet ON page (booklet, position);
CREATE INDEX page_unread ON page (id) WHERE state = 'unread';
CREATE INDEX page_fingerprint ON page (fingerprint);

CREATE TABLE reading (page INTEGER PRIMARY KEY REFERENCES page, content BLOB NOT NULL);  -- a Page: JSON, zlib

-- One row for each booklet and question.
CREATE TABLE answer (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    booklet INTEGER NOT NULL REFERENCES booklet ON DELETE CASCADE,
    question TEXT NOT NULL REFERENCES question ON UPDATE CASCADE,
    version INTEGER NOT NULL DEFAULT 1,  -- rises with the teacher's changes and with what they rest on
    status TEXT NOT NULL DEFAULT 'review',
    due INTEGER NOT NULL DEFAULT 0,      -- in the review queue
    rank INTEGER NOT NULL DEFAULT 0,
    cluster INTEGER,
    audit REAL,                          -- the automatic mark, if it was drawn for checking
    flag TEXT NOT NULL DEFAULT '',       -- why the teacher should look again
    -- The teacher's. The machine never writes these.
    marks REAL,
    marker TEXT NOT NULL DEFAULT '',
    decided INTEGER,                     -- the history entry of the mark
    imported REAL,                       -- the last mark that a table gave
    comment TEXT NOT NULL DEFAULT '',
    transcript TEXT,
    boxes TEXT NOT NULL DEFAULT '[]',    -- JSON: the Regions given to it by hand
    typed TEXT,                          -- JSON: the texts that a table gave
    -- The machine's. All can be worked out again.
    verdict TEXT NOT NULL DEFAULT 'waiting',  -- waiting, auto, review or blank
    basis INTEGER NOT NULL DEFAULT 0,    -- the question's revision when it was marked
    score REAL,
    proposed REAL,
    confidence REAL,
    text TEXT NOT NULL DEFAULT '',
    reason TEXT NOT NULL DEFAULT '',
    doubts TEXT NOT NULL DEFAULT '[]',
    points TEXT NOT NULL DEFAULT '[]',
    best INTEGER NOT NULL DEFAULT 0,     -- which attempt counts
    attempts TEXT,                       -- JSON: the Answers found, with page ids in their regions
    UNIQUE (booklet, question)
);
CREATE INDEX answer_queue ON answer (question, rank) WHERE due;
CREATE INDEX answer_queue_by_booklet ON answer (booklet) WHERE due;
CREATE INDEX answer_status ON answer (question, status);
CREATE INDEX answer_undecided ON answer (question, basis, booklet) WHERE marks IS NULL OR verdict = 'waiting';
CREATE INDEX answer_decided ON answer (question, decided) WHERE marks IS NOT NULL;

CREATE TABLE history (
    id INTEGER PRIMARY KEY,
    at TEXT NOT NULL,       -- UTC, ISO 8601
    marker TEXT NOT NULL,
    action TEXT NOT NULL,
    student TEXT NOT NULL,
    question TEXT NOT NULL,
    answer INTEGER,
    before TEXT NOT NULL,   -- JSON
    after TEXT NOT NULL,
    batch INTEGER NOT NULL, -- the first entry of those made together
    undoes INTEGER          -- a batch
);
CREATE INDEX history_answer ON history (answer);
CREATE INDEX history_marker ON history (marker);
CREATE INDEX history_batch ON history (batch);
CREATE INDEX history_undoes ON history (undoes) WHERE undoes IS NOT NULL;
CREATE TRIGGER history_keeps BEFORE UPDATE ON history BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;
CREATE TRIGGER history_stays BEFORE DELETE ON history BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;
