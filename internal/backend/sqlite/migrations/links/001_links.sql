-- +goose Up
CREATE TABLE links (
    id         INTEGER PRIMARY KEY, -- microseconds of creation, or a free number just after
    domain     INTEGER NOT NULL,
    code       TEXT NOT NULL,
    body       BLOB NOT NULL,
    watch      INTEGER,
    watch_time INTEGER,
    UNIQUE (domain, code)
) STRICT;

CREATE INDEX links_watched ON links (watch, watch_time) WHERE watch IS NOT NULL;

-- Only which links have a term is kept: no text, positions or lengths.
CREATE VIRTUAL TABLE search USING fts5 (terms, content = '', detail = none, columnsize = 0, tokenize = ascii);
INSERT INTO search (search, rank) VALUES ('secure-delete', 1);
INSERT INTO search (search, rank) VALUES ('automerge', 16);
INSERT INTO search (search, rank) VALUES ('crisismerge', 48);
INSERT INTO search (search, rank) VALUES ('hashsize', 4194304); -- so that a commit writes one segment
CREATE VIRTUAL TABLE search_entries USING fts5vocab (search, instance);

CREATE TABLE link_changes (
    position INTEGER PRIMARY KEY, -- microseconds when logged, or one more than the last
    domain   INTEGER NOT NULL,
    code     TEXT NOT NULL,
    version  INTEGER NOT NULL
) STRICT;

-- One row: the last position given out, and the last one forgotten.
CREATE TABLE link_change_bounds (head INTEGER NOT NULL, trimmed INTEGER NOT NULL) STRICT;
INSERT INTO link_change_bounds VALUES (0, 0);

CREATE TABLE records (
    bucket     TEXT NOT NULL,
    key        TEXT NOT NULL,
    listed     INTEGER NOT NULL,
    version    INTEGER NOT NULL,
    value      BLOB,
    expires_ms INTEGER,
    PRIMARY KEY (bucket, key)
) STRICT, WITHOUT ROWID;

CREATE INDEX records_expiring ON records (expires_ms) WHERE expires_ms IS NOT NULL;
