export * from './call-counts.js';
export * from './histogram.js';
export * from './monitor-link.js';
export * from './register-monitor.js';
export * from './report.js';
export * from './reporter.js';
export * from './watch-monitors.js';
