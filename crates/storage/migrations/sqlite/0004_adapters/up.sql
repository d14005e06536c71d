-- All seven adapter resources. An id's prefix gives its kind.
CREATE TABLE adapters (
    organization_id TEXT NOT NULL,
    id TEXT NOT NULL,
    version BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    retiring_until BIGINT,
    config TEXT NOT NULL,
    -- Last, so that reading the other columns never walks through it.
    document TEXT,
    PRIMARY KEY (organization_id, id)
);
