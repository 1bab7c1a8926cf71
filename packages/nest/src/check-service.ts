import { isService } from '#interface';

export function checkService(caller: string, service: unknown): void {
  if (isService(service)) return;
  throw new TypeError(
    `${caller}: expected a service from a generated module, loadIdl() or apacheService().`,
  );
}
