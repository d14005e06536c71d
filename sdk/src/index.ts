export type { AiTool } from './ai-tools.js';
export { Novo, Novo as default } from './client.js';
export {
  AuthenticationError,
  ConflictError,
  ConnectionError,
  type ErrorDetails,
  InvalidRequestError,
  NotFoundError,
  NovoError,
  PermissionError,
  RateLimitError,
  RequestError,
} from './errors.js';
export type { StreamOptions } from './events.js';
export type * from './generated/types.js';
export type { Page, Pages } from './resource.js';
export type { AiToolOptions, WaitOptions } from './runs.js';
export {
  type SignatureFailure,
  type Verification,
  verifyNovoSignature,
  type VerifyOptions,
} from './signature.js';
export type { NovoOptions, RequestOptions } from './transport.js';
