-- Format 4. From here on, a reason, flag, doubt, problem or failure is encoded by `encode_message`.

ALTER TABLE booklet ADD COLUMN failure TEXT NOT NULL DEFAULT '';  -- the error of its last extraction
ALTER TABLE answer ADD COLUMN failure TEXT NOT NULL DEFAULT '';   -- the error of its last scoring
CREATE INDEX booklet_failed ON booklet (id) WHERE failure != '';
CREATE INDEX answer_failed ON answer (booklet) WHERE failure != '';

ALTER TABLE roster ADD COLUMN canvas_id TEXT NOT NULL DEFAULT '';

-- What the last identity doubt was raised for. Once a grader has cleared it, it is not raised again.
ALTER TABLE booklet ADD COLUMN doubt_signature TEXT NOT NULL DEFAULT '';
ALTER TABLE file ADD COLUMN namesake_of INTEGER REFERENCES file;  -- a file with its name but other writing
ALTER TABLE file ADD COLUMN last_split TEXT;  -- the value of `split` that it was last given with

-- The tables that gave answers or marks for a booklet, and how each identified the student.
CREATE TABLE typed_source (
    booklet INTEGER NOT NULL REFERENCES booklet ON DELETE CASCADE,
    table_name TEXT NOT NULL,
    class_name TEXT NOT NULL,  -- from the table's path; may be empty
    label TEXT NOT NULL,       -- the student column, normalized
    identifiers TEXT NOT NULL, -- JSON: the other identifying columns
    PRIMARY KEY (booklet, table_name)
);
CREATE INDEX typed_source_label ON typed_source (label);

-- JSON: the writing that the mark, comment and transcript were given for. Null means the current attempts.
ALTER TABLE answer ADD COLUMN ink TEXT;
ALTER TABLE answer ADD COLUMN earlier_mark TEXT;  -- JSON: its automatic mark, while it awaits a new proposal

-- Input that no answer displays: its page is set aside or in transit, or the answer has other input.
CREATE TABLE detached_input (
    id INTEGER PRIMARY KEY,
    booklet INTEGER REFERENCES booklet ON DELETE SET NULL,  -- the one that holds its ink
    question TEXT NOT NULL REFERENCES question ON UPDATE CASCADE,
    superseded_by INTEGER,  -- the history entry of a later mark that took its ink into account
    -- As in `answer`.
    ink TEXT NOT NULL,
    marks REAL,
    marker TEXT NOT NULL,
    decided INTEGER,
    unattempted INTEGER NOT NULL,
    imported REAL,
    comment TEXT NOT NULL,
    transcript TEXT,
    flag TEXT NOT NULL
);
CREATE INDEX detached_input_booklet ON detached_input (booklet, question);

CREATE TABLE undo_step (
    id INTEGER PRIMARY KEY,
    batch INTEGER NOT NULL,  -- of the history
    kind TEXT NOT NULL,
    state TEXT NOT NULL      -- JSON
);
CREATE INDEX undo_step_batch ON undo_step (batch);

-- A sign that a booklet lacks a page, or has writing that is unread or in no answer.
CREATE TABLE omission (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    booklet INTEGER NOT NULL REFERENCES booklet ON DELETE CASCADE,
    kind TEXT NOT NULL,
    signature TEXT NOT NULL,
    message TEXT NOT NULL,
    page INTEGER REFERENCES page,
    dismissed INTEGER NOT NULL DEFAULT 0,
    UNIQUE (booklet, signature)
);

ALTER TABLE roster ADD COLUMN paper_set TEXT NOT NULL DEFAULT '';
ALTER TABLE roster ADD COLUMN language TEXT NOT NULL DEFAULT '';     -- of the student's report
ALTER TABLE booklet ADD COLUMN chosen_set TEXT NOT NULL DEFAULT '';  -- by a grader
ALTER TABLE booklet ADD COLUMN typed_set TEXT NOT NULL DEFAULT '';   -- by a table of typed answers
-- Computed by extraction: the paper set whose key is in use, the evidence for it, and why it may be wrong.
ALTER TABLE booklet ADD COLUMN paper_set TEXT NOT NULL DEFAULT '';
ALTER TABLE booklet ADD COLUMN set_source TEXT NOT NULL DEFAULT '';
ALTER TABLE booklet ADD COLUMN set_doubt TEXT NOT NULL DEFAULT '';

-- Earlier rules gave wrong automatic marks, so every proposal is outdated. It is replaced once its answer
-- is undecided and the exam is unpublished.
UPDATE answer SET basis = 0;
UPDATE answer SET earlier_mark = json_object('marks', proposed, 'cause', 'upgrade', 'marker', '')
WHERE verdict = 'auto' AND marks IS NULL;
UPDATE setting SET value = '-1' WHERE name = 'leniency from';  -- forces a new fit

-- The rubric items that a grader ticked to give a mark.
CREATE TABLE rubric_ticks (
    id INTEGER PRIMARY KEY,   -- the history entry of the mark
    question TEXT NOT NULL REFERENCES question ON UPDATE CASCADE,
    paper_set TEXT NOT NULL,  -- of the key's row
    ticks TEXT NOT NULL       -- JSON: [wording, is ticked, is a deduction] for each item
);
CREATE INDEX answer_comment ON answer (question, comment) WHERE comment != '';

CREATE TABLE staff (
    name TEXT PRIMARY KEY,  -- of an account
    role TEXT NOT NULL CHECK (role IN ('grader', 'chief', 'administrator'))
);

-- An answer that is allocated to a grader.
CREATE TABLE task (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    answer INTEGER NOT NULL REFERENCES answer ON DELETE CASCADE,
    -- 0: the grader's mark is stored in `answer`. 1 to 3: double valuation. 4: a revaluation.
    round INTEGER NOT NULL DEFAULT 0,
    grader TEXT NOT NULL,            -- empty while nobody is eligible
    marks REAL,
    unattempted INTEGER NOT NULL DEFAULT 0,
    basis TEXT NOT NULL DEFAULT '',  -- a digest of what the mark was given for
    entry INTEGER,                   -- the history entry of the mark
    revaluation INTEGER REFERENCES revaluation ON DELETE CASCADE
);
CREATE INDEX task_answer ON task (answer);
CREATE INDEX task_grader ON task (grader);
CREATE INDEX task_revaluation ON task (revaluation) WHERE revaluation IS NOT NULL;

CREATE TABLE revaluation (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    booklet INTEGER NOT NULL REFERENCES booklet ON DELETE CASCADE,
    reason TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'open' CHECK (state IN ('open', 'accepted', 'rejected')),
    note TEXT NOT NULL DEFAULT ''  -- the reason for the decision
);

-- A booklet's published result before and after each revaluation. It outlives the booklet.
CREATE TABLE result_version (
    booklet INTEGER NOT NULL,
    number INTEGER NOT NULL,
    at TEXT NOT NULL,    -- UTC, ISO 8601
    student TEXT NOT NULL,
    total REAL NOT NULL,
    marks TEXT NOT NULL, -- JSON: by question
    PRIMARY KEY (booklet, number)
);
CREATE TRIGGER result_version_update BEFORE UPDATE ON result_version
    BEGIN SELECT RAISE(ABORT, 'result_version is append-only'); END;
CREATE TRIGGER result_version_delete BEFORE DELETE ON result_version
    BEGIN SELECT RAISE(ABORT, 'result_version is append-only'); END;
