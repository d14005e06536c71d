-- Times are microseconds since 1970. Columns that are not searched are kept together as JSON.

CREATE TABLE secrets (
    place TEXT COLLATE "C" PRIMARY KEY NOT NULL,
    sealed BYTEA NOT NULL
);

CREATE TABLE organizations (
    id TEXT COLLATE "C" PRIMARY KEY NOT NULL,
    name TEXT NOT NULL UNIQUE,
    writes_paused BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE keys (
    organization_id TEXT COLLATE "C" NOT NULL,
    id TEXT COLLATE "C" NOT NULL,
    name TEXT,
    role TEXT NOT NULL,
    agent_id TEXT COLLATE "C",
    thread_id TEXT COLLATE "C",
    run_id TEXT COLLATE "C",
    enabled BOOLEAN NOT NULL,
    revoked_at BIGINT,
    created_at BIGINT NOT NULL,
    digest TEXT COLLATE "C" NOT NULL UNIQUE,
    PRIMARY KEY (organization_id, id)
);

CREATE TABLE agents (
    organization_id TEXT COLLATE "C" NOT NULL,
    id TEXT COLLATE "C" NOT NULL,
    config_version BIGINT NOT NULL,
    enabled BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    repository_ids TEXT,
    config TEXT NOT NULL,
    PRIMARY KEY (organization_id, id)
);

-- A resource cannot be deleted while something uses it.
CREATE TABLE resource_uses (
    organization_id TEXT COLLATE "C" NOT NULL,
    resource_id TEXT COLLATE "C" NOT NULL,
    user_id TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (organization_id, resource_id, user_id)
);
CREATE INDEX resource_uses_by_user ON resource_uses (organization_id, user_id);

CREATE TABLE threads (
    organization_id TEXT COLLATE "C" NOT NULL,
    id TEXT COLLATE "C" NOT NULL,
    agent_id TEXT COLLATE "C" NOT NULL,
    has_read_private BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (organization_id, id)
);

CREATE TABLE runs (
    organization_id TEXT COLLATE "C" NOT NULL,
    id TEXT COLLATE "C" NOT NULL,
    agent_id TEXT COLLATE "C" NOT NULL,
    thread_id TEXT COLLATE "C" NOT NULL,
    key_id TEXT COLLATE "C" NOT NULL,
    status TEXT NOT NULL,
    on_behalf_of TEXT,
    expires_at BIGINT,
    last_active_at BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    token_digest TEXT COLLATE "C" UNIQUE,
    event_count BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (organization_id, id)
);
CREATE INDEX runs_by_agent ON runs (organization_id, agent_id, id);
CREATE INDEX runs_by_thread ON runs (organization_id, thread_id, id);

CREATE TABLE run_marks (
    organization_id TEXT COLLATE "C" NOT NULL,
    run_id TEXT COLLATE "C" NOT NULL,
    mark TEXT NOT NULL,
    PRIMARY KEY (organization_id, run_id, mark)
);

CREATE TABLE budgets (
    organization_id TEXT COLLATE "C" NOT NULL,
    counter TEXT COLLATE "C" NOT NULL,
    spent BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (organization_id, counter)
);

CREATE TABLE approvals (
    organization_id TEXT COLLATE "C" NOT NULL,
    id TEXT COLLATE "C" NOT NULL,
    status TEXT NOT NULL,
    agent_id TEXT COLLATE "C" NOT NULL,
    thread_id TEXT COLLATE "C" NOT NULL,
    run_id TEXT COLLATE "C" NOT NULL,
    call_id TEXT COLLATE "C" NOT NULL,
    attempt BIGINT NOT NULL,
    fingerprint TEXT COLLATE "C" NOT NULL,
    content TEXT COLLATE "C" NOT NULL,
    action_id TEXT COLLATE "C",
    expires_at BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    decision TEXT,
    request TEXT NOT NULL,
    PRIMARY KEY (organization_id, id),
    UNIQUE (organization_id, thread_id, call_id, attempt)
);
CREATE INDEX approvals_by_status ON approvals (organization_id, status, id);
CREATE INDEX approvals_by_thread ON approvals (organization_id, thread_id, id);
CREATE INDEX approvals_by_content ON approvals (organization_id, thread_id, content, id);

-- The journal. Its unique call id is what keeps a write from being claimed twice.
CREATE TABLE actions (
    organization_id TEXT COLLATE "C" NOT NULL,
    id TEXT COLLATE "C" NOT NULL,
    agent_id TEXT COLLATE "C" NOT NULL,
    thread_id TEXT COLLATE "C" NOT NULL,
    call_id TEXT COLLATE "C" NOT NULL,
    content TEXT COLLATE "C" NOT NULL,
    status TEXT NOT NULL,
    -- Neither completed nor failed.
    is_open BOOLEAN NOT NULL,
    -- Its latest review says `not_found`.
    is_ruled_out BOOLEAN NOT NULL DEFAULT FALSE,
    send_deadline BIGINT NOT NULL,
    settled_at BIGINT,
    retried_by TEXT COLLATE "C",
    url TEXT,
    review TEXT,
    intent TEXT NOT NULL,
    outcome TEXT,
    PRIMARY KEY (organization_id, id),
    UNIQUE (organization_id, thread_id, call_id)
);
CREATE INDEX actions_by_thread ON actions (organization_id, thread_id, id);
CREATE INDEX actions_by_content ON actions (organization_id, thread_id, content, id);
CREATE INDEX actions_by_agent ON actions (organization_id, agent_id, id);
CREATE INDEX actions_failed ON actions (organization_id, id) WHERE status = 'failed';
CREATE INDEX actions_open ON actions (organization_id, id) WHERE is_open;
CREATE INDEX actions_by_url ON actions (organization_id, url, id) WHERE url IS NOT NULL;

CREATE TABLE owned_branches (
    organization_id TEXT COLLATE "C" NOT NULL,
    repository_id BIGINT NOT NULL,
    -- In lower case, since some file systems would merge two spellings.
    folded_name TEXT COLLATE "C" NOT NULL,
    name TEXT NOT NULL,
    thread_id TEXT COLLATE "C" NOT NULL,
    last_pushed TEXT,
    -- The write that set `last_pushed` or, until one has, that took the branch.
    action_id TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (organization_id, repository_id, folded_name)
);

CREATE TABLE events (
    organization_id TEXT COLLATE "C" NOT NULL,
    run_id TEXT COLLATE "C" NOT NULL,
    id BIGINT NOT NULL,
    kind TEXT NOT NULL,
    answers TEXT COLLATE "C",
    created_at BIGINT NOT NULL,
    fields TEXT NOT NULL,
    PRIMARY KEY (organization_id, run_id, id)
);

CREATE TABLE audit (
    organization_id TEXT COLLATE "C" NOT NULL,
    id TEXT COLLATE "C" NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    status TEXT,
    agent_id TEXT COLLATE "C",
    run_id TEXT COLLATE "C",
    url TEXT,
    entry TEXT NOT NULL,
    PRIMARY KEY (organization_id, id)
);
CREATE INDEX audit_by_run ON audit (organization_id, run_id, id);
CREATE INDEX audit_by_agent ON audit (organization_id, agent_id, id);
CREATE INDEX audit_by_name ON audit (organization_id, name, id);
-- A read that completes, which is most entries, adds to neither of these.
CREATE INDEX audit_by_kind ON audit (organization_id, kind, id) WHERE kind <> 'tool_call';
CREATE INDEX audit_by_status ON audit (organization_id, status, id) WHERE status <> 'completed';
CREATE INDEX audit_by_url ON audit (organization_id, url, id) WHERE url IS NOT NULL;

CREATE TABLE usage (
    organization_id TEXT COLLATE "C" NOT NULL,
    day TEXT COLLATE "C" NOT NULL,
    agent_id TEXT COLLATE "C" NOT NULL,
    tool TEXT COLLATE "C" NOT NULL,
    calls BIGINT NOT NULL DEFAULT 0,
    writes BIGINT NOT NULL DEFAULT 0,
    failures BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (organization_id, day, agent_id, tool)
);

-- The other columns repeat the parts of `document` that queries need.
CREATE TABLE github_connections (
    organization_id TEXT COLLATE "C" NOT NULL,
    id TEXT COLLATE "C" NOT NULL,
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

-- All seven adapter resources. An id's prefix gives its kind.
CREATE TABLE adapters (
    organization_id TEXT COLLATE "C" NOT NULL,
    id TEXT COLLATE "C" NOT NULL,
    version BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    retiring_until BIGINT,
    config TEXT NOT NULL,
    -- Last, so that reading the other columns never walks through it.
    document TEXT,
    PRIMARY KEY (organization_id, id)
);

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

-- Each insert clears out what has expired, so this table and the next stay small.
CREATE TABLE operator_links (
    digest TEXT COLLATE "C" PRIMARY KEY NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE sign_ins (
    digest TEXT COLLATE "C" PRIMARY KEY NOT NULL,
    organization_id TEXT COLLATE "C" NOT NULL,
    key_id TEXT COLLATE "C" NOT NULL,
    is_operator BOOLEAN NOT NULL,
    expires_at BIGINT NOT NULL
);
