export { mockClient } from './mock-client.js';
export { testContext } from './test-context.js';
