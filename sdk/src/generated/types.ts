// Generated from openapi.json by `cargo xtask generate`. Do not edit.

/** Accepts changes that an admin has seen. */
export type AcceptTools = {
    /** The `digest` of each held tool to accept. */
    digests: string[];
};

export type AccountKind = "User" | "Organization";

export type AccountProbe = {
    /** The person whom account tools act as. */
    login: string;
    ok: boolean;
    error: string | null;
};

/** A journal entry as an admin sees it. */
export type Action = {
    id: string;
    status: ActionStatus;
    tool: string;
    input: unknown;
    repository: string | null;
    agentId: string;
    configVersion: number;
    /** Who asked. Null if a key did. */
    personId: string | null;
    personName: string | null;
    threadId: string;
    runId: string;
    toolCallId: string;
    approvalId: string | null;
    standingApprovalId: string | null;
    /** Who approved it, or gave the standing approval that it passed under. */
    decidedBy: Decider | null;
    decidedByName: string | null;
    output: unknown;
    url: string | null;
    error: ToolError | null;
    /** The read that would show whether it happened. */
    verify: ToolUse | null;
    /** Of the latest review, if the outcome was ever unknown. */
    verdict: Verdict | null;
    review: Review | null;
    retryOf: string | null;
    retriedBy: string | null;
    /** Format: date-time */
    settledAt: string | null;
    /** Format: date-time */
    createdAt: string;
    object: "action";
};

export type ActionStatus = "in_flight" | "completed" | "failed" | "outcome_unknown";

export type Agent = {
    id: string;
    name: string | null;
    /**
     * Starts the instructions of each run.
     * @default
     */
    context: string;
    /**
     * Handed to the caller's model loop with each run.
     */
    band: string | null;
    /** @default true */
    enabled: boolean;
    workspace: WorkspaceConfig | null;
    /**
     * @default {
     *       "toolServers": [],
     *       "http": []
     *     }
     */
    capabilities: Capabilities;
    /** @default [] */
    skills: Skill[];
    /**
     * The first that matches a call decides it. With none, the other settings do.
     * @default []
     */
    rules: Rule[];
    approvals: Approvals | null;
    /**
     * Who may approve its calls. Left out, every approver and admin may.
     * @default {
     *       "people": [],
     *       "groups": [],
     *       "selfApproval": "if_approver",
     *       "secondPersonForMerges": false
     *     }
     */
    approvers: Approvers;
    artifacts: Artifacts | null;
    /**
     * @default {
     *       "callsPerRun": null,
     *       "callsPerDay": null,
     *       "writesPerRun": null,
     *       "writesPerDay": null
     *     }
     */
    limits: Limits;
    /** @default {} */
    metadata: Metadata;
    configVersion: number;
    /** Format: date-time */
    createdAt: string;
    /** Format: date-time */
    updatedAt: string;
    object: "agent";
};

export type AgentConfig = {
    name: string | null;
    /**
     * Starts the instructions of each run.
     * @default
     */
    context: string;
    /**
     * Handed to the caller's model loop with each run.
     */
    band: string | null;
    /** @default true */
    enabled: boolean;
    workspace: WorkspaceConfig | null;
    /**
     * @default {
     *       "toolServers": [],
     *       "http": []
     *     }
     */
    capabilities: Capabilities;
    /** @default [] */
    skills: Skill[];
    /**
     * The first that matches a call decides it. With none, the other settings do.
     * @default []
     */
    rules: Rule[];
    approvals: Approvals | null;
    /**
     * Who may approve its calls. Left out, every approver and admin may.
     * @default {
     *       "people": [],
     *       "groups": [],
     *       "selfApproval": "if_approver",
     *       "secondPersonForMerges": false
     *     }
     */
    approvers: Approvers;
    artifacts: Artifacts | null;
    /**
     * @default {
     *       "callsPerRun": null,
     *       "callsPerDay": null,
     *       "writesPerRun": null,
     *       "writesPerDay": null
     *     }
     */
    limits: Limits;
    /** @default {} */
    metadata: Metadata;
};

export type AgentConfigInput = {
    name?: string | null;
    /**
     * Starts the instructions of each run.
     * @default
     */
    context?: string;
    /**
     * Handed to the caller's model loop with each run.
     */
    band?: string | null;
    /** @default true */
    enabled?: boolean;
    workspace?: WorkspaceConfigInput | null;
    /**
     * @default {
     *       "toolServers": [],
     *       "http": []
     *     }
     */
    capabilities?: CapabilitiesInput;
    /** @default [] */
    skills?: Skill[];
    /**
     * The first that matches a call decides it. With none, the other settings do.
     * @default []
     */
    rules?: Rule[];
    approvals?: ApprovalsInput | null;
    /**
     * Who may approve its calls. Left out, every approver and admin may.
     * @default {
     *       "people": [],
     *       "groups": [],
     *       "selfApproval": "if_approver",
     *       "secondPersonForMerges": false
     *     }
     */
    approvers?: ApproversInput;
    artifacts?: ArtifactsInput | null;
    /**
     * @default {
     *       "callsPerRun": null,
     *       "callsPerDay": null,
     *       "writesPerRun": null,
     *       "writesPerDay": null
     *     }
     */
    limits?: LimitsInput;
    /** @default {} */
    metadata?: Metadata;
};

/**
 * Each field that is sent replaces that field, and so does each field of `capabilities`.
 *     `null` restores a default.
 */
export type AgentPatch = {
    /**
     * If given, the change is refused unless the agent is still at this version.
     */
    configVersion?: number | null;
    name?: string | null;
    /** Starts the instructions of each run. */
    context?: string | null;
    /** Handed to the caller's model loop with each run. */
    band?: string | null;
    enabled?: boolean | null;
    workspace?: WorkspaceConfigInput | null;
    capabilities?: {
        github?: GithubCapabilityInput | null;
        toolServers?: ToolServerAttachmentInput[] | null;
        http?: HttpAttachmentInput[] | null;
    } | null;
    skills?: Skill[] | null;
    /** The first that matches a call decides it. With none, the other settings do. */
    rules?: Rule[] | null;
    approvals?: ApprovalsInput | null;
    /** Who may approve its calls. Left out, every approver and admin may. */
    approvers?: ApproversInput | null;
    artifacts?: ArtifactsInput | null;
    limits?: LimitsInput | null;
    metadata?: Metadata | null;
};

/** The message says what to do next. */
export type ApiError = {
    code: string;
    message: string;
    details: {
        [key: string]: unknown;
    };
};

export type AppliedConfiguration = {
    dryRun: boolean;
    changes: ConfigurationChange[];
    /**
     * How many of the file's resources were so already.
     */
    unchanged: number;
    /**
     * How many more `prune` would delete.
     */
    unlisted: number;
    /** What the file does that its writer may not mean. */
    warnings: string[];
    object: "applied_configuration";
};

export type ApplyConfiguration = {
    /** The file, in YAML. */
    text: string;
    /** The values of the variables that its secrets come from. */
    variables?: {
        [key: string]: string;
    };
    /**
     * Checks the file and reports its changes, but makes none.
     * @default false
     */
    dryRun?: boolean;
    /**
     * In each section that the file has, deletes the resources that it does not name.
     * @default false
     */
    prune?: boolean;
};

/** What the approver is shown. */
export type Approval = {
    id: string;
    status: ApprovalStatus;
    agentId: string;
    threadId: string;
    runId: string;
    toolCallId: string;
    tool: string;
    input: unknown;
    summary: string;
    /** What the gateway found out, such as commits, changed files and checks. */
    preview: {
        [key: string]: unknown;
    };
    /** The approval holds for this commit alone. */
    pinnedSha: string | null;
    repositoryId: number | null;
    repository: string | null;
    /** Null for an approval that version 0.1.0 opened. */
    subject: WriteSubject | null;
    /**
     * The scopes that it can be approved with, narrowest first.
     * @default [
     *       {
     *         "scope": "call",
     *         "label": "This call",
     *         "description": "Lets this call through, once."
     *       }
     *     ]
     */
    scopes: ScopeOffer[];
    /** The agent's rule that asks for it. */
    rule: Rule | null;
    /** Approving also lets this tool pass on this repository until the run ends. */
    coversRun: boolean;
    /** Why a person is asked whatever the agent's settings say. */
    warning: string | null;
    /** As it was when the agent asked. An approver may not read agents. */
    agentName: string | null;
    /** Who asked. Null if a key did. */
    personId: string | null;
    personName: string | null;
    /** What the key said. Nothing has checked it. */
    onBehalfOf: string | null;
    firstApproval: FirstApproval | null;
    decision: Decision | null;
    /** Those of whoever reads it. */
    rights: ApprovalRights | null;
    /** The write that used it up. */
    actionId: string | null;
    /** Format: date-time */
    expiresAt: string;
    /** Format: date-time */
    createdAt: string;
    object: "approval";
};

export type ApprovalBatch = {
    /** Up to 100. */
    ids: string[];
    decision: "approve" | "deny";
    reason?: string | null;
};

export type ApprovalConsent = {
    reason?: string | null;
    /** One of the approval's `scopes`. Left out, it is `call`. */
    scope?: ApprovalScope | null;
    /** If the approval's status is another, the answer is 409 and says who decided. */
    expectedStatus?: ApprovalStatus | null;
};

export type ApprovalDecision = {
    /** The agent is shown the reason of a denial. */
    reason?: string | null;
    /** If the approval's status is another, the answer is 409 and says who decided. */
    expectedStatus?: ApprovalStatus | null;
};

/** A page of a diff. It ends with a line, unless one line fills it. */
export type ApprovalDiff = {
    text: string;
    totalBytes: number;
    hasMore: boolean;
    /** Pass it as `cursor` for the next page. */
    nextCursor: string | null;
    object: "approval_diff";
};

/** A resource as the API returns it. */
export type ApprovalHook = {
    id: string;
    object: "tool_approval_hook";
    name: string;
    /** @default deny */
    onHookError: OnHookError;
    /** Format: uri */
    url: string;
    /**
     * A disabled resource is never called, and its value is never used.
     * @default true
     */
    enabled: boolean;
    /** The default is 30 seconds. An environment's `shell` has its command's own limit. */
    timeoutMs: Timeout | null;
    /** @default {} */
    metadata: Metadata;
    /** A signing secret that the gateway has just generated. It is never shown again. */
    secret?: string | null;
    /**
     * Format: date-time
     * Until then, callbacks are also signed with the secret before the last rotation.
     */
    previousSecretExpiresAt?: string | null;
    /**
     * Send it with a `PATCH` to make sure that nobody else's change is overwritten.
     */
    configVersion: number;
    /** Format: date-time */
    createdAt: string;
    /** Format: date-time */
    updatedAt: string;
};

/** A server that reviews writes in a person's place. */
export type ApprovalHookInput = {
    name: string;
    /** @default deny */
    onHookError?: OnHookError;
    /** Format: uri */
    url: string;
    /** Signs each callback. Leave it out to have one generated and shown once. */
    secret?: string | null;
    /**
     * A disabled resource is never called, and its value is never used.
     * @default true
     */
    enabled?: boolean;
    /** The default is 30 seconds. An environment's `shell` has its command's own limit. */
    timeoutMs?: Timeout | null;
    /** @default {} */
    metadata?: Metadata;
};

/** Each field that is sent replaces that field. */
export type ApprovalHookPatch = {
    name?: string;
    onHookError?: OnHookError | null;
    /** Format: uri */
    url?: string;
    /** A disabled resource is never called, and its value is never used. */
    enabled?: boolean | null;
    /** The default is 30 seconds. An environment's `shell` has its command's own limit. */
    timeoutMs?: Timeout | null;
    metadata?: Metadata | null;
    configVersion?: number;
};

/** An agent's setting for when a tool's writes need approval. */
export type ApprovalMode = ("always" | "never") | "once";

export type ApprovalResult = {
    id: string;
    /** The approval's status now, if it could be read. */
    status: ApprovalStatus | null;
    decision: Decision | null;
    /** Why this request did not decide it. */
    error: ApiError | null;
};

export type ApprovalResults = {
    /** In the order of `ids`. */
    data: ApprovalResult[];
    object: "approval_results";
};

/** What the caller may do with an approval while it is open. */
export type ApprovalRights = {
    mayApprove: boolean;
    /** It also covers taking an approval back, and withdrawing a standing one. */
    mayDeny: boolean;
    /** Whether it would still wait for a second person after the caller's approval. */
    needsAnother: boolean;
    /** Why the caller may not approve. */
    reason: string | null;
};

/**
 * What an approval covers in its thread: this call, its branch and that branch's pull request,
 *     the triage of its repository's issues, or its tool on its repository or adapter.
 */
export type ApprovalScope = "call" | "branch" | "triage" | "tool";

export type ApprovalStatus = ("pending" | "approved" | "denied") | "expired";

/** An approval's row in an inbox. Read the approval itself before deciding. */
export type ApprovalSummary = {
    id: string;
    status: ApprovalStatus;
    tool: string;
    summary: string;
    /** Up to 200 characters of what the call says. It is the agent's or an outsider's text. */
    excerpt: string;
    warning: string | null;
    repository: string | null;
    branch: string | null;
    /**
     * Of its issue or pull request.
     */
    number: number | null;
    scopes: ScopeOffer[];
    firstApproval: FirstApproval | null;
    decision: Decision | null;
    rights: ApprovalRights | null;
    agentId: string;
    agentName: string | null;
    personId: string | null;
    personName: string | null;
    onBehalfOf: string | null;
    /** The piece of work. */
    threadId: string;
    runId: string;
    /** Format: date-time */
    expiresAt: string;
    /** Format: date-time */
    createdAt: string;
    object: "approval_summary";
};

/** Who decides the agent's approvals. */
export type Approvals = {
    /** The hook that is asked in a person's place. */
    hookId: string | null;
};

/** Who decides the agent's approvals. */
export type ApprovalsInput = {
    /** The hook that is asked in a person's place. */
    hookId?: string | null;
};

export type Approvers = {
    /**
     * With any `people` or `groups`, only they approve, whatever their role, and no key does.
     * @default []
     */
    people: string[];
    /**
     * As the OpenID Connect provider spells them.
     * @default []
     */
    groups: string[];
    /** @default if_approver */
    selfApproval: SelfApproval;
    /**
     * A merge needs two people: the one who asked and another, or two approvers if a key asked.
     * @default false
     */
    secondPersonForMerges: boolean;
};

export type ApproversInput = {
    /**
     * With any `people` or `groups`, only they approve, whatever their role, and no key does.
     * @default []
     */
    people?: string[];
    /**
     * As the OpenID Connect provider spells them.
     * @default []
     */
    groups?: string[];
    /** @default if_approver */
    selfApproval?: SelfApproval;
    /**
     * A merge needs two people: the one who asked and another, or two approvers if a key asked.
     * @default false
     */
    secondPersonForMerges?: boolean;
};

/** What the agent sends to a result handler. */
export type Artifacts = {
    resultHandlerId: string;
    /**
     * Whether `export_artifact` sends workspace files to the handler.
     * @default true
     */
    export: boolean;
    /**
     * Whether results over the size cap are archived, to be read with `read_tool_result`.
     * @default true
     */
    overflow: boolean;
};

/** What the agent sends to a result handler. */
export type ArtifactsInput = {
    resultHandlerId: string;
    /**
     * Whether `export_artifact` sends workspace files to the handler.
     * @default true
     */
    export?: boolean;
    /**
     * Whether results over the size cap are archived, to be read with `read_tool_result`.
     * @default true
     */
    overflow?: boolean;
};

/** Fields that do not apply are left out. */
export type AuditEntry = {
    id: string;
    organizationId: string;
    kind: AuditKind;
    /** The tool, or the change, such as `agent.update`. */
    name: string;
    status?: string | null;
    errorCode?: ErrorCode | null;
    /**
     * Of a command, whose call is `completed` whatever this is.
     */
    exitCode?: number | null;
    /** The key that acted. A run token acts as the key that opened its run. */
    keyId?: string | null;
    /** The person whose work it is, or who changed the configuration. */
    personId?: string | null;
    personName?: string | null;
    /** The person who ended a run, or resolved an outcome, in the console. */
    actedBy?: string | null;
    actedByName?: string | null;
    agentId?: string | null;
    /**
     * The agent's version at the time. The entry of that change holds its `config`.
     */
    configVersion?: number | null;
    config?: AgentConfig | null;
    runId?: string | null;
    onBehalfOf?: string | null;
    toolCallId?: string | null;
    repository?: string | null;
    /** Of a call whose input and grant were in order. */
    effect?: Effect | null;
    rule?: DecidingRule | null;
    approvalId?: string | null;
    /** The one that a call passed under, or that a decision made, used or withdrew. */
    standingApprovalId?: string | null;
    decidedBy?: Decider | null;
    /** Of a person. */
    decidedByName?: string | null;
    actionId?: string | null;
    replayed?: boolean | null;
    /** The page of what a write made. */
    url?: string | null;
    /** What a change of configuration changed. */
    resourceId?: string | null;
    /** The held tools that an admin accepted. */
    acceptedTools?: string[] | null;
    /** Of a refusal, as in the reply's `X-Request-Id` and the gateway's log. */
    requestId?: string | null;
    /** Format: date-time */
    createdAt: string;
    object: "audit_entry";
};

export type AuditKind = ("tool_call" | "run" | "configuration") | "decision" | "review" | "refusal";

/** How Secrets are sent to a server. */
export type Auth = AuthMethod | SeveralCredentials;

/** How Secrets are sent to a server. */
export type AuthInput = AuthMethodInput | SeveralCredentialsInput;

/** How one Secret is sent. */
export type AuthMethod = {
    type: "bearer";
    secretId: string;
} | {
    type: "header";
    name: string;
    secretId: string;
} | {
    type: "query";
    name: string;
    secretId: string;
} | {
    type: "cookie";
    name: string;
    secretId: string;
} | {
    type: "basic";
    username: string | null;
    secretId: string;
} | {
    type: "oauth_client_credentials";
    /** Format: uri */
    tokenUrl: string;
    clientId: string;
    secretId: string;
    scopes: string[] | null;
    /** The `audience` that some servers ask for. */
    audience: string | null;
    /** The default is `basic`. */
    clientAuthentication: ClientAuthentication | null;
};

/** How one Secret is sent. */
export type AuthMethodInput = {
    type: "bearer";
    secretId: string;
} | {
    type: "header";
    name: string;
    secretId: string;
} | {
    type: "query";
    name: string;
    secretId: string;
} | {
    type: "cookie";
    name: string;
    secretId: string;
} | {
    type: "basic";
    username?: string | null;
    secretId: string;
} | {
    type: "oauth_client_credentials";
    /** Format: uri */
    tokenUrl: string;
    clientId: string;
    secretId: string;
    scopes?: string[] | null;
    /** The `audience` that some servers ask for. */
    audience?: string | null;
    /** The default is `basic`. */
    clientAuthentication?: ClientAuthentication | null;
};

export type AuthorizationStatus = "pending" | "action_required" | "completed" | "expired" | "failed";

export type CallStatus = "completed" | "failed" | "awaiting_approval" | "denied" | "outcome_unknown";

export type Capabilities = {
    github?: GithubCapability | null;
    /** @default [] */
    toolServers: ToolServerAttachment[];
    /** @default [] */
    http: HttpAttachment[];
};

export type CapabilitiesInput = {
    github?: GithubCapabilityInput | null;
    /** @default [] */
    toolServers?: ToolServerAttachmentInput[];
    /** @default [] */
    http?: HttpAttachmentInput[];
};

/**
 * Where a request for a token carries the client's id and secret.
 */
export type ClientAuthentication = "basic" | "body";

export type Configuration = {
    /** YAML, without secrets. */
    text: string;
    /** The ids of the resources that were left out because they have no name. */
    unnamed: string[];
    object: "configuration";
};

export type ConfigurationAction = "create" | "update" | "delete";

export type ConfigurationChange = {
    action: ConfigurationAction;
    /** Such as `toolServers`. */
    section: string;
    name: string;
    /** Null for what a dry run would create. */
    id: string | null;
    /** As the file calls them. A new resource lists only those that are not defaults. */
    fields: FieldDifference[];
    /** The secret fields that get a value from a variable. */
    secrets: string[];
    /** Whether it gets a signing secret that nobody knows, since no variable gave one. */
    generatesSecret: boolean;
};

/** What is known of a key. The key itself is not: only its digest is stored. */
export type CreatedKey = {
    id: string;
    organizationId: string;
    name: string | null;
    role: Role;
    agentId: string | null;
    /** The thread that an agent key works in on `/mcp`. */
    threadId: string | null;
    /** That thread's current run. */
    runId: string | null;
    enabled: boolean;
    /**
     * Format: date-time
     * From then on, neither it nor the tokens of its runs work.
     */
    expiresAt: string | null;
    /**
     * Format: date-time
     * It may be up to five minutes behind.
     */
    lastUsedAt: string | null;
    /** Format: date-time */
    revokedAt: string | null;
    /** Format: date-time */
    createdAt: string;
    object: "key";
    /** The key itself. It cannot be read again. */
    key: string;
};

/** Its URL is a secret, and is never shown. */
export type CreatedNotifier = {
    id: string;
    name: string;
    type: NotifierType;
    events: NotifierEvent[];
    enabled: boolean;
    /**
     * How many notices it has yet to deliver.
     */
    waiting: number;
    /** Format: date-time */
    lastDeliveredAt: string | null;
    /** It stays after a later delivery, so compare the two times. */
    lastFailure: DeliveryFailure | null;
    configVersion: number;
    /** Format: date-time */
    createdAt: string;
    /** Format: date-time */
    updatedAt: string;
    object: "notifier";
    /** A signing secret that the gateway has just generated. It is never shown again. */
    secret?: string | null;
};

export type CreatedRun = {
    id: string;
    agentId: string;
    threadId: string;
    /** The key that opened it. The run stops with that key. */
    keyId: string;
    /** The person whose token opened it. Only their tokens work in it. */
    personId: string | null;
    /** As it was when the run opened. */
    personName: string | null;
    status: RunStatus;
    /** What the key that opened it said. Nothing has checked it. */
    onBehalfOf: string | null;
    /**
     * Format: date-time
     * None for the run of an agent key on `/mcp`, which has no token and ends by going idle.
     */
    expiresAt: string | null;
    /** Format: date-time */
    lastActiveAt: string;
    /** Format: date-time */
    createdAt: string;
    object: "run";
    /** Lists and calls this run's tools, and nothing else. It cannot be read again. */
    token: string;
    mcpUrl: string;
    /** The agent's context, then the repository's instruction file. */
    instructions: string;
    band: string | null;
};

export type Decider = string;

/** The rule that decided a call. */
export type DecidingRule = {
    /**
     * Its place in the agent's `rules`, from 0.
     */
    index: number;
    /** `deny` if it could not be evaluated. */
    then: RuleOutcome;
    reason?: string | null;
    /** Why it could not be evaluated. */
    fault?: string | null;
};

export type Decision = {
    by: Decider;
    /** The name that the person or the key had. An approver may read neither. */
    byName: string | null;
    reason: string | null;
    /** Format: date-time */
    at: string;
    /** @default call */
    scope: ApprovalScope;
    /** The standing approval that this decision made. */
    standingApprovalId: string | null;
    /** The standing approval that let it through while it waited. It holds only while that does. */
    coveredBy: string | null;
    /** The approval that this denial took back. */
    overruled: OverruledDecision | null;
};

export type Deleted = {
    id: string;
    object: string;
    deleted: boolean;
};

export type DeliveryFailure = {
    message: string;
    /** Format: date-time */
    at: string;
};

export type Effect = "read" | "write";

/** A resource as the API returns it. */
export type Environment = {
    id: string;
    object: "environment";
    name: string;
    /** @default http_workspace */
    type: EnvironmentType;
    /** Format: uri */
    url: string;
    /**
     * A disabled resource is never called, and its value is never used.
     * @default true
     */
    enabled: boolean;
    /** The default is 30 seconds. An environment's `shell` has its command's own limit. */
    timeoutMs: Timeout | null;
    /** @default {} */
    metadata: Metadata;
    /** A signing secret that the gateway has just generated. It is never shown again. */
    secret?: string | null;
    /**
     * Format: date-time
     * Until then, callbacks are also signed with the secret before the last rotation.
     */
    previousSecretExpiresAt?: string | null;
    /**
     * Send it with a `PATCH` to make sure that nobody else's change is overwritten.
     */
    configVersion: number;
    /** Format: date-time */
    createdAt: string;
    /** Format: date-time */
    updatedAt: string;
};

/** A server that hosts an agent's filesystem and shell. */
export type EnvironmentInput = {
    name: string;
    /** @default http_workspace */
    type?: EnvironmentType;
    /** Format: uri */
    url: string;
    /** Signs each callback. Leave it out to have one generated and shown once. */
    secret?: string | null;
    /**
     * A disabled resource is never called, and its value is never used.
     * @default true
     */
    enabled?: boolean;
    /** The default is 30 seconds. An environment's `shell` has its command's own limit. */
    timeoutMs?: Timeout | null;
    /** @default {} */
    metadata?: Metadata;
};

/** Each field that is sent replaces that field. */
export type EnvironmentPatch = {
    name?: string;
    type?: EnvironmentType | null;
    /** Format: uri */
    url?: string;
    /** A disabled resource is never called, and its value is never used. */
    enabled?: boolean | null;
    /** The default is 30 seconds. An environment's `shell` has its command's own limit. */
    timeoutMs?: Timeout | null;
    metadata?: Metadata | null;
    configVersion?: number;
};

export type EnvironmentType = "http_workspace";

export type ErrorCode = "action_outcome_unknown" | "adapter_failed" | "approval_denied" | "approval_expired" | "base_not_allowed" | "branch_not_allowed" | "branch_not_owned" | "checks_not_passing" | "connection_not_ready" | "denied_by_rule" | "github_action_outcome_unknown" | "github_not_found" | "github_rate_limited" | "github_rejected" | "github_unavailable" | "head_moved" | "invalid_input" | "limit_reached" | "path_protected" | "repository_not_granted" | "skill_required" | "storage_unavailable" | "tool_failed" | "tool_not_available" | "workspace_tainted" | "workspace_unavailable" | "writes_paused";

export type ErrorReply = {
    error: ApiError;
};

/** One field that changes. */
export type FieldDifference = {
    /** Such as `capabilities.github.approval`. */
    field: string;
    /** `null` if it was not set. */
    before: unknown;
    after: unknown;
};

/** The first of two, for a merge that needs two people and that a key asked for. */
export type FirstApproval = {
    by: string;
    byName: string;
    /** Format: date-time */
    at: string;
};

/** Which branches and files an agent may write, and what it may merge. */
export type GitPolicy = {
    /**
     * What the name of every branch that the agent writes starts with.
     * @default novo/
     */
    branchPrefix: string;
    /**
     * The branches that pull requests may target. If empty, the repository's default branch.
     * @default []
     */
    baseBranches: string[];
    /**
     * Files that the agent may not change, as `.gitignore` patterns that match without case.
     * @default [
     *       ".github/workflows/**"
     *     ]
     */
    protectedPaths: string[];
    /**
     * @default {
     *       "requiredChecks": "all",
     *       "methods": [
     *         "merge",
     *         "squash",
     *         "rebase"
     *       ],
     *       "allowUnowned": false
     *     }
     */
    merge: MergePolicy;
};

/** Which branches and files an agent may write, and what it may merge. */
export type GitPolicyInput = {
    /**
     * What the name of every branch that the agent writes starts with.
     * @default novo/
     */
    branchPrefix?: string;
    /**
     * The branches that pull requests may target. If empty, the repository's default branch.
     * @default []
     */
    baseBranches?: string[];
    /**
     * Files that the agent may not change, as `.gitignore` patterns that match without case.
     * @default [
     *       ".github/workflows/**"
     *     ]
     */
    protectedPaths?: string[];
    /**
     * @default {
     *       "requiredChecks": "all",
     *       "methods": [
     *         "merge",
     *         "squash",
     *         "rebase"
     *       ],
     *       "allowUnowned": false
     *     }
     */
    merge?: MergePolicyInput;
};

/** What a connection grants to agents. */
export type GithubAccess = {
    /** In alphabetical order. */
    repositories: string[];
    /** Where repositories may be created or forked to. */
    owners: string[];
    /** Whether tools may act as the person who authorized the connection. */
    account: boolean;
};

/** Each field that is sent replaces that field alone. */
export type GithubAccessPatch = {
    /** Each must be `grantable` in the connection's list of repositories. */
    repositories?: string[] | null;
    /** Where repositories may be created or forked to. */
    owners?: string[] | null;
    /** Whether tools may act as the person who authorized the connection. */
    account?: boolean | null;
};

export type GithubAccount = {
    login: string;
    type: AccountKind;
};

/** How far a connection's latest authorization has come. */
export type GithubAuthorization = {
    /** The connection's id. */
    id: string;
    status: AuthorizationStatus;
    /** What went wrong, or what to do next. */
    statusReason: string | null;
    /** Format: date-time */
    expiresAt: string;
    connection: GithubConnection;
    object: "github_authorization";
};

/** The links of one authorization. They are shown once, and each works once. */
export type GithubAuthorizationLinks = {
    /** The connection's id. */
    id: string;
    /** Installs the App. On a repair while the App is still installed, it equals `oauthUrl`. */
    url: string;
    /** For an App that is already installed, or that an owner approved later. */
    oauthUrl: string;
    /** Format: date-time */
    expiresAt: string;
    /** Whether an earlier link still worked, and has now ended. */
    replacedOpenLink: boolean;
    object: "github_authorization";
};

/** An agent's use of a GitHub connection. */
export type GithubCapability = {
    connectionId: string;
    /** Narrows the connection's grant, by name or by a pattern such as `acme/web-*`. Left out, the agent has all of it. */
    repositories?: string[] | null;
    /**
     * @default {
     *       "branchPrefix": "novo/",
     *       "baseBranches": [],
     *       "protectedPaths": [
     *         ".github/workflows/**"
     *       ],
     *       "merge": {
     *         "requiredChecks": "all",
     *         "methods": [
     *           "merge",
     *           "squash",
     *           "rebase"
     *         ],
     *         "allowUnowned": false
     *       }
     *     }
     */
    git: GitPolicy;
    /** Left out, every write asks. */
    approval?: ApprovalMode | null;
    /** With `once` or `always`: only these writes ask. */
    gatedTools?: string[] | null;
    allowedTools?: string[] | null;
    blockedTools?: string[] | null;
    /** Adds the tools beyond the standard 50. Left out, it is true only for a local agent. */
    extendedTools: boolean;
};

/** An agent's use of a GitHub connection. */
export type GithubCapabilityInput = {
    connectionId: string;
    /** Narrows the connection's grant, by name or by a pattern such as `acme/web-*`. Left out, the agent has all of it. */
    repositories?: string[] | null;
    /**
     * @default {
     *       "branchPrefix": "novo/",
     *       "baseBranches": [],
     *       "protectedPaths": [
     *         ".github/workflows/**"
     *       ],
     *       "merge": {
     *         "requiredChecks": "all",
     *         "methods": [
     *           "merge",
     *           "squash",
     *           "rebase"
     *         ],
     *         "allowUnowned": false
     *       }
     *     }
     */
    git?: GitPolicyInput;
    /** Left out, every write asks. */
    approval?: ApprovalMode | null;
    /** With `once` or `always`: only these writes ask. */
    gatedTools?: string[] | null;
    allowedTools?: string[] | null;
    blockedTools?: string[] | null;
    /** Adds the tools beyond the standard 50. Left out, it is true only for a local agent. */
    extendedTools?: boolean;
};

/** Binds an organization to an installation of the GitHub App. */
export type GithubConnection = {
    id: string;
    name: string;
    status: GithubConnectionStatus;
    /** Why agents cannot use it, and what to do next. */
    statusReason: string | null;
    /** The cause in `statusReason`, for programs. Left out while agents can use it. */
    problem?: GithubConnectionProblem | null;
    /**
     * True once the authorization of the person who connected is gone, and left out otherwise.
     *     `access` cannot widen until a repair.
     */
    authorizationLapsed?: boolean | null;
    /**
     * Format: date-time
     * When the link that is out expires. Left out if none still works.
     */
    openLinkExpiresAt?: string | null;
    /** An admin's switch. While it is off, no agent can use the connection, whatever its status. */
    enabled: boolean;
    /** Where the App is installed. */
    account: GithubAccount | null;
    access: GithubAccess;
    /** Whether it is ready, enabled and grants a repository. */
    supportsRepositoryTools: boolean;
    /** Whether it is ready, enabled and `access.account` is on. */
    supportsAccountTools: boolean;
    /** Format: date-time */
    lastSyncedAt: string | null;
    metadata: Metadata;
    /**
     * Rises with each update and each change of `access`.
     */
    configVersion: number;
    /** Format: date-time */
    createdAt: string;
    /** Format: date-time */
    updatedAt: string;
    object: "github_connection";
};

/** Changes the fields that are sent, and leaves the rest. */
export type GithubConnectionPatch = {
    name?: string | null;
    /** Replaces all the metadata. */
    metadata?: Metadata | null;
    /** `false` keeps every agent from GitHub, and changes nothing else. */
    enabled?: boolean | null;
    access?: GithubAccessPatch | null;
    /**
     * If sent, the update is refused unless this is still the connection's version.
     */
    configVersion?: number | null;
};

/**
 * Why agents cannot use a connection.
 */
export type GithubConnectionProblem = "switched_off" | "suspended" | "uninstalled" | "authorization_lapsed" | "not_installed" | "link_expired" | "awaiting_owner" | "failed";

export type GithubConnectionStatus = "pending" | "action_required" | "ready" | "revoked" | "error";

/** What a test of a connection found. */
export type GithubConnectionTest = {
    /** Whether every check passed. */
    ok: boolean;
    /** The status that a sync would give the connection. */
    status: GithubConnectionStatus;
    /** Why agents cannot use it, or why GitHub could not be asked. */
    error: string | null;
    /** The `problem` that a sync would give the connection. */
    problem?: GithubConnectionProblem | null;
    /** One for each granted repository. */
    repositories: RepositoryProbe[];
    /** Null while account access is off. */
    accountGrant: AccountProbe | null;
    object: "github_connection_test";
};

/** A repository that the installation selects on GitHub. */
export type GithubRepository = {
    repository: string;
    private: boolean;
    /** Whether agents can use it now. */
    granted: boolean;
    /** Whether an update may name it. */
    grantable: boolean;
    notGrantableReason?: NotGrantableReason | null;
    /** Its name in the connection's `access`, if it was renamed since the last sync. */
    formerName?: string | null;
    object: "github_repository";
};

/** Gives a role and agents to everyone whom the OpenID Connect provider puts in a group. */
export type GroupMapping = {
    id: string;
    /** Exactly as the provider spells it. */
    group: string;
    role: PersonRole;
    agentIds: string[];
    /** Format: date-time */
    createdAt: string;
    object: "group_mapping";
};

export type GroupMappingPatch = {
    role?: PersonRole | null;
    agentIds?: string[] | null;
};

export type Health = {
    ok: boolean;
};

/** A new or changed tool, which no agent gets until an admin accepts it. */
export type HeldTool = {
    /** Its name after `mcp__SERVER__`, where a long one is shortened further. */
    name: string;
    /** From the accepted description and schema to the present ones, as a unified diff. */
    diff: string;
    /** Names exactly this change. Send it to accept it. */
    digest: string;
};

export type HeldTools = {
    tools: HeldTool[];
};

/** Offers the operations of an HTTP API as `api__NAME__OPERATION`. */
export type HttpAttachment = {
    connectionId: string;
    /**
     * When operations other than `GET` and `HEAD` need approval.
     * @default always
     */
    approval: ApprovalMode;
};

/** Offers the operations of an HTTP API as `api__NAME__OPERATION`. */
export type HttpAttachmentInput = {
    connectionId: string;
    /**
     * When operations other than `GET` and `HEAD` need approval.
     * @default always
     */
    approval?: ApprovalMode;
};

/** A resource as the API returns it. */
export type HttpConnection = {
    id: string;
    object: "http_connection";
    name: string;
    /**
     * Format: uri
     * Where to fetch the description. Give this or `spec`.
     */
    specUrl: string | null;
    /**
     * Format: uri
     * What each operation's path is added to, in place of the description's server and base path.
     */
    baseUrl: string | null;
    /** The other origins that an operation's own server may have. They get `auth` too. */
    allowedOrigins: string[] | null;
    /** The operations to offer, each as its `operationId` or as `GET /path`. Left out, all are. */
    allowedOperations: string[] | null;
    auth: Auth | null;
    /**
     * Leaves results unfenced, and believes the server's read-only hints.
     * @default false
     */
    trusted: boolean;
    /**
     * Without this, each call goes to a person once its thread has read a private
     *     repository. Left out, it follows `trusted`.
     */
    acceptsPrivateData: boolean | null;
    /**
     * Keeps the tools out of the list; `find_tools` and `call_tool` reach them.
     * @default false
     */
    deferSchemas: boolean;
    /** Calls fail until the run has loaded this skill of the agent. */
    requiredSkill: string | null;
    /**
     * How much of a result a model is shown. The default is 40,000 bytes.
     */
    maxResultBytes: number | null;
    /**
     * A disabled resource is never called, and its value is never used.
     * @default true
     */
    enabled: boolean;
    /** The default is 30 seconds. An environment's `shell` has its command's own limit. */
    timeoutMs: Timeout | null;
    /** @default {} */
    metadata: Metadata;
    /**
     * Send it with a `PATCH` to make sure that nobody else's change is overwritten.
     */
    configVersion: number;
    /** Format: date-time */
    createdAt: string;
    /** Format: date-time */
    updatedAt: string;
};

/** An HTTP API, described by Swagger 2.0 or OpenAPI 3.0 or 3.1. */
export type HttpConnectionInput = {
    name: string;
    /**
     * Format: uri
     * Where to fetch the description. Give this or `spec`.
     */
    specUrl?: string | null;
    /** The description's text, in JSON or YAML. It is not returned. */
    spec?: string | null;
    /**
     * Format: uri
     * What each operation's path is added to, in place of the description's server and base path.
     */
    baseUrl?: string | null;
    /** The other origins that an operation's own server may have. They get `auth` too. */
    allowedOrigins?: string[] | null;
    /** The operations to offer, each as its `operationId` or as `GET /path`. Left out, all are. */
    allowedOperations?: string[] | null;
    auth?: AuthInput | null;
    /**
     * Leaves results unfenced, and believes the server's read-only hints.
     * @default false
     */
    trusted?: boolean;
    /**
     * Without this, each call goes to a person once its thread has read a private
     *     repository. Left out, it follows `trusted`.
     */
    acceptsPrivateData?: boolean | null;
    /**
     * Keeps the tools out of the list; `find_tools` and `call_tool` reach them.
     * @default false
     */
    deferSchemas?: boolean;
    /** Calls fail until the run has loaded this skill of the agent. */
    requiredSkill?: string | null;
    /**
     * How much of a result a model is shown. The default is 40,000 bytes.
     */
    maxResultBytes?: number | null;
    /**
     * A disabled resource is never called, and its value is never used.
     * @default true
     */
    enabled?: boolean;
    /** The default is 30 seconds. An environment's `shell` has its command's own limit. */
    timeoutMs?: Timeout | null;
    /** @default {} */
    metadata?: Metadata;
};

/** Each field that is sent replaces that field. */
export type HttpConnectionPatch = {
    name?: string;
    /**
     * Format: uri
     * Where to fetch the description. Give this or `spec`.
     */
    specUrl?: string | null;
    /** The description's text, in JSON or YAML. It is not returned. */
    spec?: string | null;
    /**
     * Format: uri
     * What each operation's path is added to, in place of the description's server and base path.
     */
    baseUrl?: string | null;
    /** The other origins that an operation's own server may have. They get `auth` too. */
    allowedOrigins?: string[] | null;
    /** The operations to offer, each as its `operationId` or as `GET /path`. Left out, all are. */
    allowedOperations?: string[] | null;
    auth?: AuthInput | null;
    /** Leaves results unfenced, and believes the server's read-only hints. */
    trusted?: boolean | null;
    /**
     * Without this, each call goes to a person once its thread has read a private
     *     repository. Left out, it follows `trusted`.
     */
    acceptsPrivateData?: boolean | null;
    /** Keeps the tools out of the list; `find_tools` and `call_tool` reach them. */
    deferSchemas?: boolean | null;
    /** Calls fail until the run has loaded this skill of the agent. */
    requiredSkill?: string | null;
    /**
     * How much of a result a model is shown. The default is 40,000 bytes.
     */
    maxResultBytes?: number | null;
    /** A disabled resource is never called, and its value is never used. */
    enabled?: boolean | null;
    /** The default is 30 seconds. An environment's `shell` has its command's own limit. */
    timeoutMs?: Timeout | null;
    metadata?: Metadata | null;
    configVersion?: number;
};

/** What is known of a key. The key itself is not: only its digest is stored. */
export type Key = {
    id: string;
    organizationId: string;
    name: string | null;
    role: Role;
    agentId: string | null;
    /** The thread that an agent key works in on `/mcp`. */
    threadId: string | null;
    /** That thread's current run. */
    runId: string | null;
    enabled: boolean;
    /**
     * Format: date-time
     * From then on, neither it nor the tokens of its runs work.
     */
    expiresAt: string | null;
    /**
     * Format: date-time
     * It may be up to five minutes behind.
     */
    lastUsedAt: string | null;
    /** Format: date-time */
    revokedAt: string | null;
    /** Format: date-time */
    createdAt: string;
    object: "key";
};

export type KeyPatch = {
    name?: string | null;
    enabled?: boolean | null;
    /**
     * Format: date-time
     * Null takes the expiry away.
     */
    expiresAt?: string | null;
};

export type KeyThread = {
    /** Left out, a fresh thread starts. */
    threadId?: string | null;
};

/** Budgets, exact across nodes. Each counts from when it is set; days are UTC days. */
export type Limits = {
    callsPerRun: number | null;
    callsPerDay: number | null;
    /**
     * Writes that are sent. A replay, a wait for approval or a workspace tool is not one.
     */
    writesPerRun: number | null;
    writesPerDay: number | null;
};

/** Budgets, exact across nodes. Each counts from when it is set; days are UTC days. */
export type LimitsInput = {
    callsPerRun?: number | null;
    callsPerDay?: number | null;
    /**
     * Writes that are sent. A replay, a wait for approval or a workspace tool is not one.
     */
    writesPerRun?: number | null;
    writesPerDay?: number | null;
};

/** The run that a local agent works in, and what its machine needs to know of the gateway. */
export type LocalRun = {
    runId: string;
    threadId: string;
    /** None also for a run token, whose thread no name selects. */
    threadName: string | null;
    publicUrl: string;
    githubUrl: string;
    /** What to hide from the agent. Only a gateway whose public URL is on loopback names it. */
    dataFolder: string | null;
    object: "local_run";
};

/** An image, a sound or a file that a tool returned beside its text. It cannot be fenced. */
export type Media = {
    type: MediaType;
    mimeType: string;
    /** In base64. */
    data: string;
    /** What the server calls a `resource`. */
    uri: string | null;
};

export type MediaType = "image" | "audio" | "resource";

export type MergeMethod = "merge" | "squash" | "rebase";

/** What must hold before the agent merges a pull request. */
export type MergePolicy = {
    /** @default all */
    requiredChecks: RequiredChecks;
    /**
     * The allowed ways to merge. The first is used when a call names none.
     * @default [
     *       "merge",
     *       "squash",
     *       "rebase"
     *     ]
     */
    methods: MergeMethod[];
    /**
     * Whether it may merge from branches that its thread does not own.
     * @default false
     */
    allowUnowned: boolean;
};

/** What must hold before the agent merges a pull request. */
export type MergePolicyInput = {
    /** @default all */
    requiredChecks?: RequiredChecks;
    /**
     * The allowed ways to merge. The first is used when a call names none.
     * @default [
     *       "merge",
     *       "squash",
     *       "rebase"
     *     ]
     */
    methods?: MergeMethod[];
    /**
     * Whether it may merge from branches that its thread does not own.
     * @default false
     */
    allowUnowned?: boolean;
};

/** The caller's own notes on a resource. The gateway never interprets them. */
export type Metadata = {
    [key: string]: string;
};

export type Network = boolean | {
    /**
     * Hosts such as `example.com`, `*.example.com` or `example.com:8443`. Without a port,
     *     80 and 443 are open. A name such as `@npm` stands for a package manager's hosts.
     */
    allow: string[];
};

/** Starts a new connection, or repairs the one that `connectionId` names. */
export type NewGithubAuthorization = {
    /** Required for a new connection. */
    name?: string | null;
    /** The connection to repair. It keeps its id and its agents, and its earlier links die. */
    connectionId?: string | null;
    /** Where the person's browser goes afterwards. */
    returnUrl?: string | null;
    metadata?: Metadata | null;
    /**
     * Makes one link to forward to an owner of the GitHub organization. It lasts seven days,
     *     installs the App if need be, and works until it has connected or been refused.
     * @default false
     */
    forOwner?: boolean;
    /**
     * Refuses a repair while an earlier link still works, in place of ending that link.
     * @default false
     */
    keepOpenLink?: boolean;
};

export type NewGroupMapping = {
    group: string;
    role: PersonRole;
    /** @default [] */
    agentIds?: string[];
};

export type NewKey = {
    role: Role;
    /** For the role `agent` only. */
    agentId?: string | null;
    name?: string | null;
    /**
     * Format: date-time
     * Left out, it never expires.
     */
    expiresAt?: string | null;
};

export type NewLocalRun = {
    /** Left out, it is the key's current thread. */
    threadName?: string | null;
    /**
     * The remotes of the clone that the work starts in, each as `HOST/OWNER/NAME`. Unless each is
     *     a public repository of the grant, the thread has read private data.
     */
    remotes: string[];
};

export type NewNotifier = {
    name: string;
    type: NotifierType;
    /**
     * Format: uri
     * It is stored sealed, and cannot be read again.
     */
    url: string;
    /** Signs a webhook's requests. Leave it out to have one generated and shown once. */
    secret?: string | null;
    /** Left out, it receives all four. */
    events?: NotifierEvent[] | null;
    enabled?: boolean | null;
};

export type NewPerson = {
    /** For someone who signs in with GitHub. Give this or `email`. */
    githubLogin?: string | null;
    /** For someone who signs in with OpenID Connect. */
    email?: string | null;
    /** Left out, it is the login or the address. */
    name?: string | null;
    role: PersonRole;
    /** @default [] */
    agentIds?: string[];
    /** True if left out. */
    enabled?: boolean | null;
};

export type NewRuleTrial = {
    /** Left out, the agent's own. */
    rules?: Rule[] | null;
};

export type NewRun = {
    /** An agent key may leave it out. */
    agentId?: string | null;
    /** Left out, the run starts a thread. */
    threadId?: string | null;
    /**
     * How long the token lives: an hour by default, a week at most.
     */
    ttlSeconds?: number | null;
    /**
     * Whom the agent works for, as shown to approvers and in the audit trail. A person's token
     *     leaves it out.
     */
    onBehalfOf?: string | null;
};

export type NewToolCall = {
    /**
     * Unique in the thread. Sending a write again under its id replays it. Without an id, a
     *     repeated write is recognised by its content.
     */
    id?: string | null;
    name: string;
    input?: {
        [key: string]: unknown;
    } | null;
};

/**
 * What stands in the way, for the person who authorized the connection.
 */
export type NotGrantableReason = "no_push_access" | "authorization_lapsed";

/** Its URL is a secret, and is never shown. */
export type Notifier = {
    id: string;
    name: string;
    type: NotifierType;
    events: NotifierEvent[];
    enabled: boolean;
    /**
     * How many notices it has yet to deliver.
     */
    waiting: number;
    /** Format: date-time */
    lastDeliveredAt: string | null;
    /** It stays after a later delivery, so compare the two times. */
    lastFailure: DeliveryFailure | null;
    configVersion: number;
    /** Format: date-time */
    createdAt: string;
    /** Format: date-time */
    updatedAt: string;
    object: "notifier";
};

export type NotifierEvent = "approval.requested" | "approval.decided" | "action.unknown" | "connection.broken";

/** Each field that is sent replaces that field. */
export type NotifierPatch = {
    name?: string | null;
    /** Format: uri */
    url?: string | null;
    secret?: string | null;
    events?: NotifierEvent[] | null;
    enabled?: boolean | null;
    /**
     * If given, the change is refused unless the notifier is still at this version.
     */
    configVersion?: number | null;
};

export type NotifierTest = {
    /** Whether the receiver accepted the message. */
    ok: boolean;
    error: DeliveryFailure | null;
};

export type NotifierType = "webhook" | "slack";

/** What happens to a call when its hook gives no valid decision. */
export type OnHookError = ("deny" | "fail-run") | "pause";

export type Organization = {
    id: string;
    name: string;
    /** While true, no write of any agent is sent. */
    writesPaused: boolean;
    /** Format: date-time */
    createdAt: string;
    object: "organization";
};

export type OrganizationPatch = {
    writesPaused: boolean;
};

export type OverruledDecision = {
    by: Decider;
    byName: string | null;
    /** Format: date-time */
    at: string;
};

export type Person = {
    id: string;
    name: string;
    /** As it was when the person was added. */
    githubLogin: string | null;
    /** As it was when the person was added. */
    email: string | null;
    /** Their own. Null for someone who is here only through a group. */
    role: PersonRole | null;
    /** Their own, apart from those of their groups. */
    agentIds: string[];
    enabled: boolean;
    /** Null until it is known, at the latest when they first sign in. No other can take its place. */
    account: PersonAccount | null;
    /** As their provider gave them when they last signed in. */
    groups: string[];
    /** What they may do now, by their own settings and their groups. Null if nothing. */
    access: PersonAccess | null;
    /** Format: date-time */
    lastSignedInAt: string | null;
    /** Format: date-time */
    createdAt: string;
    object: "person";
};

export type PersonAccess = {
    role: PersonRole;
    agentIds: string[];
    /** The groups that still count. */
    groups: string[];
};

/** Who a person is to their provider. */
export type PersonAccount = {
    provider: "github";
    id: number;
    login: string;
} | {
    provider: "oidc";
    issuer: string;
    subject: string;
};

export type PersonPatch = {
    name?: string | null;
    /**
     * Null leaves them only what their groups give.
     */
    role?: PersonRole | null;
    agentIds?: string[] | null;
    enabled?: boolean | null;
};

/**
 * Each role may do all that those before it may.
 */
export type PersonRole = "member" | "approver" | "admin";

export type ProjectedSecret = {
    /** The variable's name. */
    env: string;
    secretId: string;
};

/** A revision of MCP. */
export type ProtocolVersion = ("2025-03-26" | "2025-06-18" | "2025-11-25") | "2026-07-28";

export type Readiness = {
    /** Reads are served, but no write is sent until the operator confirms a restore. */
    writesHeld: boolean;
};

export type RepositoryProbe = {
    repository: string;
    ok: boolean;
    error: string | null;
};

/** The checks that must pass: `"all"` that were reported and at least one, or those named. */
export type RequiredChecks = "all" | string[];

/** An operator's word on an unknown outcome. */
export type Resolution = {
    /** `happened` or `not_found`. */
    verdict: Verdict;
    /** What the operator saw. */
    reason?: string | null;
};

export type Resolver = string;

/** A resource as the API returns it. */
export type ResultHandler = {
    id: string;
    object: "result_handler";
    name: string;
    /** Format: uri */
    url: string;
    /**
     * A disabled resource is never called, and its value is never used.
     * @default true
     */
    enabled: boolean;
    /** The default is 30 seconds. An environment's `shell` has its command's own limit. */
    timeoutMs: Timeout | null;
    /** @default {} */
    metadata: Metadata;
    /** A signing secret that the gateway has just generated. It is never shown again. */
    secret?: string | null;
    /**
     * Format: date-time
     * Until then, callbacks are also signed with the secret before the last rotation.
     */
    previousSecretExpiresAt?: string | null;
    /**
     * Send it with a `PATCH` to make sure that nobody else's change is overwritten.
     */
    configVersion: number;
    /** Format: date-time */
    createdAt: string;
    /** Format: date-time */
    updatedAt: string;
};

/** A server that keeps exported artifacts and oversized results. */
export type ResultHandlerInput = {
    name: string;
    /** Format: uri */
    url: string;
    /** Signs each callback. Leave it out to have one generated and shown once. */
    secret?: string | null;
    /**
     * A disabled resource is never called, and its value is never used.
     * @default true
     */
    enabled?: boolean;
    /** The default is 30 seconds. An environment's `shell` has its command's own limit. */
    timeoutMs?: Timeout | null;
    /** @default {} */
    metadata?: Metadata;
};

/** Each field that is sent replaces that field. */
export type ResultHandlerPatch = {
    name?: string;
    /** Format: uri */
    url?: string;
    /** A disabled resource is never called, and its value is never used. */
    enabled?: boolean | null;
    /** The default is 30 seconds. An environment's `shell` has its command's own limit. */
    timeoutMs?: Timeout | null;
    metadata?: Metadata | null;
    configVersion?: number;
};

export type Review = {
    verdict: Verdict;
    reason: string;
    /** The admin, if one decided rather than evidence. */
    resolvedBy: Resolver | null;
    /** Format: date-time */
    at: string;
};

export type Role = "admin" | "approver" | "agent";

/** Gives an environment, result handler or approval hook a new signing secret. */
export type RotateSigningSecret = {
    /** Leave it out to have one generated and shown once. */
    secret?: string | null;
    /**
     * How long callbacks are also signed with the old secret. The default is a day.
     */
    overlapSeconds?: number | null;
};

/** Gives a Secret a new value. */
export type RotateValue = {
    value: string;
};

/** Everyday work that takes several tools, and that a person may approve as a whole. */
export type Routine = "branch" | "triage";

/** The first of an agent's rules that matches a call decides it. */
export type Rule = {
    /** Globs of tool names. Left out, every tool. */
    tools?: string[] | null;
    /**
     * A CEL expression over `tool`, `effect`, `input`, `repository`, `files`, `owned`, `person`
     *     and `signedIn`.
     */
    when?: string | null;
    then: RuleOutcome;
    /** Shown to the agent with a denial, and to the approver with a request. */
    reason?: string | null;
};

export type RuleOutcome = "allow" | "ask" | "deny";

export type RulePreset = {
    id: string;
    name: string;
    description: string;
    rules: Rule[];
    object: "rule_preset";
};

export type RuleTrial = {
    /** The agent's latest 50 calls, newest first. */
    data: TriedCall[];
    object: "rule_trial";
};

export type Run = {
    id: string;
    agentId: string;
    threadId: string;
    /** The key that opened it. The run stops with that key. */
    keyId: string;
    /** The person whose token opened it. Only their tokens work in it. */
    personId: string | null;
    /** As it was when the run opened. */
    personName: string | null;
    status: RunStatus;
    /** What the key that opened it said. Nothing has checked it. */
    onBehalfOf: string | null;
    /**
     * Format: date-time
     * None for the run of an agent key on `/mcp`, which has no token and ends by going idle.
     */
    expiresAt: string | null;
    /** Format: date-time */
    lastActiveAt: string;
    /** Format: date-time */
    createdAt: string;
    object: "run";
};

export type RunEvent = {
    /**
     * Counts from 1 within the run, without gaps.
     */
    id: number;
    type: string;
    runId: string;
    /** Format: date-time */
    createdAt: string;
    object: "event";
} & {
    [key: string]: unknown;
};

export type RunStatus = "running" | "completed" | "cancelled" | "failed" | "expired";

export type ScopeOffer = {
    scope: ApprovalScope;
    /** For a button. */
    label: string;
    /** What it lets through. */
    description: string;
};

/** A resource as the API returns it. */
export type Secret = {
    id: string;
    object: "secret";
    name: string;
    /**
     * A disabled resource is never called, and its value is never used.
     * @default true
     */
    enabled: boolean;
    /** The default is 30 seconds. An environment's `shell` has its command's own limit. */
    timeoutMs: Timeout | null;
    /** @default {} */
    metadata: Metadata;
    /**
     * Send it with a `PATCH` to make sure that nobody else's change is overwritten.
     */
    configVersion: number;
    /** Format: date-time */
    createdAt: string;
    /** Format: date-time */
    updatedAt: string;
};

/** A resource as the API returns it. */
export type SecretContext = {
    id: string;
    object: "secret_context";
    name: string;
    secrets: ProjectedSecret[];
    /**
     * A disabled resource is never called, and its value is never used.
     * @default true
     */
    enabled: boolean;
    /** The default is 30 seconds. An environment's `shell` has its command's own limit. */
    timeoutMs: Timeout | null;
    /** @default {} */
    metadata: Metadata;
    /**
     * Send it with a `PATCH` to make sure that nobody else's change is overwritten.
     */
    configVersion: number;
    /** Format: date-time */
    createdAt: string;
    /** Format: date-time */
    updatedAt: string;
};

/** Secrets that the commands of a managed workspace receive as environment variables. */
export type SecretContextInput = {
    name: string;
    secrets: ProjectedSecret[];
    /**
     * A disabled resource is never called, and its value is never used.
     * @default true
     */
    enabled?: boolean;
    /** The default is 30 seconds. An environment's `shell` has its command's own limit. */
    timeoutMs?: Timeout | null;
    /** @default {} */
    metadata?: Metadata;
};

/** Each field that is sent replaces that field. */
export type SecretContextPatch = {
    name?: string;
    secrets?: ProjectedSecret[];
    /** A disabled resource is never called, and its value is never used. */
    enabled?: boolean | null;
    /** The default is 30 seconds. An environment's `shell` has its command's own limit. */
    timeoutMs?: Timeout | null;
    metadata?: Metadata | null;
    configVersion?: number;
};

/** A credential that adapters use. Its value is sealed and never returned. */
export type SecretInput = {
    name: string;
    /** Change it with `rotate`. */
    value: string;
    /**
     * A disabled resource is never called, and its value is never used.
     * @default true
     */
    enabled?: boolean;
    /** The default is 30 seconds. An environment's `shell` has its command's own limit. */
    timeoutMs?: Timeout | null;
    /** @default {} */
    metadata?: Metadata;
};

/** Each field that is sent replaces that field. */
export type SecretPatch = {
    name?: string;
    /** A disabled resource is never called, and its value is never used. */
    enabled?: boolean | null;
    /** The default is 30 seconds. An environment's `shell` has its command's own limit. */
    timeoutMs?: Timeout | null;
    metadata?: Metadata | null;
    configVersion?: number;
};

/**
 * Whether the person who asked may approve: only if they could approve anybody's request, always,
 *     or never. Under `never` no key approves.
 */
export type SelfApproval = "if_approver" | "always" | "never";

export type SeveralCredentials = {
    type: "several";
    credentials: AuthMethod[];
};

export type SeveralCredentialsInput = {
    type: "several";
    credentials: AuthMethodInput[];
};

/** Instructions that a model loads with `load_skill` when it needs them. */
export type Skill = {
    name: string;
    /** When to load it. */
    description: string;
    instructions: string;
};

/** A tool or an operation that is not offered, and why. */
export type Skipped = {
    name: string;
    reason: string;
};

export type StandingApproval = {
    id: string;
    /** The approval whose decision made it. */
    approvalId: string;
    agentId: string;
    agentName: string | null;
    /** Whose work it covers. Null for that of keys. */
    personId: string | null;
    personName: string | null;
    threadId: string;
    runId: string;
    scope: ApprovalScope;
    /** What it lets through. */
    description: string;
    /** The tool of the call that was approved. */
    tool: string;
    repositoryId: number | null;
    repository: string | null;
    branch: string | null;
    /** The one rule whose `ask` it answers: the one that asked for its approval. */
    rule: Rule | null;
    approvedBy: Decider;
    approvedByName: string | null;
    /**
     * Format: date-time
     * Null under the mode `once`: it ends with its run, and covers no other.
     */
    expiresAt: string | null;
    /** Format: date-time */
    createdAt: string;
    object: "standing_approval";
};

export type TestError = {
    code: string;
    message: string;
};

/** What an agent would be offered. */
export type TestReport = {
    ok: boolean;
    tools: ToolSpec[];
    skipped: Skipped[];
    error: TestError | null;
};

/**
 * How many milliseconds one call may take, from 1 to 600,000.
 */
export type Timeout = number;

/** What a person has allowed one client: to act for them as one agent. */
export type Token = {
    /** The `keyId` of its audit entries. */
    id: string;
    /** The client's own claim. */
    clientName: string | null;
    personId: string;
    personName: string | null;
    agentId: string;
    agentName: string | null;
    /** Format: date-time */
    expiresAt: string;
    /**
     * Format: date-time
     * It may be up to five minutes behind.
     */
    lastUsedAt: string | null;
    /** Format: date-time */
    revokedAt: string | null;
    /** Format: date-time */
    createdAt: string;
    object: "token";
};

/** Whether an agent has a tool, and if not, why. */
export type ToolAvailability = {
    name: string;
    effect: Effect;
    available: boolean;
    reason: string | null;
};

/** A call, and what became of it. */
export type ToolCall = {
    id: string;
    name: string;
    status: CallStatus;
    /** Data for programs. It is not fenced, so do not show it to a model. */
    output: unknown;
    /** What a model reads. */
    text: string;
    /** The images, sounds and files that `text` names. Give them to the model with it. */
    media?: Media[];
    error: ToolError | null;
    approvalId: string | null;
    /** The standing approval that it passed under. */
    standingApprovalId: string | null;
    actionId: string | null;
    /** Whether this is the result of an earlier call. */
    replayed: boolean;
    object: "tool_call";
};

/** A past call, as its event recorded it. The text is not kept; a write's is in the journal. */
export type ToolCallSummary = {
    id: string;
    name: string;
    status: CallStatus;
    output: unknown;
    error: ToolError | null;
    approvalId: string | null;
    standingApprovalId: string | null;
    actionId: string | null;
    replayed: boolean;
    object: "tool_call";
};

/** Why a tool call did not complete. The message names the cause and the next step. */
export type ToolError = {
    code: ErrorCode;
    message: string;
    details: {
        [key: string]: unknown;
    };
};

/** A resource as the API returns it. */
export type ToolServer = {
    id: string;
    object: "tool_server";
    name: string;
    /** Format: uri */
    url: string;
    /** The server's own names for the tools to offer. Left out, all are offered. */
    allowedTools: string[] | null;
    /** Left out, the newest revision that the server speaks is used. */
    protocolVersion: ProtocolVersion | null;
    auth: Auth | null;
    /**
     * Leaves results unfenced, and believes the server's read-only hints.
     * @default false
     */
    trusted: boolean;
    /**
     * Without this, each call goes to a person once its thread has read a private
     *     repository. Left out, it follows `trusted`.
     */
    acceptsPrivateData: boolean | null;
    /**
     * Keeps the tools out of the list; `find_tools` and `call_tool` reach them.
     * @default false
     */
    deferSchemas: boolean;
    /** Calls fail until the run has loaded this skill of the agent. */
    requiredSkill: string | null;
    /**
     * How much of a result a model is shown. The default is 40,000 bytes.
     */
    maxResultBytes: number | null;
    /**
     * A disabled resource is never called, and its value is never used.
     * @default true
     */
    enabled: boolean;
    /** The default is 30 seconds. An environment's `shell` has its command's own limit. */
    timeoutMs: Timeout | null;
    /** @default {} */
    metadata: Metadata;
    /**
     * Send it with a `PATCH` to make sure that nobody else's change is overwritten.
     */
    configVersion: number;
    /** Format: date-time */
    createdAt: string;
    /** Format: date-time */
    updatedAt: string;
};

/** Offers the tools of an MCP server as `mcp__NAME__TOOL`. */
export type ToolServerAttachment = {
    toolServerId: string;
    /**
     * When the server's writes need approval.
     * @default always
     */
    approval: ApprovalMode;
};

/** Offers the tools of an MCP server as `mcp__NAME__TOOL`. */
export type ToolServerAttachmentInput = {
    toolServerId: string;
    /**
     * When the server's writes need approval.
     * @default always
     */
    approval?: ApprovalMode;
};

/** An MCP server, over streamable HTTP. */
export type ToolServerInput = {
    name: string;
    /** Format: uri */
    url: string;
    /** The server's own names for the tools to offer. Left out, all are offered. */
    allowedTools?: string[] | null;
    /** Left out, the newest revision that the server speaks is used. */
    protocolVersion?: ProtocolVersion | null;
    auth?: AuthInput | null;
    /**
     * Leaves results unfenced, and believes the server's read-only hints.
     * @default false
     */
    trusted?: boolean;
    /**
     * Without this, each call goes to a person once its thread has read a private
     *     repository. Left out, it follows `trusted`.
     */
    acceptsPrivateData?: boolean | null;
    /**
     * Keeps the tools out of the list; `find_tools` and `call_tool` reach them.
     * @default false
     */
    deferSchemas?: boolean;
    /** Calls fail until the run has loaded this skill of the agent. */
    requiredSkill?: string | null;
    /**
     * How much of a result a model is shown. The default is 40,000 bytes.
     */
    maxResultBytes?: number | null;
    /**
     * A disabled resource is never called, and its value is never used.
     * @default true
     */
    enabled?: boolean;
    /** The default is 30 seconds. An environment's `shell` has its command's own limit. */
    timeoutMs?: Timeout | null;
    /** @default {} */
    metadata?: Metadata;
};

/** Each field that is sent replaces that field. */
export type ToolServerPatch = {
    name?: string;
    /** Format: uri */
    url?: string;
    /** The server's own names for the tools to offer. Left out, all are offered. */
    allowedTools?: string[] | null;
    /** Left out, the newest revision that the server speaks is used. */
    protocolVersion?: ProtocolVersion | null;
    auth?: AuthInput | null;
    /** Leaves results unfenced, and believes the server's read-only hints. */
    trusted?: boolean | null;
    /**
     * Without this, each call goes to a person once its thread has read a private
     *     repository. Left out, it follows `trusted`.
     */
    acceptsPrivateData?: boolean | null;
    /** Keeps the tools out of the list; `find_tools` and `call_tool` reach them. */
    deferSchemas?: boolean | null;
    /** Calls fail until the run has loaded this skill of the agent. */
    requiredSkill?: string | null;
    /**
     * How much of a result a model is shown. The default is 40,000 bytes.
     */
    maxResultBytes?: number | null;
    /** A disabled resource is never called, and its value is never used. */
    enabled?: boolean | null;
    /** The default is 30 seconds. An environment's `shell` has its command's own limit. */
    timeoutMs?: Timeout | null;
    metadata?: Metadata | null;
    configVersion?: number;
};

/** A tool as a model is told of it. */
export type ToolSpec = {
    name: string;
    description: string;
    inputSchema: {
        [key: string]: unknown;
    };
    effect: Effect;
};

/** A tool and the input to call it with. */
export type ToolUse = {
    name: string;
    input: unknown;
};

export type TriedCall = {
    runId: string;
    toolCallId: string;
    tool: string;
    effect: Effect;
    repository: string | null;
    /** What became of the call at the time. */
    status: string | null;
    /** What the tried rules say. */
    outcome: TriedOutcome;
    rule: DecidingRule | null;
    /** Format: date-time */
    createdAt: string;
    object: "tried_call";
};

/**
 * With `no_match`, the agent's other settings decide. `unknown` means that the rule reads a fact
 *     of the call that is not on record.
 */
export type TriedOutcome = "allow" | "ask" | "deny" | "no_match" | "unknown";

/** How often one agent called one tool on one UTC day. */
export type Usage = {
    day: string;
    agentId: string;
    tool: string;
    calls: number;
    /**
     * The writes that took effect outside the workspace, also those that were found later.
     */
    writes: number;
    failures: number;
    object: "usage";
};

export type Verdict = "happened" | "not_found" | "inconclusive";

/** A thread's files. Its first workspace tool call creates it. */
export type Workspace = {
    id: string;
    threadId: string;
    status: WorkspaceStatus;
    statusReason: string | null;
    /** The name of the node that holds its files. */
    node: string;
    /** It has outlived the retention, and stays because it holds work that was never pushed. */
    keptForUnpushedWork: boolean;
    /** Format: date-time */
    createdAt: string;
    /**
     * Format: date-time
     * To within a minute.
     */
    lastUsedAt: string;
    object: "workspace";
};

/** Where an agent's files and commands live. */
export type WorkspaceConfig = {
    type: "managed";
    /**
     * Offers the file tools.
     * @default true
     */
    filesystem: boolean;
    /**
     * Offers the `shell` tool.
     * @default true
     */
    shell: boolean;
    /** What commands may reach. Left out, it is the operator's `NOVO_WORKSPACE_NETWORK`. */
    network?: Network | null;
    /**
     * The secret contexts whose variables each command receives.
     * @default []
     */
    secretContextIds: string[];
    /** Runs once in each new checkout, as a call of `shell`, to install what its tests need. */
    setupCommand?: string | null;
} | {
    type: "remote";
    environmentId: string;
} | {
    type: "local";
};

/** Where an agent's files and commands live. */
export type WorkspaceConfigInput = {
    type: "managed";
    /**
     * Offers the file tools.
     * @default true
     */
    filesystem?: boolean;
    /**
     * Offers the `shell` tool.
     * @default true
     */
    shell?: boolean;
    /** What commands may reach. Left out, it is the operator's `NOVO_WORKSPACE_NETWORK`. */
    network?: Network | null;
    /**
     * The secret contexts whose variables each command receives.
     * @default []
     */
    secretContextIds?: string[];
    /** Runs once in each new checkout, as a call of `shell`, to install what its tests need. */
    setupCommand?: string | null;
} | {
    type: "remote";
    environmentId: string;
} | {
    type: "local";
};

export type WorkspaceStatus = "ready" | "tainted";

/** A part of a write, as the tool that is made for it would be called. */
export type WriteJob = {
    tool: string;
    input: {
        [key: string]: unknown;
    };
    /** Whether it is beyond what a rule that allows the write's own tool can have meant. */
    isSeparate: boolean;
};

/** What a write works on, as its tool declares it. Rules and standing approvals go by this. */
export type WriteSubject = {
    /**
     * The branch that it changes, or that its pull request or workflow run comes from. Never a fork's.
     */
    branch: string | null;
    /**
     * Whether the write makes that branch, or has shown it to be the thread's.
     * @default false
     */
    isOwnBranch: boolean;
    /**
     * Of its issue or pull request.
     */
    number: number | null;
    /**
     * The page of that issue or pull request.
     */
    url: string | null;
    /**
     * The paths that it changes. A renamed file has both of its own.
     * @default []
     */
    files: string[];
    /**
     * Whether `files` was cut short.
     * @default false
     */
    hasMoreFiles: boolean;
    routine: Routine | null;
    /**
     * The arguments that were left out or have several spellings, as the write will use them.
     *     Rules see these in place of the input's.
     * @default {}
     */
    resolved: {
        [key: string]: unknown;
    };
    /**
     * The jobs of other tools that it does. A rule that denies or asks about one holds for it.
     *     Only the first few small ones go on record.
     * @default []
     */
    alsoCountsAs: WriteJob[];
};

export type KeysListQuery = {
    /** How many items a page holds at most. */
    limit?: number;
    /** The `nextCursor` of the page before. */
    cursor?: string;
};

export type PeopleListQuery = {
    /** How many items a page holds at most. */
    limit?: number;
    /** The `nextCursor` of the page before. */
    cursor?: string;
};

export type GroupMappingsListQuery = {
    /** How many items a page holds at most. */
    limit?: number;
    /** The `nextCursor` of the page before. */
    cursor?: string;
};

export type TokensListQuery = {
    /** How many items a page holds at most. */
    limit?: number;
    /** The `nextCursor` of the page before. */
    cursor?: string;
    /** Whoever is not an admin gets their own in any case. */
    personId?: string;
};

export type GithubConnectionsListQuery = {
    /** How many items a page holds at most. */
    limit?: number;
    /** The `nextCursor` of the page before. */
    cursor?: string;
};

export type GithubConnectionsListRepositoriesQuery = {
    /** How many items a page holds at most. */
    limit?: number;
    /** The `nextCursor` of the page before. */
    cursor?: string;
    /**
     * How long to wait for GitHub. Left out, a request that gets no answer is tried three times.
     */
    timeoutSeconds?: number;
};

export type SecretsListQuery = {
    /** How many items a page holds at most. */
    limit?: number;
    /** The `nextCursor` of the page before. */
    cursor?: string;
};

export type SecretContextsListQuery = {
    /** How many items a page holds at most. */
    limit?: number;
    /** The `nextCursor` of the page before. */
    cursor?: string;
};

export type EnvironmentsListQuery = {
    /** How many items a page holds at most. */
    limit?: number;
    /** The `nextCursor` of the page before. */
    cursor?: string;
};

export type ResultHandlersListQuery = {
    /** How many items a page holds at most. */
    limit?: number;
    /** The `nextCursor` of the page before. */
    cursor?: string;
};

export type ToolApprovalHooksListQuery = {
    /** How many items a page holds at most. */
    limit?: number;
    /** The `nextCursor` of the page before. */
    cursor?: string;
};

export type ToolServersListQuery = {
    /** How many items a page holds at most. */
    limit?: number;
    /** The `nextCursor` of the page before. */
    cursor?: string;
};

export type HttpConnectionsListQuery = {
    /** How many items a page holds at most. */
    limit?: number;
    /** The `nextCursor` of the page before. */
    cursor?: string;
};

export type AgentsListQuery = {
    /** How many items a page holds at most. */
    limit?: number;
    /** The `nextCursor` of the page before. */
    cursor?: string;
};

export type RunsListQuery = {
    /** How many items a page holds at most. */
    limit?: number;
    /** The `nextCursor` of the page before. */
    cursor?: string;
    agentId?: string;
    threadId?: string;
    personId?: string;
};

export type RunsToolsQuery = {
    /**
     * Left out, the list is whole.
     */
    limit?: number;
    cursor?: string;
};

export type RunsListToolCallsQuery = {
    /** How many items a page holds at most. */
    limit?: number;
    /** The `nextCursor` of the page before. */
    cursor?: string;
};

export type RunsEventsQuery = {
    /** How many items a page holds at most. */
    limit?: number;
    /** The `nextCursor` of the page before. */
    cursor?: string;
};

export type WorkspacesListQuery = {
    /** How many items a page holds at most. */
    limit?: number;
    /** The `nextCursor` of the page before. */
    cursor?: string;
    threadId?: string;
};

export type ApprovalsListQuery = {
    /** How many items a page holds at most. */
    limit?: number;
    /** The `nextCursor` of the page before. */
    cursor?: string;
    status?: ApprovalStatus;
    agentId?: string;
    threadId?: string;
    runId?: string;
    tool?: string;
    repository?: string;
    /** Who asked. */
    personId?: string;
};

export type ApprovalsListSummariesQuery = {
    /** How many items a page holds at most. */
    limit?: number;
    /** The `nextCursor` of the page before. */
    cursor?: string;
    status?: ApprovalStatus;
    agentId?: string;
    threadId?: string;
    runId?: string;
    tool?: string;
    repository?: string;
    /** Who asked. */
    personId?: string;
};

export type ApprovalsGetDiffQuery = {
    cursor?: string;
};

export type NotifiersListQuery = {
    /** How many items a page holds at most. */
    limit?: number;
    /** The `nextCursor` of the page before. */
    cursor?: string;
};

export type StandingApprovalsListQuery = {
    /** How many items a page holds at most. */
    limit?: number;
    /** The `nextCursor` of the page before. */
    cursor?: string;
    agentId?: string;
    threadId?: string;
    personId?: string;
};

export type ActionsListQuery = {
    /** How many items a page holds at most. */
    limit?: number;
    /** The `nextCursor` of the page before. */
    cursor?: string;
    /** `outcome_unknown` lists only the writes that are still undecided. */
    status?: ActionStatus;
    /**
     * Lists the writes whose outcome was unknown, and that have been ruled out.
     */
    verdict?: "not_found" | null;
    agentId?: string;
    /** Who asked. */
    personId?: string;
    threadId?: string;
    /** The page of what the write made. */
    url?: string;
};

export type AuditListQuery = {
    /** How many items a page holds at most. */
    limit?: number;
    /** The `nextCursor` of the page before. */
    cursor?: string;
    kind?: AuditKind;
    name?: string;
    status?: string;
    agentId?: string;
    personId?: string;
    runId?: string;
    url?: string;
    /** This URL and every anchor on it, such as an issue and its comments. */
    pageUrl?: string;
    /** Format: date-time */
    since?: string;
    /** Format: date-time */
    until?: string;
};

export type UsageListQuery = {
    /**
     * Format: date-time
     * Left out, 30 days before `until`.
     */
    since?: string;
    /**
     * Format: date-time
     * Left out, now.
     */
    until?: string;
    cursor?: string;
};

export type AuditExportQuery = {
    kind?: AuditKind;
    name?: string;
    status?: string;
    agentId?: string;
    personId?: string;
    runId?: string;
    url?: string;
    /** This URL and every anchor on it, such as an issue and its comments. */
    pageUrl?: string;
    /** Format: date-time */
    since?: string;
    /** Format: date-time */
    until?: string;
};

export type AuditExportCsvQuery = {
    kind?: AuditKind;
    name?: string;
    status?: string;
    agentId?: string;
    personId?: string;
    runId?: string;
    url?: string;
    /** This URL and every anchor on it, such as an issue and its comments. */
    pageUrl?: string;
    /** Format: date-time */
    since?: string;
    /** Format: date-time */
    until?: string;
};
