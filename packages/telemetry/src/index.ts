export { clientTelemetry, serverTelemetry, type TelemetryOptions } from './interceptors.js';
