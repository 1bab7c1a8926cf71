import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';
import uPlot from 'uplot';
import { clock, NONE } from './format.js';

/** A canvas cannot follow the theme, so these are legible on both backgrounds. */
export const COLORS = { blue: '#3b82f6', red: '#ef4444', teal: '#14b8a6', violet: '#a26bfa' };
const AXIS = {
  stroke: '#7d8798',
  font: '11px Inter, system-ui, sans-serif',
  ticks: { show: false },
};
const HEIGHT = 170;

export interface Line {
  readonly label: string;
  readonly color: string;
  readonly values: (number | null)[];
}

interface Props {
  readonly label: string;
  readonly times: number[];
  readonly lines: readonly Line[];
  readonly format: (value: number) => string;
}

function optionsFor({ lines, format }: Props, width: number): uPlot.Options {
  const latest = (plot: uPlot, series: number): number | null | undefined =>
    plot.data[series]?.at(-1);
  const minute = (at: number): string => clock(at).slice(-8, -3);
  return {
    width,
    height: HEIGHT,
    ms: 1,
    padding: [10, 16, 0, 0],
    cursor: { y: false, drag: { x: false }, sync: { key: 'charts' } },
    scales: { y: { range: (_, __, max) => [0, max > 0 ? max * 1.15 : 1] } },
    axes: [
      {
        ...AXIS,
        size: 26,
        incrs: [1, 2, 5, 10, 15, 30, 60, 120, 180].map((minutes) => minutes * 60_000),
        grid: { show: false },
        values: (_, ticks) => ticks.map(minute),
      },
      {
        ...AXIS,
        size: 60,
        grid: { stroke: '#7d879830', width: 1 },
        values: (_, ticks) => ticks.map((tick) => (tick === 0 ? '0' : format(tick))),
      },
    ],
    series: [
      { label: 'At', value: (plot, at) => clock(at ?? latest(plot, 0) ?? Date.now()) },
      ...lines.map(({ label, color }): uPlot.Series => ({
        label,
        stroke: color,
        fill: `${color}18`,
        width: 1.75,
        // A value between two gaps has no line to show it.
        points: {
          show: false,
          size: 4,
          fill: color,
          filter: (plot, series) =>
            Array.from(plot.data[series]!).flatMap((value, i, all) =>
              value != null && all[i - 1] == null && all[i + 1] == null ? [i] : [],
            ),
        },
        value: (plot, value, series, index) => {
          const shown = index === null ? latest(plot, series) : value;
          return shown == null ? NONE : format(shown);
        },
      })),
    ],
  };
}

export function TimeChart(props: Props): VNode {
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | undefined>(undefined);
  const data: uPlot.AlignedData = [props.times, ...props.lines.map(({ values }) => values)];
  useLayoutEffect(() => {
    const element = box.current!;
    const made = (plot.current = new uPlot(optionsFor(props, element.clientWidth), data, element));
    const resizing = new ResizeObserver(() =>
      made.setSize({ width: element.clientWidth, height: HEIGHT }),
    );
    resizing.observe(element);
    return () => {
      resizing.disconnect();
      made.destroy();
    };
  }, []);
  useEffect(() => plot.current?.setData(data), [props.times]);
  return <div ref={box} class="chart" role="figure" aria-label={props.label} />;
}
