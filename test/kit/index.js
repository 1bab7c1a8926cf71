// What the tests share. Whatever the kit starts ends by itself: see clean-up.js.
export { defer } from './clean-up.js';
export { run, startNode, startProgram } from './child.js';
export { startEnsemble } from './ensemble.js';
export { startFaultProxy } from './fault-proxy.js';
export { freePort } from './free-port.js';
export { findChromium, PYTHON, THRIFT_COMPILER } from './installed.js';
export { compileJava } from './java.js';
export { fromRoot } from './project-root.js';
export { generatePython, startPython } from './python.js';
export { recordingLogger } from './recording-logger.js';
export { tempDir } from './temp-dir.js';
export { until } from './until.js';
export { sharedZooKeeper, startZooKeeper } from './zookeeper.js';
