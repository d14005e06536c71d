-- A deleted workspace stays, retired, until the node that holds its files has removed them.
CREATE TABLE workspaces (
    organization_id TEXT COLLATE "C" NOT NULL,
    id TEXT COLLATE "C" NOT NULL,
    thread_id TEXT COLLATE "C" NOT NULL,
    node_id TEXT COLLATE "C" NOT NULL,
    node_name TEXT NOT NULL,
    is_window_open BOOLEAN NOT NULL,
    taint_reason TEXT,
    is_terminated BOOLEAN NOT NULL,
    is_retired BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL,
    last_used_at BIGINT NOT NULL,
    PRIMARY KEY (organization_id, id)
);
CREATE INDEX workspaces_by_thread ON workspaces (organization_id, thread_id);
CREATE UNIQUE INDEX one_workspace_for_a_thread ON workspaces (organization_id, thread_id) WHERE NOT is_retired;
CREATE INDEX workspaces_by_node ON workspaces (node_id);
