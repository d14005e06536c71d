-- The other columns repeat the parts of `document` that queries need.
CREATE TABLE github_connections (
    organization_id TEXT NOT NULL,
    id TEXT NOT NULL,
    version BIGINT NOT NULL,
    revision BIGINT NOT NULL,
    installation_id BIGINT,
    person_id BIGINT,
    sync_due_at BIGINT,
    document TEXT NOT NULL,
    PRIMARY KEY (organization_id, id)
);
CREATE INDEX github_connections_by_installation ON github_connections (installation_id);
CREATE INDEX github_connections_by_person ON github_connections (person_id);
CREATE INDEX github_connections_by_sync ON github_connections (sync_due_at);
