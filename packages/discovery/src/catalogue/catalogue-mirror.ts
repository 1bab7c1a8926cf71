import type { Logger } from '#interface';
import { errorText } from '#support';
import { decodeName, isStoreError, mirrorFolder, paths, type Store, type Watch } from '#store';
import type { LayoutOption } from '../layouts/layout-option.js';
import {
  consumerIn,
  foreignInstanceIn,
  providerIn,
  type Consumer,
  type ForeignInstance,
  type Provider,
} from './members.js';

export interface MirroredService {
  providers: ReadonlyMap<string, Provider>;
  consumers: ReadonlyMap<string, Consumer>;
  /** What each layout that a consumer reads holds. */
  readonly foreign: Map<string, readonly ForeignInstance[]>;
}

export interface MirroredGroup {
  readonly services: Map<string, MirroredService>;
  /** The applications that have something stored, whether they run or not. */
  readonly apps: Set<string>;
}

export type OnMember = (event: 'up' | 'down', member: Provider | Consumer) => void;

type Stop = () => void;

/** Runs `follow` for each name that is new to the result, and what it returned for each that left. */
function followEach(follow: (name: string) => Stop): (names?: readonly string[]) => void {
  const followed = new Map<string, Stop>();
  return (names = []) => {
    const present = new Set(names);
    for (const [name, stop] of followed) {
      if (!present.has(name) && followed.delete(name)) stop();
    }
    for (const name of present) if (!followed.has(name)) followed.set(name, follow(name));
  };
}

/** A live copy of who provides and who calls what, in all groups or in one. */
export class CatalogueMirror {
  readonly groups = new Map<string, MirroredGroup>();
  readonly #store: Store;
  readonly #logger: Logger;
  readonly #onMember: OnMember;
  readonly #firstReads = new Set<Promise<void>>();
  readonly #stop: Stop;

  constructor(store: Store, onlyGroup: string | undefined, onMember: OnMember, logger: Logger) {
    this.#store = store;
    this.#logger = logger;
    this.#onMember = onMember;
    this.#stop =
      onlyGroup === undefined
        ? this.#eachChild(paths.groups, (group) => this.#followGroup(group))
        : this.#followGroup(onlyGroup);
  }

  /** Resolves once all has been read. Each level of the tree starts the reads of the next. */
  async settled(): Promise<void> {
    while (this.#firstReads.size > 0) await Promise.all(this.#firstReads);
  }

  close(): void {
    this.#stop();
  }

  #track(watch: Watch): Watch {
    const read = watch.ready
      .catch((error: unknown) => {
        if (!isStoreError(error, 'CLOSED')) this.#logger.warn(errorText(error));
      })
      .finally(() => this.#firstReads.delete(read));
    this.#firstReads.add(read);
    return watch;
  }

  /** Runs `follow` for each child of a folder, and what it returns when the child has gone. */
  #eachChild(path: string, follow: (name: string) => Stop): Stop {
    const update = followEach(follow);
    const watch = this.#track(
      this.#store.watchChildren(path, (names) => update(names?.map(decodeName))),
    );
    return () => {
      watch.close();
      update();
    };
  }

  #followGroup(name: string): Stop {
    const group: MirroredGroup = { services: new Map(), apps: new Set() };
    this.groups.set(name, group);
    const stopServices = this.#eachChild(paths.services(name), (service) =>
      this.#followService(name, service, group),
    );
    const stopApps = this.#eachChild(paths.apps(name), (app) => {
      group.apps.add(app);
      return () => group.apps.delete(app);
    });
    return () => {
      stopServices();
      stopApps();
      this.groups.delete(name);
    };
  }

  /** `layout` is the option as JSON. */
  #followLayout(layout: string, { foreign }: MirroredService): Stop {
    const option = JSON.parse(layout) as LayoutOption;
    const watch = mirrorFolder(
      this.#store,
      {
        path: option.path,
        data: 'watch',
        parse: (name, { data }) => foreignInstanceIn(option, name, data),
        logger: this.#logger,
      },
      (instances) => foreign.set(layout, [...instances.values()]),
    );
    this.#track(watch);
    return () => {
      watch.close();
      foreign.delete(layout);
    };
  }

  #followService(group: string, service: string, { services }: MirroredGroup): Stop {
    const entry: MirroredService = {
      providers: new Map(),
      consumers: new Map(),
      foreign: new Map(),
    };
    services.set(service, entry);
    const followLayouts = followEach((layout) => this.#followLayout(layout, entry));
    const follow = <Side extends 'providers' | 'consumers'>(
      side: Side,
      read: typeof providerIn | typeof consumerIn,
    ): Stop => {
      const update = (now: ReadonlyMap<string, Provider | Consumer>): void => {
        const before = entry[side];
        entry[side] = now as MirroredService[Side];
        if (side === 'consumers') {
          followLayouts(
            [...entry.consumers.values()].flatMap(({ layout }) =>
              layout ? JSON.stringify(layout) : [],
            ),
          );
        }
        for (const [name, member] of before) if (!now.has(name)) this.#onMember('down', member);
        for (const [name, member] of now) if (!before.has(name)) this.#onMember('up', member);
      };
      const watch = mirrorFolder(
        this.#store,
        {
          path: paths[side](group, service),
          data: 'once',
          parse: (name, { data }) => read({ group, service }, name, data),
          logger: this.#logger,
        },
        update,
      );
      this.#track(watch);
      return () => {
        watch.close();
        update(new Map());
      };
    };
    const stops = [follow('providers', providerIn), follow('consumers', consumerIn)];
    return () => {
      for (const stop of stops) stop();
      services.delete(service);
    };
  }
}
