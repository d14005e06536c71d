// Generated from openapi.json by `cargo xtask generate`. Do not edit.

import { type Pages, Resource } from '../resource.js';
import { path, type RequestOptions } from '../transport.js';
import type * as Api from './types.js';

export class ActionsResource extends Resource {
  /** List the journal. */
  list(query?: Api.ActionsListQuery, options?: RequestOptions): Pages<Api.Action> {
    return this.pages({ method: 'GET', path: '/v1/actions', query }, options);
  }

  /** Read a journal entry. */
  get(id: string, options?: RequestOptions): Promise<Api.Action> {
    return this.transport.json({ method: 'GET', path: path`/v1/actions/${id}` }, options);
  }

  /** Look for a write whose outcome is unknown. */
  reconcile(id: string, options?: RequestOptions): Promise<Api.Action> {
    return this.transport.json({ method: 'POST', path: path`/v1/actions/${id}/reconcile` }, options);
  }

  /** Decide an unknown outcome by hand. */
  resolve(id: string, body: Api.Resolution, options?: RequestOptions): Promise<Api.Action> {
    return this.transport.json({ method: 'POST', path: path`/v1/actions/${id}/resolve`, body }, options);
  }
}

export class AgentsResource extends Resource {
  /** Create an agent. */
  create(body?: Api.AgentConfigInput, options?: RequestOptions): Promise<Api.Agent> {
    return this.transport.json({ method: 'POST', path: '/v1/agents', body, creates: true }, options);
  }

  /** List agents. */
  list(query?: Api.AgentsListQuery, options?: RequestOptions): Pages<Api.Agent> {
    return this.pages({ method: 'GET', path: '/v1/agents', query }, options);
  }

  /** Read an agent. */
  get(id: string, options?: RequestOptions): Promise<Api.Agent> {
    return this.transport.json({ method: 'GET', path: path`/v1/agents/${id}` }, options);
  }

  /** Change an agent. */
  update(id: string, body?: Api.AgentPatch, options?: RequestOptions): Promise<Api.Agent> {
    return this.transport.json({ method: 'PATCH', path: path`/v1/agents/${id}`, body }, options);
  }

  /** Delete an agent and revoke its keys. */
  delete(id: string, options?: RequestOptions): Promise<Api.Deleted> {
    return this.transport.json({ method: 'DELETE', path: path`/v1/agents/${id}` }, options);
  }

  /** See which GitHub tools an agent has, and why not the rest. */
  tools(id: string, options?: RequestOptions): Pages<Api.ToolAvailability> {
    return this.pages({ method: 'GET', path: path`/v1/agents/${id}/tools` }, options);
  }

  /** See what unsaved rules say of an agent's recent calls. */
  tryRules(id: string, body?: Api.NewRuleTrial, options?: RequestOptions): Promise<Api.RuleTrial> {
    return this.transport.json({ method: 'POST', path: path`/v1/agents/${id}/try-rules`, body }, options);
  }
}

export class ApprovalsResource extends Resource {
  /** List approvals. */
  list(query?: Api.ApprovalsListQuery, options?: RequestOptions): Pages<Api.Approval> {
    return this.pages({ method: 'GET', path: '/v1/approvals', query }, options);
  }

  /** List approvals without their inputs and previews, which can be large. */
  listSummaries(query?: Api.ApprovalsListSummariesQuery, options?: RequestOptions): Pages<Api.ApprovalSummary> {
    return this.pages({ method: 'GET', path: '/v1/approvals/summaries', query }, options);
  }

  /** Read an approval. */
  get(id: string, options?: RequestOptions): Promise<Api.Approval> {
    return this.transport.json({ method: 'GET', path: path`/v1/approvals/${id}` }, options);
  }

  /** Let the agent repeat the call and have it sent. */
  approve(id: string, body?: Api.ApprovalConsent, options?: RequestOptions): Promise<Api.Approval> {
    return this.transport.json({ method: 'POST', path: path`/v1/approvals/${id}/approve`, body }, options);
  }

  /** Deny a write that has not been sent. */
  deny(id: string, body?: Api.ApprovalDecision, options?: RequestOptions): Promise<Api.Approval> {
    return this.transport.json({ method: 'POST', path: path`/v1/approvals/${id}/deny`, body }, options);
  }

  /** Approve or deny several pending calls, with a result for each. */
  decide(body: Api.ApprovalBatch, options?: RequestOptions): Promise<Api.ApprovalResults> {
    return this.transport.json({ method: 'POST', path: '/v1/approvals/decide', body }, options);
  }

  /** Read an approval's whole diff, a page at a time. */
  getDiff(id: string, query?: Api.ApprovalsGetDiffQuery, options?: RequestOptions): Promise<Api.ApprovalDiff> {
    return this.transport.json({ method: 'GET', path: path`/v1/approvals/${id}/diff`, query }, options);
  }
}

export class AuditResource extends Resource {
  /** List calls, refusals, decisions and changes. */
  list(query?: Api.AuditListQuery, options?: RequestOptions): Pages<Api.AuditEntry> {
    return this.pages({ method: 'GET', path: '/v1/audit', query }, options);
  }

  /** Stream the audit trail as JSON Lines, newest first. */
  export(query?: Api.AuditExportQuery, options?: RequestOptions): Promise<Response> {
    return this.transport.open({ method: 'GET', path: '/v1/audit/export', query }, options);
  }

  /** Stream the audit trail as a table for spreadsheets, newest first. */
  exportCsv(query?: Api.AuditExportCsvQuery, options?: RequestOptions): Promise<Response> {
    return this.transport.open({ method: 'GET', path: '/v1/audit/export/csv', query }, options);
  }
}

export class ConfigurationResource extends Resource {
  /** Read the agents, adapters, notifiers and people as one file. */
  export(options?: RequestOptions): Promise<Api.Configuration> {
    return this.transport.json({ method: 'GET', path: '/v1/configuration' }, options);
  }

  /** Make them as a file says, all at once. */
  apply(body: Api.ApplyConfiguration, options?: RequestOptions): Promise<Api.AppliedConfiguration> {
    return this.transport.json({ method: 'POST', path: '/v1/configuration/apply', body }, options);
  }
}

export class EnvironmentsResource extends Resource {
  /** Create an environment. */
  create(body: Api.EnvironmentInput, options?: RequestOptions): Promise<Api.Environment> {
    return this.transport.json({ method: 'POST', path: '/v1/environments', body, creates: true }, options);
  }

  /** Create an environment. */
  register(body: Api.EnvironmentInput, options?: RequestOptions): Promise<Api.Environment> {
    return this.transport.json({ method: 'POST', path: '/v1/environments', body, creates: true }, options);
  }

  /** List environments. */
  list(query?: Api.EnvironmentsListQuery, options?: RequestOptions): Pages<Api.Environment> {
    return this.pages({ method: 'GET', path: '/v1/environments', query }, options);
  }

  /** Read an environment. */
  get(id: string, options?: RequestOptions): Promise<Api.Environment> {
    return this.transport.json({ method: 'GET', path: path`/v1/environments/${id}` }, options);
  }

  /** Change an environment. */
  update(id: string, body?: Api.EnvironmentPatch, options?: RequestOptions): Promise<Api.Environment> {
    return this.transport.json({ method: 'PATCH', path: path`/v1/environments/${id}`, body }, options);
  }

  /** Delete an environment. */
  delete(id: string, options?: RequestOptions): Promise<Api.Deleted> {
    return this.transport.json({ method: 'DELETE', path: path`/v1/environments/${id}` }, options);
  }

  /** Give an environment a new signing secret. */
  rotateSecret(id: string, body?: Api.RotateSigningSecret, options?: RequestOptions): Promise<Api.Environment> {
    return this.transport.json({ method: 'POST', path: path`/v1/environments/${id}/rotate-secret`, body }, options);
  }
}

export class GithubConnectionsResource extends Resource {
  /** Get the links that connect GitHub, or repair a connection. */
  authorize(body?: Api.NewGithubAuthorization, options?: RequestOptions): Promise<Api.GithubAuthorizationLinks> {
    return this.transport.json({ method: 'POST', path: '/v1/github-connections/authorize', body }, options);
  }

  /** See how far a connection's authorization has come. */
  getAuthorization(id: string, options?: RequestOptions): Promise<Api.GithubAuthorization> {
    return this.transport.json({ method: 'GET', path: path`/v1/github-connections/authorize/${id}` }, options);
  }

  /** List connections. */
  list(query?: Api.GithubConnectionsListQuery, options?: RequestOptions): Pages<Api.GithubConnection> {
    return this.pages({ method: 'GET', path: '/v1/github-connections', query }, options);
  }

  /** Read a connection. */
  get(id: string, options?: RequestOptions): Promise<Api.GithubConnection> {
    return this.transport.json({ method: 'GET', path: path`/v1/github-connections/${id}` }, options);
  }

  /** Change a connection or what it grants. */
  update(id: string, body?: Api.GithubConnectionPatch, options?: RequestOptions): Promise<Api.GithubConnection> {
    return this.transport.json({ method: 'PATCH', path: path`/v1/github-connections/${id}`, body }, options);
  }

  /** Delete a connection, and leave the App installed. */
  delete(id: string, options?: RequestOptions): Promise<Api.Deleted> {
    return this.transport.json({ method: 'DELETE', path: path`/v1/github-connections/${id}` }, options);
  }

  /** List what the installation selects on GitHub; all of it unless given a limit. */
  listRepositories(id: string, query?: Api.GithubConnectionsListRepositoriesQuery, options?: RequestOptions): Pages<Api.GithubRepository> {
    return this.pages({ method: 'GET', path: path`/v1/github-connections/${id}/repositories`, query }, options);
  }

  /** Bring a connection into line with GitHub. */
  sync(id: string, options?: RequestOptions): Promise<Api.GithubConnection> {
    return this.transport.json({ method: 'POST', path: path`/v1/github-connections/${id}/sync` }, options);
  }

  /** Check a connection without changing it. */
  test(id: string, options?: RequestOptions): Promise<Api.GithubConnectionTest> {
    return this.transport.json({ method: 'POST', path: path`/v1/github-connections/${id}/test` }, options);
  }
}

export class GroupMappingsResource extends Resource {
  /** Give a group a role. */
  create(body: Api.NewGroupMapping, options?: RequestOptions): Promise<Api.GroupMapping> {
    return this.transport.json({ method: 'POST', path: '/v1/group-mappings', body, creates: true }, options);
  }

  /** List group mappings. */
  list(query?: Api.GroupMappingsListQuery, options?: RequestOptions): Pages<Api.GroupMapping> {
    return this.pages({ method: 'GET', path: '/v1/group-mappings', query }, options);
  }

  /** Read a group mapping. */
  get(id: string, options?: RequestOptions): Promise<Api.GroupMapping> {
    return this.transport.json({ method: 'GET', path: path`/v1/group-mappings/${id}` }, options);
  }

  /** Change a group mapping. */
  update(id: string, body?: Api.GroupMappingPatch, options?: RequestOptions): Promise<Api.GroupMapping> {
    return this.transport.json({ method: 'PATCH', path: path`/v1/group-mappings/${id}`, body }, options);
  }

  /** Delete a group mapping. */
  delete(id: string, options?: RequestOptions): Promise<Api.Deleted> {
    return this.transport.json({ method: 'DELETE', path: path`/v1/group-mappings/${id}` }, options);
  }
}

export class HealthResource extends Resource {
  /** Whether requests are served. */
  live(options?: RequestOptions): Promise<Api.Health> {
    return this.transport.json({ method: 'GET', path: '/healthz' }, options);
  }

  /** Whether this node should be sent requests. */
  ready(options?: RequestOptions): Promise<Api.Readiness> {
    return this.transport.json({ method: 'GET', path: '/readyz' }, options);
  }
}

export class HttpConnectionsResource extends Resource {
  /** Create an HTTP connection. */
  create(body: Api.HttpConnectionInput, options?: RequestOptions): Promise<Api.HttpConnection> {
    return this.transport.json({ method: 'POST', path: '/v1/http-connections', body, creates: true }, options);
  }

  /** Create an HTTP connection. */
  register(body: Api.HttpConnectionInput, options?: RequestOptions): Promise<Api.HttpConnection> {
    return this.transport.json({ method: 'POST', path: '/v1/http-connections', body, creates: true }, options);
  }

  /** List HTTP connections. */
  list(query?: Api.HttpConnectionsListQuery, options?: RequestOptions): Pages<Api.HttpConnection> {
    return this.pages({ method: 'GET', path: '/v1/http-connections', query }, options);
  }

  /** Read an HTTP connection. */
  get(id: string, options?: RequestOptions): Promise<Api.HttpConnection> {
    return this.transport.json({ method: 'GET', path: path`/v1/http-connections/${id}` }, options);
  }

  /** Change an HTTP connection. */
  update(id: string, body?: Api.HttpConnectionPatch, options?: RequestOptions): Promise<Api.HttpConnection> {
    return this.transport.json({ method: 'PATCH', path: path`/v1/http-connections/${id}`, body }, options);
  }

  /** Delete an HTTP connection. */
  delete(id: string, options?: RequestOptions): Promise<Api.Deleted> {
    return this.transport.json({ method: 'DELETE', path: path`/v1/http-connections/${id}` }, options);
  }

  /** See which tools an HTTP connection gives. */
  test(id: string, options?: RequestOptions): Promise<Api.TestReport> {
    return this.transport.json({ method: 'POST', path: path`/v1/http-connections/${id}/test` }, options);
  }
}

export class KeysResource extends Resource {
  /** Create a key, which is shown this once. */
  create(body: Api.NewKey, options?: RequestOptions): Promise<Api.CreatedKey> {
    return this.transport.json({ method: 'POST', path: '/v1/keys', body, creates: true }, options);
  }

  /** List keys. */
  list(query?: Api.KeysListQuery, options?: RequestOptions): Pages<Api.Key> {
    return this.pages({ method: 'GET', path: '/v1/keys', query }, options);
  }

  /** Read a key's settings. */
  get(id: string, options?: RequestOptions): Promise<Api.Key> {
    return this.transport.json({ method: 'GET', path: path`/v1/keys/${id}` }, options);
  }

  /** Rename, disable or enable a key. */
  update(id: string, body?: Api.KeyPatch, options?: RequestOptions): Promise<Api.Key> {
    return this.transport.json({ method: 'PATCH', path: path`/v1/keys/${id}`, body }, options);
  }

  /** Revoke a key for good. */
  revoke(id: string, options?: RequestOptions): Promise<Api.Key> {
    return this.transport.json({ method: 'DELETE', path: path`/v1/keys/${id}` }, options);
  }

  /** Choose an agent key's thread on /mcp. */
  setThread(id: string, body?: Api.KeyThread, options?: RequestOptions): Promise<Api.Key> {
    return this.transport.json({ method: 'POST', path: path`/v1/keys/${id}/thread`, body }, options);
  }
}

export class NotifiersResource extends Resource {
  /** Create a notifier. */
  create(body: Api.NewNotifier, options?: RequestOptions): Promise<Api.CreatedNotifier> {
    return this.transport.json({ method: 'POST', path: '/v1/notifiers', body, creates: true }, options);
  }

  /** List notifiers. */
  list(query?: Api.NotifiersListQuery, options?: RequestOptions): Pages<Api.Notifier> {
    return this.pages({ method: 'GET', path: '/v1/notifiers', query }, options);
  }

  /** Read a notifier. */
  get(id: string, options?: RequestOptions): Promise<Api.Notifier> {
    return this.transport.json({ method: 'GET', path: path`/v1/notifiers/${id}` }, options);
  }

  /** Change a notifier. */
  update(id: string, body?: Api.NotifierPatch, options?: RequestOptions): Promise<Api.Notifier> {
    return this.transport.json({ method: 'PATCH', path: path`/v1/notifiers/${id}`, body }, options);
  }

  /** Delete a notifier. */
  delete(id: string, options?: RequestOptions): Promise<Api.Deleted> {
    return this.transport.json({ method: 'DELETE', path: path`/v1/notifiers/${id}` }, options);
  }

  /** Send a test message. */
  test(id: string, options?: RequestOptions): Promise<Api.NotifierTest> {
    return this.transport.json({ method: 'POST', path: path`/v1/notifiers/${id}/test` }, options);
  }
}

export class OrganizationResource extends Resource {
  /** Read the organization. */
  get(options?: RequestOptions): Promise<Api.Organization> {
    return this.transport.json({ method: 'GET', path: '/v1/organization' }, options);
  }

  /** Pause or resume all writes. */
  update(body: Api.OrganizationPatch, options?: RequestOptions): Promise<Api.Organization> {
    return this.transport.json({ method: 'PATCH', path: '/v1/organization', body }, options);
  }
}

export class PeopleResource extends Resource {
  /** Add a person. */
  create(body: Api.NewPerson, options?: RequestOptions): Promise<Api.Person> {
    return this.transport.json({ method: 'POST', path: '/v1/people', body, creates: true }, options);
  }

  /** List people. */
  list(query?: Api.PeopleListQuery, options?: RequestOptions): Pages<Api.Person> {
    return this.pages({ method: 'GET', path: '/v1/people', query }, options);
  }

  /** Read a person. */
  get(id: string, options?: RequestOptions): Promise<Api.Person> {
    return this.transport.json({ method: 'GET', path: path`/v1/people/${id}` }, options);
  }

  /** Change a person. */
  update(id: string, body?: Api.PersonPatch, options?: RequestOptions): Promise<Api.Person> {
    return this.transport.json({ method: 'PATCH', path: path`/v1/people/${id}`, body }, options);
  }

  /** Delete a person. */
  delete(id: string, options?: RequestOptions): Promise<Api.Deleted> {
    return this.transport.json({ method: 'DELETE', path: path`/v1/people/${id}` }, options);
  }
}

export class ResultHandlersResource extends Resource {
  /** Create a result handler. */
  create(body: Api.ResultHandlerInput, options?: RequestOptions): Promise<Api.ResultHandler> {
    return this.transport.json({ method: 'POST', path: '/v1/result-handlers', body, creates: true }, options);
  }

  /** Create a result handler. */
  register(body: Api.ResultHandlerInput, options?: RequestOptions): Promise<Api.ResultHandler> {
    return this.transport.json({ method: 'POST', path: '/v1/result-handlers', body, creates: true }, options);
  }

  /** List result handlers. */
  list(query?: Api.ResultHandlersListQuery, options?: RequestOptions): Pages<Api.ResultHandler> {
    return this.pages({ method: 'GET', path: '/v1/result-handlers', query }, options);
  }

  /** Read a result handler. */
  get(id: string, options?: RequestOptions): Promise<Api.ResultHandler> {
    return this.transport.json({ method: 'GET', path: path`/v1/result-handlers/${id}` }, options);
  }

  /** Change a result handler. */
  update(id: string, body?: Api.ResultHandlerPatch, options?: RequestOptions): Promise<Api.ResultHandler> {
    return this.transport.json({ method: 'PATCH', path: path`/v1/result-handlers/${id}`, body }, options);
  }

  /** Delete a result handler. */
  delete(id: string, options?: RequestOptions): Promise<Api.Deleted> {
    return this.transport.json({ method: 'DELETE', path: path`/v1/result-handlers/${id}` }, options);
  }

  /** Give a result handler a new signing secret. */
  rotateSecret(id: string, body?: Api.RotateSigningSecret, options?: RequestOptions): Promise<Api.ResultHandler> {
    return this.transport.json({ method: 'POST', path: path`/v1/result-handlers/${id}/rotate-secret`, body }, options);
  }
}

export class RulePresetsResource extends Resource {
  /** List rules to start from. */
  list(options?: RequestOptions): Pages<Api.RulePreset> {
    return this.pages({ method: 'GET', path: '/v1/rule-presets' }, options);
  }
}

export class RunsResource extends Resource {
  /** Open a run, and get its token. */
  create(body?: Api.NewRun, options?: RequestOptions): Promise<Api.CreatedRun> {
    return this.transport.json({ method: 'POST', path: '/v1/runs', body }, options);
  }

  /** List runs. */
  list(query?: Api.RunsListQuery, options?: RequestOptions): Pages<Api.Run> {
    return this.pages({ method: 'GET', path: '/v1/runs', query }, options);
  }

  /** Read a run. */
  get(id: string, options?: RequestOptions): Promise<Api.Run> {
    return this.transport.json({ method: 'GET', path: path`/v1/runs/${id}` }, options);
  }

  /** End a run and its token. */
  complete(id: string, options?: RequestOptions): Promise<Api.Run> {
    return this.transport.json({ method: 'POST', path: path`/v1/runs/${id}/complete` }, options);
  }

  /** End a run that did not finish. */
  cancel(id: string, options?: RequestOptions): Promise<Api.Run> {
    return this.transport.json({ method: 'POST', path: path`/v1/runs/${id}/cancel` }, options);
  }

  /** List a run's tools. */
  tools(id: string, query?: Api.RunsToolsQuery, options?: RequestOptions): Pages<Api.ToolSpec> {
    return this.pages({ method: 'GET', path: path`/v1/runs/${id}/tools`, query }, options);
  }

  /** Call a tool. */
  callTool(id: string, body: Api.NewToolCall, options?: RequestOptions): Promise<Api.ToolCall> {
    return this.transport.json({ method: 'POST', path: path`/v1/runs/${id}/tool-calls`, body }, options);
  }

  /** List a run's calls, oldest first. */
  listToolCalls(id: string, query?: Api.RunsListToolCallsQuery, options?: RequestOptions): Pages<Api.ToolCallSummary> {
    return this.pages({ method: 'GET', path: path`/v1/runs/${id}/tool-calls`, query }, options);
  }

  /** Read what last became of a call. */
  getToolCall(id: string, callId: string, options?: RequestOptions): Promise<Api.ToolCallSummary> {
    return this.transport.json({ method: 'GET', path: path`/v1/runs/${id}/tool-calls/${callId}` }, options);
  }

  /** Start or continue a local agent's work in a clone, as `novo exec` does. */
  openLocal(body: Api.NewLocalRun, options?: RequestOptions): Promise<Api.LocalRun> {
    return this.transport.json({ method: 'POST', path: '/v1/local-runs', body }, options);
  }

  /** Follow a run's events, or list them with `Accept: application/json`. */
  events(id: string, query?: Api.RunsEventsQuery, options?: RequestOptions): Pages<Api.RunEvent> {
    return this.pages({ method: 'GET', path: path`/v1/runs/${id}/events`, query }, options);
  }
}

export class SecretContextsResource extends Resource {
  /** Create a secret context. */
  create(body: Api.SecretContextInput, options?: RequestOptions): Promise<Api.SecretContext> {
    return this.transport.json({ method: 'POST', path: '/v1/secret-contexts', body, creates: true }, options);
  }

  /** Create a secret context. */
  register(body: Api.SecretContextInput, options?: RequestOptions): Promise<Api.SecretContext> {
    return this.transport.json({ method: 'POST', path: '/v1/secret-contexts', body, creates: true }, options);
  }

  /** List secret contexts. */
  list(query?: Api.SecretContextsListQuery, options?: RequestOptions): Pages<Api.SecretContext> {
    return this.pages({ method: 'GET', path: '/v1/secret-contexts', query }, options);
  }

  /** Read a secret context. */
  get(id: string, options?: RequestOptions): Promise<Api.SecretContext> {
    return this.transport.json({ method: 'GET', path: path`/v1/secret-contexts/${id}` }, options);
  }

  /** Change a secret context. */
  update(id: string, body?: Api.SecretContextPatch, options?: RequestOptions): Promise<Api.SecretContext> {
    return this.transport.json({ method: 'PATCH', path: path`/v1/secret-contexts/${id}`, body }, options);
  }

  /** Delete a secret context. */
  delete(id: string, options?: RequestOptions): Promise<Api.Deleted> {
    return this.transport.json({ method: 'DELETE', path: path`/v1/secret-contexts/${id}` }, options);
  }
}

export class SecretsResource extends Resource {
  /** Create a Secret. */
  create(body: Api.SecretInput, options?: RequestOptions): Promise<Api.Secret> {
    return this.transport.json({ method: 'POST', path: '/v1/secrets', body, creates: true }, options);
  }

  /** Create a Secret. */
  register(body: Api.SecretInput, options?: RequestOptions): Promise<Api.Secret> {
    return this.transport.json({ method: 'POST', path: '/v1/secrets', body, creates: true }, options);
  }

  /** List Secrets. */
  list(query?: Api.SecretsListQuery, options?: RequestOptions): Pages<Api.Secret> {
    return this.pages({ method: 'GET', path: '/v1/secrets', query }, options);
  }

  /** Read a Secret. */
  get(id: string, options?: RequestOptions): Promise<Api.Secret> {
    return this.transport.json({ method: 'GET', path: path`/v1/secrets/${id}` }, options);
  }

  /** Change a Secret. */
  update(id: string, body?: Api.SecretPatch, options?: RequestOptions): Promise<Api.Secret> {
    return this.transport.json({ method: 'PATCH', path: path`/v1/secrets/${id}`, body }, options);
  }

  /** Delete a Secret. */
  delete(id: string, options?: RequestOptions): Promise<Api.Deleted> {
    return this.transport.json({ method: 'DELETE', path: path`/v1/secrets/${id}` }, options);
  }

  /** Give a Secret a new value. */
  rotate(id: string, body: Api.RotateValue, options?: RequestOptions): Promise<Api.Secret> {
    return this.transport.json({ method: 'POST', path: path`/v1/secrets/${id}/rotate`, body }, options);
  }
}

export class StandingApprovalsResource extends Resource {
  /** List the standing approvals that are in force. */
  list(query?: Api.StandingApprovalsListQuery, options?: RequestOptions): Pages<Api.StandingApproval> {
    return this.pages({ method: 'GET', path: '/v1/standing-approvals', query }, options);
  }

  /** Read a standing approval that is in force. */
  get(id: string, options?: RequestOptions): Promise<Api.StandingApproval> {
    return this.transport.json({ method: 'GET', path: path`/v1/standing-approvals/${id}` }, options);
  }

  /** Withdraw a standing approval. */
  delete(id: string, options?: RequestOptions): Promise<Api.Deleted> {
    return this.transport.json({ method: 'DELETE', path: path`/v1/standing-approvals/${id}` }, options);
  }
}

export class ThreadsResource extends Resource {
  /** End a thread, and erase its workspace and the inputs and outputs of its calls. */
  delete(id: string, options?: RequestOptions): Promise<Api.Deleted> {
    return this.transport.json({ method: 'DELETE', path: path`/v1/threads/${id}` }, options);
  }
}

export class TokensResource extends Resource {
  /** List the tokens that people's clients hold. */
  list(query?: Api.TokensListQuery, options?: RequestOptions): Pages<Api.Token> {
    return this.pages({ method: 'GET', path: '/v1/tokens', query }, options);
  }

  /** Read whose a token is. */
  get(id: string, options?: RequestOptions): Promise<Api.Token> {
    return this.transport.json({ method: 'GET', path: path`/v1/tokens/${id}` }, options);
  }

  /** Revoke a person's token for good. */
  revoke(id: string, options?: RequestOptions): Promise<Api.Token> {
    return this.transport.json({ method: 'DELETE', path: path`/v1/tokens/${id}` }, options);
  }
}

export class ToolApprovalHooksResource extends Resource {
  /** Create an approval hook. */
  create(body: Api.ApprovalHookInput, options?: RequestOptions): Promise<Api.ApprovalHook> {
    return this.transport.json({ method: 'POST', path: '/v1/tool-approval-hooks', body, creates: true }, options);
  }

  /** Create an approval hook. */
  register(body: Api.ApprovalHookInput, options?: RequestOptions): Promise<Api.ApprovalHook> {
    return this.transport.json({ method: 'POST', path: '/v1/tool-approval-hooks', body, creates: true }, options);
  }

  /** List approval hooks. */
  list(query?: Api.ToolApprovalHooksListQuery, options?: RequestOptions): Pages<Api.ApprovalHook> {
    return this.pages({ method: 'GET', path: '/v1/tool-approval-hooks', query }, options);
  }

  /** Read an approval hook. */
  get(id: string, options?: RequestOptions): Promise<Api.ApprovalHook> {
    return this.transport.json({ method: 'GET', path: path`/v1/tool-approval-hooks/${id}` }, options);
  }

  /** Change an approval hook. */
  update(id: string, body?: Api.ApprovalHookPatch, options?: RequestOptions): Promise<Api.ApprovalHook> {
    return this.transport.json({ method: 'PATCH', path: path`/v1/tool-approval-hooks/${id}`, body }, options);
  }

  /** Delete an approval hook. */
  delete(id: string, options?: RequestOptions): Promise<Api.Deleted> {
    return this.transport.json({ method: 'DELETE', path: path`/v1/tool-approval-hooks/${id}` }, options);
  }

  /** Give an approval hook a new signing secret. */
  rotateSecret(id: string, body?: Api.RotateSigningSecret, options?: RequestOptions): Promise<Api.ApprovalHook> {
    return this.transport.json({ method: 'POST', path: path`/v1/tool-approval-hooks/${id}/rotate-secret`, body }, options);
  }
}

export class ToolServersResource extends Resource {
  /** Create a tool server. */
  create(body: Api.ToolServerInput, options?: RequestOptions): Promise<Api.ToolServer> {
    return this.transport.json({ method: 'POST', path: '/v1/tool-servers', body, creates: true }, options);
  }

  /** Create a tool server. */
  register(body: Api.ToolServerInput, options?: RequestOptions): Promise<Api.ToolServer> {
    return this.transport.json({ method: 'POST', path: '/v1/tool-servers', body, creates: true }, options);
  }

  /** List tool servers. */
  list(query?: Api.ToolServersListQuery, options?: RequestOptions): Pages<Api.ToolServer> {
    return this.pages({ method: 'GET', path: '/v1/tool-servers', query }, options);
  }

  /** Read a tool server. */
  get(id: string, options?: RequestOptions): Promise<Api.ToolServer> {
    return this.transport.json({ method: 'GET', path: path`/v1/tool-servers/${id}` }, options);
  }

  /** Change a tool server. */
  update(id: string, body?: Api.ToolServerPatch, options?: RequestOptions): Promise<Api.ToolServer> {
    return this.transport.json({ method: 'PATCH', path: path`/v1/tool-servers/${id}`, body }, options);
  }

  /** Delete a tool server. */
  delete(id: string, options?: RequestOptions): Promise<Api.Deleted> {
    return this.transport.json({ method: 'DELETE', path: path`/v1/tool-servers/${id}` }, options);
  }

  /** See which tools a tool server gives. */
  test(id: string, options?: RequestOptions): Promise<Api.TestReport> {
    return this.transport.json({ method: 'POST', path: path`/v1/tool-servers/${id}/test` }, options);
  }

  /** List the tools that have changed, with each difference. */
  heldTools(id: string, options?: RequestOptions): Promise<Api.HeldTools> {
    return this.transport.json({ method: 'GET', path: path`/v1/tool-servers/${id}/held-tools` }, options);
  }

  /** Accept changes to tools, and list those that are still held. */
  acceptTools(id: string, body: Api.AcceptTools, options?: RequestOptions): Promise<Api.HeldTools> {
    return this.transport.json({ method: 'POST', path: path`/v1/tool-servers/${id}/accept-tools`, body }, options);
  }
}

export class UsageResource extends Resource {
  /** Count calls by day, agent and tool. */
  list(query?: Api.UsageListQuery, options?: RequestOptions): Pages<Api.Usage> {
    return this.pages({ method: 'GET', path: '/v1/usage', query }, options);
  }
}

export class WorkspacesResource extends Resource {
  /** List managed workspaces. */
  list(query?: Api.WorkspacesListQuery, options?: RequestOptions): Pages<Api.Workspace> {
    return this.pages({ method: 'GET', path: '/v1/workspaces', query }, options);
  }

  /** Read a workspace. */
  get(id: string, options?: RequestOptions): Promise<Api.Workspace> {
    return this.transport.json({ method: 'GET', path: path`/v1/workspaces/${id}` }, options);
  }

  /** Delete a workspace and its files. */
  delete(id: string, options?: RequestOptions): Promise<Api.Deleted> {
    return this.transport.json({ method: 'DELETE', path: path`/v1/workspaces/${id}` }, options);
  }
}

export class Resources extends Resource {
  readonly actions = new ActionsResource(this.transport);
  readonly agents = new AgentsResource(this.transport);
  readonly approvals = new ApprovalsResource(this.transport);
  readonly audit = new AuditResource(this.transport);
  readonly configuration = new ConfigurationResource(this.transport);
  readonly environments = new EnvironmentsResource(this.transport);
  readonly githubConnections = new GithubConnectionsResource(this.transport);
  readonly groupMappings = new GroupMappingsResource(this.transport);
  readonly health = new HealthResource(this.transport);
  readonly httpConnections = new HttpConnectionsResource(this.transport);
  readonly keys = new KeysResource(this.transport);
  readonly notifiers = new NotifiersResource(this.transport);
  readonly organization = new OrganizationResource(this.transport);
  readonly people = new PeopleResource(this.transport);
  readonly resultHandlers = new ResultHandlersResource(this.transport);
  readonly rulePresets = new RulePresetsResource(this.transport);
  readonly runs = new RunsResource(this.transport);
  readonly secretContexts = new SecretContextsResource(this.transport);
  readonly secrets = new SecretsResource(this.transport);
  readonly standingApprovals = new StandingApprovalsResource(this.transport);
  readonly threads = new ThreadsResource(this.transport);
  readonly tokens = new TokensResource(this.transport);
  readonly toolApprovalHooks = new ToolApprovalHooksResource(this.transport);
  readonly toolServers = new ToolServersResource(this.transport);
  readonly usage = new UsageResource(this.transport);
  readonly workspaces = new WorkspacesResource(this.transport);
}
