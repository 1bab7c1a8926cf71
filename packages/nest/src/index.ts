export {
  clientToken,
  InjectClient,
  ThriftModule,
  type AsyncClientOptions,
  type ClientProviderOptions,
} from './thrift-module.js';
export { ThriftMethod } from './thrift-method.js';
export {
  ThriftStrategy,
  type ServedService,
  type ThriftStrategyOptions,
} from './thrift-strategy.js';
