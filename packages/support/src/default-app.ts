import { basename } from 'node:path';

/** The application's name where none is given: its npm package's, or else its folder's. */
export function defaultApp(): string {
  return process.env.npm_package_name || basename(process.cwd()) || 'app';
}
