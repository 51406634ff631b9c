-- The teacher's: their mark of 0 means "not attempted", not "wrong".
ALTER TABLE answer ADD COLUMN unattempted INTEGER NOT NULL DEFAULT 0;
CREATE INDEX answer_group ON answer (question, cluster, rank) WHERE due;
