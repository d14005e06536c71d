-- What has changed since version 0.1.0. Rows that it wrote must stay readable.

ALTER TABLE workspaces ADD COLUMN is_kept_for_unpushed_work BOOLEAN NOT NULL DEFAULT FALSE;

-- Threads whose workspace was deleted, and whose agent has not been told yet.
CREATE TABLE workspace_removals (
    organization_id TEXT NOT NULL,
    thread_id TEXT NOT NULL,
    was_swept BOOLEAN NOT NULL,
    PRIMARY KEY (organization_id, thread_id)
);

-- A thread that a key selects by name, and the latest run that the name has started.
ALTER TABLE threads ADD COLUMN key_id TEXT;
ALTER TABLE threads ADD COLUMN name TEXT;
ALTER TABLE threads ADD COLUMN run_id TEXT;
CREATE UNIQUE INDEX threads_by_name ON threads (organization_id, key_id, name) WHERE name IS NOT NULL;
