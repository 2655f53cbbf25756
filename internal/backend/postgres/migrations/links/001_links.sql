-- +goose Up
-- Codes and keys are bytes, so that any input can be looked up and no locale affects their order.
-- Times are microseconds since 1970.
CREATE TABLE links (
    domain     bigint NOT NULL,
    version    bigint NOT NULL,
    created    bigint NOT NULL,
    watch_time bigint,
    watch      smallint,
    code       bytea NOT NULL,
    scope      text COLLATE "C", -- the team, and whether deleted; null for a tombstone
    words      text COLLATE "C", -- terms, each after a space
    body       bytea NOT NULL,
    PRIMARY KEY (domain, code)
);

CREATE INDEX links_newest ON links (scope, created, domain, code) WHERE scope IS NOT NULL;
CREATE INDEX links_watched ON links (watch, watch_time, domain, code) WHERE watch IS NOT NULL;

-- Every search reads the pending list, and some insert has to merge it, so it is kept short.
CREATE INDEX links_words ON links USING gin (array_to_tsvector(string_to_array(ltrim(words), ' ')))
    WITH (gin_pending_list_limit = 1024);

-- Targets, tags and domains. Unlike GIN, this yields a term's links newest first.
CREATE TABLE link_terms (
    created bigint NOT NULL,
    domain  bigint NOT NULL,
    code    bytea NOT NULL,
    term    text COLLATE "C" NOT NULL,
    PRIMARY KEY (term, created, domain, code)
);

CREATE TABLE link_changes (
    position bigint PRIMARY KEY, -- when it was logged, or one more than the last
    domain   bigint NOT NULL,
    version  bigint NOT NULL,
    code     bytea NOT NULL
);

-- One row: the last position given out, and the last one forgotten.
CREATE TABLE link_change_bounds (
    single  boolean PRIMARY KEY DEFAULT true CHECK (single),
    head    bigint NOT NULL,
    trimmed bigint NOT NULL
);
INSERT INTO link_change_bounds (head, trimmed) VALUES (0, 0);

CREATE TABLE records (
    version    bigint NOT NULL,
    expires_ms bigint,
    listed     boolean NOT NULL,
    bucket     bytea NOT NULL,
    key        bytea NOT NULL,
    value      bytea,
    PRIMARY KEY (bucket, key)
);

CREATE INDEX records_expiring ON records (expires_ms) WHERE expires_ms IS NOT NULL;
