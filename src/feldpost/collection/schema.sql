-- What has been read of a collection. All of it can be made again from the scans.
PRAGMA page_size = 16384;
PRAGMA cache_size = -32000;
PRAGMA foreign_keys = ON;

-- One way to read scans: a cutting, an orienter and some features.
CREATE TABLE IF NOT EXISTS readers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL UNIQUE,
    last_used REAL NOT NULL,
    grouped TEXT NOT NULL DEFAULT ''  -- a fingerprint of the cards among which duplicates were looked for
);

CREATE TABLE IF NOT EXISTS scans (
    reader INTEGER NOT NULL REFERENCES readers ON DELETE CASCADE,
    name TEXT NOT NULL,
    stamp TEXT NOT NULL,  -- inode, size and times: while they are the same, the file is not opened
    digest TEXT NOT NULL,
    PRIMARY KEY (reader, name)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS cards (
    reader INTEGER NOT NULL,
    scan TEXT NOT NULL,
    number INTEGER NOT NULL CHECK (number > 0),
    place BLOB NOT NULL,  -- the page, the corners, the page's size and the miniatures
    whole INTEGER NOT NULL,
    seen_turn INTEGER NOT NULL CHECK (seen_turn IN (0, 90, 180, 270)),  -- by the orienter
    seen_sure INTEGER NOT NULL,
    seen_back INTEGER NOT NULL,
    turn INTEGER NOT NULL CHECK (turn IN (0, 90, 180, 270)),  -- as it was described
    sure INTEGER NOT NULL,
    back INTEGER NOT NULL,
    picture TEXT NOT NULL,  -- names the pixels: content, outline and turn
    PRIMARY KEY (reader, scan, number),
    FOREIGN KEY (reader, scan) REFERENCES scans ON DELETE CASCADE
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS vectors (
    reader INTEGER NOT NULL REFERENCES readers ON DELETE CASCADE,
    name TEXT NOT NULL,  -- of a feature, or of the signature that finds duplicates
    picture TEXT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (reader, name, picture)
);

CREATE TABLE IF NOT EXISTS duplicates (
    reader INTEGER NOT NULL REFERENCES readers ON DELETE CASCADE,
    card TEXT NOT NULL,
    number INTEGER NOT NULL,  -- the same for the copies of one card
    PRIMARY KEY (reader, card)
) WITHOUT ROWID;
