-- Single values as JSON: info, audio folder, recipe, sheet, revision and so on.
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE runs (
    run_id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,                   -- run or import
    started TEXT NOT NULL,                -- ISO 8601, UTC
    version TEXT NOT NULL,                -- of the software
    recipe TEXT NOT NULL,                 -- JSON
    inputs TEXT NOT NULL                  -- JSON: the checksum of each model or table
);

CREATE TABLE recordings (
    recording_id INTEGER PRIMARY KEY,
    recording TEXT NOT NULL UNIQUE,       -- relative to the audio folder, with forward slashes
    status TEXT NOT NULL DEFAULT 'failed',-- ok, failed, or removed from the study
    error TEXT NOT NULL DEFAULT '',
    size INTEGER,                         -- with the next two, the identity of the file
    modified_ns INTEGER,
    checksum TEXT NOT NULL DEFAULT '',
    run_id INTEGER REFERENCES runs,
    job TEXT NOT NULL DEFAULT '',         -- a digest of all else that decided its calls, or the table imported
    channel_groups TEXT NOT NULL DEFAULT 'null',
    duration_s REAL,
    sample_rate INTEGER,
    channels INTEGER,
    low_hz REAL,
    high_hz REAL,
    flags TEXT NOT NULL DEFAULT '',       -- from its analysis
    notes TEXT NOT NULL DEFAULT '',       -- flags from the latest look at the audio folder
    checks TEXT NOT NULL DEFAULT '[]',    -- JSON, one object a channel
    calls INTEGER,                        -- kept, before review
    last_number INTEGER NOT NULL DEFAULT 0
);

-- A call_id is recording_id * 10,000,000 + a number that is never used twice in that recording.
-- A recording's calls are packed by column, because a million SQL rows take ten seconds to load.
CREATE TABLE detections (recording_id INTEGER PRIMARY KEY REFERENCES recordings, packed BLOB NOT NULL);
CREATE TABLE contours (call_id INTEGER PRIMARY KEY, packed BLOB NOT NULL);
CREATE TABLE clusters (call_id INTEGER PRIMARY KEY, cluster INTEGER NOT NULL, x REAL, y REAL);

-- The review. Steps above the setting `step` have been undone.
CREATE TABLE steps (
    step INTEGER PRIMARY KEY,
    made TEXT NOT NULL,
    summary TEXT NOT NULL,
    type_names TEXT NOT NULL              -- JSON: all renaming of types up to this step
);

-- A call's latest row holds all that the review says of it. NULL leaves a matter to the detection.
CREATE TABLE edits (
    call_id INTEGER NOT NULL,
    step INTEGER NOT NULL REFERENCES steps,
    status TEXT,                          -- kept, noise, rejected, or merged into another call; set by any review
    label TEXT,                           -- given by a person
    box_id INTEGER REFERENCES boxes,
    guess TEXT,                           -- with the next two, from a classifier applied after the run
    guess_score REAL,
    guess_scheme TEXT,
    PRIMARY KEY (call_id, step)
) WITHOUT ROWID;
CREATE INDEX edits_by_step ON edits (step);

-- Boxes that the user drew or moved, with what was measured in them.
CREATE TABLE boxes (box_id INTEGER PRIMARY KEY, columns TEXT NOT NULL, contour BLOB NOT NULL);

-- The blind accuracy check.
CREATE TABLE windows (
    window_id INTEGER PRIMARY KEY,
    recording_id INTEGER NOT NULL REFERENCES recordings,
    channel INTEGER NOT NULL,
    start_s REAL NOT NULL,
    end_s REAL NOT NULL,
    marks TEXT                            -- JSON boxes; NULL until the user has looked
);
