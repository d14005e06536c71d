-- What has changed since version 0.1.0. Rows that it wrote must stay readable.

ALTER TABLE workspaces ADD COLUMN is_kept_for_unpushed_work BOOLEAN NOT NULL DEFAULT FALSE;

-- Threads whose workspace was deleted, and whose agent has not been told yet.
CREATE TABLE workspace_removals (
    organization_id TEXT NOT NULL,
    thread_id TEXT NOT NULL,
    was_swept BOOLEAN NOT NULL,
    PRIMARY KEY (organization_id, thread_id)
);
