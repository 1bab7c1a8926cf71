export type { Json } from '#wire';
export { httpStatusOf } from './http-status.js';
export { argumentsFromJson, resultToJson } from './methods.js';
export { decode, encode, fromJson, toJson, type ValueProtocol } from './structs.js';
