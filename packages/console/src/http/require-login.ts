import type { Context, MiddlewareHandler } from 'hono';
import { getCookie } from 'hono/cookie';
import { ROLES, type Role, type User } from '#governance';
import { refuse } from './failures.js';
import type { Env, Parts } from './parts.js';

/** Browsers share cookies among the ports of a host, so each console has a name of its own. */
export function cookieName({ listening }: Parts): string {
  return `thriftkeeper-${listening.port}`;
}

export function tokenOf(c: Context, parts: Parts): string {
  return getCookie(c, cookieName(parts)) ?? '';
}

export function requireLogin(parts: Parts): MiddlewareHandler<Env> {
  return (c, next) => {
    c.set('user', parts.logins.userOf(tokenOf(c, parts)) ?? refuse(401, 'Log in first.'));
    return next();
  };
}

export function hasRole({ role }: User, least: Role): boolean {
  return ROLES.indexOf(role) >= ROLES.indexOf(least);
}

export function checkRole(user: User, least: Role): void {
  if (hasRole(user, least)) return;
  refuse(403, `This needs the role ${least}, and you have the role ${user.role}.`);
}

export function requireRole(least: Role): MiddlewareHandler<Env> {
  return (c, next) => {
    checkRole(c.var.user, least);
    return next();
  };
}
