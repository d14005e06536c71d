// The types that the pages' JSDoc names. `Api` is the SDK's, which are generated from the OpenAPI
// description, and those of the routes that only the console has.

import type { Routes as RestRoutes } from '../../sdk/src/generated/routes.js';
import type * as Rest from '../../sdk/src/generated/types.js';

export as namespace Api;
export * from '../../sdk/src/generated/types.js';

export type Provider = 'github' | 'oidc';

/** It has a key or a person. */
export interface Session {
  key: Rest.Key | null;
  person: Rest.Person | null;
  organization: Rest.Organization;
  isOperator: boolean;
  publicUrl: string;
}

export interface AppStatus {
  exists: boolean;
  slug: string | null;
  isFromSettings: boolean;
}

export interface AppChoices {
  organization: string | null;
  public: boolean;
  webhooks: boolean;
  workflows: boolean;
  members: boolean;
  accountTools: boolean;
}

export interface ToolPreview {
  tools: Rest.ToolAvailability[];
  failedAdapters: Rest.Skipped[];
  disabledAdapters: string[];
  repositories: string[];
  repositoryCount: number;
}

export interface Named {
  id: string;
  name: string | null;
}

export interface WriteState {
  actionId: string;
  status: Rest.ActionStatus;
  verdict: Rest.Verdict | null;
  error: { code: string; message: string } | null;
  url: string | null;
}

export interface ApprovalOutcome {
  decidedBy: string | null;
  /** Null while nothing has been sent. */
  write: WriteState | null;
}

/** What an agent can use now. */
export interface AgentReach extends Named {
  repositories: string[];
  /** Null if a server was too slow. */
  tools: string[] | null;
  failedAdapters: Rest.Skipped[];
  disabledAdapters: string[];
  /** The names of those that its secret contexts give to commands. */
  variables: string[];
}

export type Asking = { query: string } | { userCode: string };

/** What a person is asked to allow. */
export interface Question {
  clientName: string;
  publisher: string | null;
  /** Null for a device. */
  destination: string | null;
  isLocal: boolean;
  agents: Named[];
}

interface Route<Request, Reply> {
  request: Request;
  reply: Reply;
}

export interface Routes extends RestRoutes {
  'GET /session': Route<object, Session>;
  'POST /session': Route<{ body: { key: string } }, { proof: string }>;
  'POST /session/link': Route<{ body: { link: string; organization: string } }, { proof: string }>;
  'GET /session/providers': Route<object, { providers: Provider[] }>;
  'POST /session/start': Route<{ body: { provider: Provider } }, { url: string; state: string }>;
  'POST /session/finish': Route<
    { body: { state: string; code: string; organizationId?: string | undefined } },
    { proof: string } | { organizations: { id: string; name: string }[] }
  >;
  'POST /first-admin': Route<{ body: { connectionId: string } }, Rest.Person | null>;
  'DELETE /session': Route<object, object>;
  'POST /consent': Route<{ body: Asking }, Question>;
  'POST /consent/answer': Route<
    { body: { asking: Asking; agentId?: string } },
    { redirect: string | null }
  >;
  'GET /app': Route<object, AppStatus>;
  'POST /app': Route<{ body: { code: string; state: string } }, AppStatus>;
  'POST /app/manifest': Route<{ body: AppChoices }, { action: string; manifest: string }>;
  'POST /names': Route<{ body: { ids: string[] } }, Record<string, string | null>>;
  'GET /names/agents': Route<object, Named[]>;
  'POST /tool-preview': Route<{ body: Rest.AgentConfigInput }, ToolPreview>;
  'GET /reach/{id}': Route<{ id: string }, { agents: AgentReach[]; hasMore: boolean }>;
  'GET /approval-outcome/{id}': Route<{ id: string }, ApprovalOutcome>;
  'POST /call-states': Route<
    { body: { runId: string; toolCallIds: string[] } },
    { startedAt: string; writes: Record<string, WriteState> }
  >;
}

export type Reply<R extends keyof Routes> = Routes[R]['reply'];

/** A route's request, which may be left out if it needs nothing. */
export type Arguments<R extends keyof Routes> = object extends Routes[R]['request']
  ? [request?: Routes[R]['request']]
  : [request: Routes[R]['request']];

export type Item<R extends keyof Routes> = Reply<R> extends { data: (infer Each)[] } ? Each : never;

export type ListRoute = {
  [R in keyof Routes]: [Item<R>] extends [never] ? never : R;
}[keyof Routes];

/** The dotted paths into a request's body. */
type PathsOf<T> = T extends unknown[]
  ? never
  : T extends object
    ? {
        [K in keyof T & string]-?: string extends K ? never : K | `${K}.${PathsOf<T[K]>}`;
      }[keyof T & string]
    : never;

type At<T, P> = P extends `${infer Key}.${infer Tail}`
  ? At<At<T, Key>, Tail>
  : T extends unknown
    ? T[P & keyof T]
    : never;

declare global {
  type Child = Node | string | number | false | null | undefined | Child[];
  type Attributes = Record<string, string | number | boolean | null | undefined | EventListener>;
  type ElementOf<Selector> = Selector extends `${infer Tag}.${string}`
    ? ElementOf<Tag>
    : HTMLElementTagNameMap[Selector & keyof HTMLElementTagNameMap];

  type Tone = 'good' | 'warn' | 'bad' | 'busy' | 'plain';
  type ButtonStyle = 'plain' | 'primary' | 'danger' | 'quiet';

  type Values = Record<string, unknown>;
  type Path<Body> = PathsOf<Body> | `ui.${string}`;
  type ItemAt<Body, P> = Extract<At<Body, P>, unknown[]>[number];

  /** What a screen is drawn from. */
  interface Visit {
    /** The address's second part, as in `/agents/ID`. A list's is empty. */
    id: string;
    query: Partial<Record<string, string>>;
    session: Api.Session & { role: Rest.PersonRole; isAdmin: boolean };
    /** Aborts when the screen is left or drawn again. */
    signal: AbortSignal;
  }

  interface Row {
    /** A checkbox that selects it. */
    choice?: Child;
    title: Child;
    path?: string | null;
    excerpt?: Child;
    detail?: Child[];
    status?: Child;
    at?: string;
    actions?: Child;
  }
}
