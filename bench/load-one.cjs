// Prints what one module costs to load: `node --expose-gc bench/load-one.cjs require|import NAME`.
const [way, name] = process.argv.slice(2);
const heapUsed = () => (globalThis.gc(), process.memoryUsage().heapUsed);

(async () => {
  // An ES module has paid for the loader before its first import.
  if (way === 'import') await import('node:path');
  const heapBefore = heapUsed();
  const startedAt = performance.now();
  if (way === 'import') await import(name);
  else require(name);
  const ms = performance.now() - startedAt;
  console.log(JSON.stringify({ ms, heapBytes: heapUsed() - heapBefore }));
})();
