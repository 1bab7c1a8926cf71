export { RpcError } from '#interface';
export { loadSettings, type Settings, type SettingsOptions } from '#settings';
export type { BalancedCall, Balancer, Candidate } from './balancers/balancer.js';
export type { CallOptions } from './call/call-options.js';
export { closeClient, getBalancedClient, withOptions, type CloseOptions } from './client.js';
export type { ClientOptions, PoolOptions } from './options.js';
