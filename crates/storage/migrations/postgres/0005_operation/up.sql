-- While a row is here, the data comes from a backup and no write is claimed.
CREATE TABLE restores (
    held_at BIGINT PRIMARY KEY NOT NULL
);

-- Threads that can no longer be resumed, and whose records are still being deleted.
CREATE TABLE retired_threads (
    organization_id TEXT COLLATE "C" NOT NULL,
    id TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (organization_id, id)
);

-- Its latest review says `not_found`.
ALTER TABLE actions ADD COLUMN is_ruled_out BOOLEAN NOT NULL DEFAULT FALSE;

CREATE INDEX actions_by_agent ON actions (organization_id, agent_id, id);
CREATE INDEX actions_by_status ON actions (organization_id, status, id);

CREATE INDEX audit_by_run ON audit (organization_id, run_id, id);
CREATE INDEX audit_by_agent ON audit (organization_id, agent_id, id);
CREATE INDEX audit_by_name ON audit (organization_id, name, id);
-- A read that completes, which is most entries, adds to neither of these.
CREATE INDEX audit_by_kind ON audit (organization_id, kind, id) WHERE kind <> 'tool_call';
CREATE INDEX audit_by_status ON audit (organization_id, status, id) WHERE status <> 'completed';
