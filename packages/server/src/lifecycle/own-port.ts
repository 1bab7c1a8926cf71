import cluster from 'node:cluster';
import type { ServerSettings } from '../config/options.js';

/**
 * Whether a registered server opens a second port, and registers that. The processes of an
 * application's own cluster, or of pm2's, share every port that they listen on in the usual way.
 * Behind it, clients could neither balance over them nor tell one's drain from that of all.
 */
export function needsOwnPort({ advertise, logger }: ServerSettings): boolean {
  if (!cluster.isWorker) return false;
  if (!advertise?.port) return true;
  logger.warn(
    `This cluster's processes share the advertised port ${advertise.port}, so calls spread unevenly and a reload can lose some. Advertise only a host, or use bootstrap's "workers".`,
  );
  return false;
}
