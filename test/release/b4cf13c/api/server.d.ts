import { TlsOptions } from 'node:tls';
import { HandlersOf } from './interface.js';
import { Interceptor } from './interface.js';
import { Logger } from './interface.js';
import { ServerCall } from './interface.js';
import { Service } from './interface.js';
import { LayoutOption } from './registry.js';
import { Registry } from './registry.js';
interface BootstrapOptions extends Omit<ServerOptions, 'services'> {
    readonly services: readonly Implementation[] | LoadServices;
    readonly workers?: number;
    readonly onShutdown?: () => unknown;
    readonly settingsFile?: string;
}
interface ImplementOptions {
    readonly name?: string;
    readonly version?: string;
    readonly weight?: number;
    readonly metadata?: Readonly<Record<string, string>>;
    readonly announce?: readonly LayoutOption[];
}
interface Implementation extends Required<Omit<ImplementOptions, 'version'>> {
    readonly service: Service;
    readonly handlers: object;
    readonly version?: string;
}
interface Server extends AsyncDisposable {
    readonly port: number;
    setServing(serving: boolean): Promise<void>;
    close(): Promise<void>;
}
interface ServerLimits extends MessageLimits {
    readonly maxConnections?: number;
}
interface ServerOptions {
    readonly services: readonly Implementation[];
    readonly registry?: string | Registry | false;
    readonly host?: string;
    readonly port?: number;
    readonly advertise?: string;
    readonly app?: string;
    readonly group?: string;
    readonly zone?: string;
    readonly maxConcurrency?: number;
    readonly maxQueue?: number;
    readonly drainTimeoutMs?: number;
    readonly drainGraceMs?: number;
    readonly limits?: ServerLimits;
    readonly reflection?: boolean;
    readonly tls?: TlsOptions;
    readonly interceptors?: readonly Interceptor<ServerCall>[];
    readonly logger?: Logger;
}
declare function bootstrap(options: BootstrapOptions): Promise<Server>;
declare function implement<S extends Service>(service: S, handlers: HandlersOf<S>, options?: ImplementOptions): Implementation;
declare function startServer(options: ServerOptions): Promise<Server>;
type LoadServices = () => readonly Implementation[] | Promise<readonly Implementation[]>;
interface MessageLimits {
    readonly maxMessageBytes?: number;
    readonly maxDepth?: number;
    readonly messageTimeoutMs?: number;
}
export { BootstrapOptions };
export { Context } from './interface.js';
export { ImplementOptions };
export { Implementation };
export { RpcError } from './interface.js';
export { Server };
export { ServerLimits };
export { ServerOptions };
export { bootstrap };
export { implement };
export { startServer };
