import { ConnectionOptions } from 'node:tls';
import { ClientOf } from './interface.js';
import { Context } from './interface.js';
import { Interceptor } from './interface.js';
import { Logger } from './interface.js';
import { Metadata } from './interface.js';
import { Service } from './interface.js';
import { LayoutOption } from './registry.js';
import { Registry } from './registry.js';
interface BalancedCall {
    readonly method: string;
    readonly hashKey: string | undefined;
}
type Balancer = (candidates: readonly Candidate[]) => (call: BalancedCall) => Candidate;
interface CallOptions {
    readonly timeoutMs?: number;
    readonly signal?: AbortSignal;
    readonly metadata?: Readonly<Metadata>;
    readonly hashKey?: string | number | bigint;
    readonly parent?: Context;
}
interface Candidate {
    readonly address: string;
    readonly weight: number;
    readonly zone: string | undefined;
    readonly version: string | undefined;
    readonly metadata: Readonly<Record<string, string>>;
    readonly inFlight: number;
    readonly latencyMs: number;
}
interface ClientOptions {
    readonly registry?: string | Registry;
    readonly addresses?: readonly string[];
    readonly name?: string;
    readonly layout?: LayoutOption;
    readonly transport?: 'header' | 'framed' | 'buffered';
    readonly protocol?: 'binary' | 'compact';
    readonly multiplexed?: boolean | string;
    readonly balancer?: BalancerName | Balancer;
    readonly warmUpMs?: number;
    readonly preferZone?: boolean;
    readonly timeoutMs?: number;
    readonly idempotent?: readonly string[];
    readonly waitForInstances?: boolean;
    readonly app?: string;
    readonly group?: string;
    readonly zone?: string;
    readonly version?: string;
    readonly secretKey?: string;
    readonly pool?: PoolOptions;
    readonly limits?: MessageLimits;
    readonly tls?: boolean | ConnectionOptions;
    readonly interceptors?: readonly Interceptor[];
    readonly logger?: Logger;
}
interface CloseOptions {
    readonly timeoutMs?: number;
}
interface PoolOptions {
    readonly max?: number;
    readonly maxWaiting?: number;
    readonly idleTimeoutMs?: number;
    readonly connectTimeoutMs?: number;
}
declare function closeClient(client: object, options?: CloseOptions): Promise<void>;
declare function getBalancedClient<S extends Service>(service: S, options?: ClientOptions): Promise<ClientOf<S>>;
declare function withOptions<Client extends object>(client: Client, options: CallOptions): Client;
type BalancerName = 'random' | 'round-robin' | 'least-loaded' | 'consistent-hash';
interface MessageLimits {
    readonly maxMessageBytes?: number;
    readonly maxDepth?: number;
    readonly messageTimeoutMs?: number;
}
export { BalancedCall };
export { Balancer };
export { CallOptions };
export { Candidate };
export { ClientOptions };
export { CloseOptions };
export { PoolOptions };
export { RpcError } from './interface.js';
export { Settings } from './registry.js';
export { SettingsOptions } from './registry.js';
export { closeClient };
export { getBalancedClient };
export { loadSettings } from './registry.js';
export { withOptions };
