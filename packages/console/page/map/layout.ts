/** Places applications in columns, callers to the left of what they call. */
import type { Caller, ServiceSummary } from '../../src/api/types.js';

export const BOX = { width: 196, header: 30, row: 44 };
const GAP = { column: 92, box: 18 };
/** Few columns stand further apart, to fill about this width. */
const USUAL_WIDTH = 920;
const WIDEST_GAP = 220;
/** The room that an edge takes in a column that it passes. */
const LANE = 4;
const MARGIN = 20;

export interface Point {
  readonly x: number;
  readonly y: number;
}

/** An application with the services that it provides, or a service that nobody provides. */
export interface Box {
  readonly app: string | undefined;
  readonly services: ServiceSummary[];
  x: number;
  y: number;
  height: number;
}

export interface Edge {
  readonly caller: Caller;
  readonly service: ServiceSummary;
  /** Pairs of points: a curve joins each pair, and a straight line leads on to the next. */
  readonly points: Point[];
}

export interface MapLayout {
  readonly width: number;
  readonly height: number;
  readonly boxes: readonly Box[];
  readonly edges: readonly Edge[];
}

interface Slot {
  x: number;
  y: number;
  height: number;
}

interface Link extends Omit<Edge, 'points'> {
  readonly from: Box;
  readonly to: Box;
  readonly lanes: Slot[];
}

function connect(services: readonly ServiceSummary[]): { boxes: Box[]; links: Link[] } {
  const boxes = new Map<string | ServiceSummary, Box>();
  const boxOf = (key: string | ServiceSummary): Box => {
    const app = typeof key === 'string' ? key : undefined;
    if (!boxes.has(key)) boxes.set(key, { app, services: [], x: 0, y: 0, height: BOX.header });
    return boxes.get(key)!;
  };
  const links: Link[] = [];
  // By name, so that nothing moves when a status changes.
  for (const service of services.toSorted((a, b) => a.name.localeCompare(b.name))) {
    const to = boxOf(service.apps[0] ?? service);
    to.services.push(service);
    to.height += BOX.row;
    for (const caller of service.callers) {
      links.push({ caller, service, from: boxOf(caller.app), to, lanes: [] });
    }
  }
  return { boxes: [...boxes.values()], links };
}

/** The longest chain of callers above each box. A call that closes a cycle does not count. */
function depthsOf(boxes: readonly Box[], links: readonly Link[]): Map<Box, number> {
  const depths = new Map<Box, number>();
  const open = new Set<Box>();
  function depthOf(box: Box): number {
    if (depths.has(box)) return depths.get(box)!;
    open.add(box);
    const callers = links.filter(({ from, to }) => to === box && !open.has(from));
    depths.set(box, Math.max(0, ...callers.map(({ from }) => depthOf(from) + 1)));
    open.delete(box);
    return depths.get(box)!;
  }
  boxes.forEach(depthOf);
  return depths;
}

const middle = ({ y, height }: Slot): number => y + height / 2;
const heightOf = (column: readonly Slot[]): number =>
  column.reduce((sum, { height }) => sum + height + GAP.box, -GAP.box);

function pointsOf({ from, to, lanes, service }: Link): Point[] {
  const start = { x: from.x + BOX.width, y: from.y + BOX.header / 2 };
  const y = to.y + BOX.header + (to.services.indexOf(service) + 0.5) * BOX.row;
  const passed = lanes.flatMap((lane) =>
    [0, BOX.width].map((dx) => ({ x: lane.x + dx, y: middle(lane) })),
  );
  // A call backwards, or within a column, arrives from the right.
  return [start, ...passed, { x: to.x > from.x ? to.x : to.x + BOX.width, y }];
}

export function layOut(services: readonly ServiceSummary[]): MapLayout {
  const { boxes, links } = connect(services);
  const depths = depthsOf(boxes, links);
  const columns: Slot[][] = Array.from({ length: Math.max(0, ...depths.values()) + 1 }, () => []);
  for (const box of boxes) columns[depths.get(box)!]!.push(box);

  const before = new Map<Slot, Slot[]>();
  const after = new Map<Slot, Slot[]>();
  for (const { from, to, lanes } of links) {
    if (depths.get(to)! <= depths.get(from)!) continue;
    for (let depth = depths.get(from)! + 1; depth < depths.get(to)!; depth++) {
      lanes.push({ x: 0, y: 0, height: LANE });
      columns[depth]!.push(lanes.at(-1)!);
    }
    [from, ...lanes, to].reduce((left, right) => {
      before.set(right, [...(before.get(right) ?? []), left]);
      after.set(left, [...(after.get(left) ?? []), right]);
      return right;
    });
  }

  const height = Math.max(...columns.map(heightOf)) + 2 * MARGIN;
  const roomy = (USUAL_WIDTH - columns.length * BOX.width) / Math.max(1, columns.length - 1);
  const gap = Math.max(GAP.column, Math.min(WIDEST_GAP, roomy));
  const stack = (column: Slot[]): void => {
    let y = (height - heightOf(column)) / 2;
    for (const slot of column) {
      Object.assign(slot, {
        x: MARGIN + columns.indexOf(column) * (BOX.width + gap),
        y,
      });
      y += slot.height + GAP.box;
    }
  };
  columns.forEach(stack);
  // Each slot moves towards its neighbours, which undoes most crossings.
  for (const neighbours of [before, after, before]) {
    for (const column of neighbours === before ? columns : columns.toReversed()) {
      const wanted = (slot: Slot): number => {
        const near = neighbours.get(slot) ?? [slot];
        return near.reduce((sum, each) => sum + middle(each), 0) / near.length;
      };
      stack(column.sort((a, b) => wanted(a) - wanted(b)));
    }
  }

  const edges = links.map((link) => ({ ...link, points: pointsOf(link) }));
  const loopsAtRight = links.some(({ from, to }) => to.x <= from.x) ? GAP.column / 2 : 0;
  const width = columns.length * (BOX.width + gap) - gap + 2 * MARGIN + loopsAtRight;
  return { width, height, boxes, edges };
}
