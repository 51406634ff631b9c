ALTER TABLE page ADD COLUMN glimpsed INTEGER NOT NULL DEFAULT 0;  -- its words were embedded for visual-bert
ALTER TABLE page ADD COLUMN blurred INTEGER NOT NULL DEFAULT 0;
