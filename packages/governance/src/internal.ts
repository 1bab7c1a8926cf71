export * from './open-governance.js';
export * from './policy/key-hash.js';
export * from './policy/policy-kinds.js';
export * from './policy/rules.js';
export * from './policy/split-text.js';
export * from './policy/stored-policy.js';
export * from './users/users.js';
