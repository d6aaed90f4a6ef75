export type { Answer, Approval, Approver, Card, CardItem, Preview } from "./card.js";
export { type Command, executable, type Plan, probeConfinement } from "./confinement.js";
export { Context, type ContextOptions } from "./context.js";
export { type ErrorCode, PolicyError, type PolicyFault, TollgateError } from "./errors.js";
export { type AbortOptions, Gate, type GateOptions } from "./gate.js";
export {
  type PermissionCallback,
  PermissionOptions,
  type PermissionRequest,
  type PermissionSettings,
  PermissionStatus,
} from "./options.js";
export type { Cause, Outcome, OutcomeJson } from "./outcome.js";
export { type Discovered, type DiscoveryOptions, Policy, type PolicyOptions } from "./policy.js";
export type { CallOptions, Details, Operation, Request } from "./request.js";
export type { Decision, Ground, Rule, Ruling, Span, Verdict } from "./verdict.js";
