import type { ApiError } from './generated/types.js';

/** What a refusal may say beside its message. */
export interface ErrorDetails {
  /** On `invalid_request`: the field at fault. */
  field?: string;
  /** On `invalid_request`: the repositories that cannot be granted. */
  repositories?: string[];
  /** On `resource_in_use`. */
  inUseByAgentIds?: string[];
  /** On `config_version_conflict`: the version that the resource has now. */
  configVersion?: number;
  /** On a 429. */
  retryAfterSeconds?: number;
  [name: string]: unknown;
}

/** The base of every failure that this package reports. */
export class NovoError extends Error {
  override name = this.constructor.name;
}

/** No answer came. */
export class ConnectionError extends NovoError {
  constructor(
    message: string,
    /** Whether the gateway may have acted on the request all the same. */
    readonly mayHaveArrived: boolean,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** The gateway refused the request. The message says what to do next. */
export class RequestError extends NovoError {
  /** Stable, such as `resource_in_use`. */
  readonly code: string;
  readonly details: ErrorDetails;

  constructor(
    readonly status: number,
    error: ApiError,
  ) {
    super(error.message);
    this.code = error.code;
    this.details = error.details;
  }
}

/** 400. */
export class InvalidRequestError extends RequestError {}
/** 401. */
export class AuthenticationError extends RequestError {}
/** 403. */
export class PermissionError extends RequestError {}
/** 404. */
export class NotFoundError extends RequestError {}
/** 409. */
export class ConflictError extends RequestError {}
/** 429. */
export class RateLimitError extends RequestError {}

const BY_STATUS: Partial<Record<number, typeof RequestError>> = {
  400: InvalidRequestError,
  401: AuthenticationError,
  403: PermissionError,
  404: NotFoundError,
  409: ConflictError,
  429: RateLimitError,
};

/** A proxy in front of the gateway may answer with a body of its own. */
export async function refusalOf(response: Response): Promise<RequestError> {
  const body = (await response.json().catch(() => null)) as { error?: Partial<ApiError> } | null;
  const { code, message, details = {} } = body?.error ?? {};
  const error =
    typeof code === 'string' && typeof message === 'string'
      ? { code, message, details }
      : unexpected(response);
  return new (BY_STATUS[response.status] ?? RequestError)(response.status, error);
}

export function unexpected({ url, status }: Response): ApiError {
  const message = `${url} answered ${status}, but not as the gateway does. Check \`baseUrl\``;
  return { code: 'unexpected_response', message, details: {} };
}
