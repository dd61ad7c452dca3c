import { CONTENDERS } from './contenders.js';
import { median, type Result } from './results.js';

type Row = [title: string, figure: string];

const FLEET: Row[] = [
  ['Peak memory', 'peakMb'],
  ['Peak memory, with the edits', 'peakWithEditsMb'],
  ['CPU time per idle minute', 'idleCpuMs'],
  ['API requests per idle minute', 'idleApiRequests'],
  ['Of those, writes', 'idleWrites'],
  ['Jobs checked per idle minute', 'idleChecks'],
  ['Requests to Flink per idle minute', 'idleFlinkRequests'],
  ['Take-over until all are checked', 'takeOverMs'],
  ['Restart until all are checked', 'restartMs'],
  ['Edit to first action, median', 'editMedianMs'],
  ['Edit to first action, 99th percentile', 'editP99Ms'],
  ['Edit until Flink is told to stop, median', 'stopMedianMs'],
  ['Edit until Flink is told to stop, 99th percentile', 'stopP99Ms'],
  ['The API server accepts the edit, 99th percentile', 'acceptedP99Ms'],
];
const START: Row[] = [
  ['Process start to first action', 'startMs'],
  ['Job runs until status says so', 'statusLagMs'],
];
const UPGRADE: Row[] = [
  ['Downtime', 'downtimeMs'],
  ['Edit to `STABLE`', 'totalMs'],
  ["The operator's share", 'shareMs'],
  ['Job runs until status says so', 'statusLagMs'],
];
const SOAK = { residentMb: 'Resident memory', heapMb: 'Live heap', sockets: 'Sockets', timers: 'Timers' };

const SMALL = { maximumFractionDigits: 4 };

const unique = <T>(items: T[]) => [...new Set(items)];
const digits = (value: number) => Number(value.toPrecision(value < 1000 ? 3 : 4)).toLocaleString('en');
const markdown = (head: string[], rows: string[][]) =>
  [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');

/** The median, then the range. The end of a figure's name gives its unit. */
function summary(figure: string, values: number[]): string {
  if (values.length === 0) return '';
  const [scale, unit] = figure.endsWith('Mb')
    ? [1, ' MB']
    : !figure.endsWith('Ms')
      ? [1, '']
      : median(values) < 1000
        ? [1, ' ms']
        : [1000, ' s'];
  const [middle, least, most] = [median(values), Math.min(...values), Math.max(...values)].map((value) =>
    digits(value / scale),
  );
  return `${middle}${unit}${least === most ? '' : ` (${least}–${most})`}`;
}

function comparison(title: string, results: Result[], rows: Row[]): string {
  const contenders = CONTENDERS.filter((name) => results.some(({ contender }) => contender === name));
  const named = (prefix: string) => contenders.filter((name) => name.startsWith(prefix));
  const pairs = named('ours').flatMap((ours) => named('apache').map((peer) => ({ ours, peer })));
  const runsOf = (name: string) => results.filter(({ contender }) => contender === name);
  const lines = rows.map(([label, figure]) => {
    const values = (name: string) => runsOf(name).flatMap(({ figures }) => figures[figure] ?? []);
    const bound = (name: string, sign: string) =>
      runsOf(name).some(({ cutOff }) => cutOff?.includes(figure)) ? sign : '';
    const ratio = ({ ours, peer }: (typeof pairs)[number]) => {
      const value = median(values(ours)) / median(values(peer));
      if (Number.isNaN(value)) return '';
      return bound(ours, '> ') + bound(peer, '< ') + Number(value.toPrecision(2)).toLocaleString('en', SMALL);
    };
    return [label, ...contenders.map((name) => bound(name, '> ') + summary(figure, values(name))), ...pairs.map(ratio)];
  });
  const runs = (name: string) =>
    `${runsOf(name).length}; ${summary(
      'load',
      runsOf(name).map(({ load }) => load),
    )}`;
  lines.push(['Runs; load average', ...contenders.map(runs), ...pairs.map(() => '')]);
  return markdown([title, ...contenders, ...pairs.map(({ ours, peer }) => `${ours} ÷ ${peer}`)], lines);
}

function soakTable({ figures }: Result): string {
  const { edits, replacements, drops, restarts } = figures;
  const title = `Soak: ${edits} edits, ${replacements} jobs replaced, ${drops} drops, ${restarts} API server restarts`;
  const fifths = [0, 1, 2, 3, 4];
  const rows = Object.entries(SOAK).map(([figure, label]) => {
    const series = figures[figure] ?? [];
    const edge = (fifth: number) => Math.round((series.length * fifth) / fifths.length);
    return [label, ...fifths.map((fifth) => summary(figure, series.slice(edge(fifth), edge(fifth + 1))))];
  });
  return markdown([title, 'First fifth', 'Second', 'Third', 'Fourth', 'Last'], rows);
}

function sizeTable(title: string, results: Result[]): string {
  const figures: Result['figures'] = Object.assign({}, ...results.map(({ figures }) => figures));
  const keys = Object.keys(figures).map((key) => key.split('/') as [feature: string, size: string]);
  const sizes = unique(keys.map(([, size]) => size));
  const row = (feature: string) => [
    feature,
    ...sizes.map((size) => summary('Ms', figures[`${feature}/${size}`] ?? [])),
  ];
  return markdown(
    [title, ...sizes.map((size) => Number(size).toLocaleString('en'))],
    unique(keys.map(([feature]) => feature)).map(row),
  );
}

/** Runs of one part and variant are pooled; of the soak, the commands and the features, the last counts. */
export function tables(results: Result[]): string {
  const of = (name: string) => results.filter(({ part }) => part === name);
  const compared = (part: string, rows: Row[], title: (variant: string) => string) =>
    unique(of(part).map(({ variant }) => variant)).map((name) =>
      comparison(
        title(name),
        of(part).filter(({ variant }) => variant === name),
        rows,
      ),
    );
  return [
    ...compared('fleet', FLEET, (jobs) => `${Number(jobs).toLocaleString('en')} jobs`),
    ...compared('start', START, () => 'Simulated jobs'),
    ...compared('upgrade', UPGRADE, (variant) => `Real Flink: ${variant}`),
    ...of('soak').slice(-1).map(soakTable),
    ...Object.entries({ commands: 'Jobs, on the real API server', features: 'Size, on the mock cluster' })
      .filter(([part]) => of(part).length > 0)
      .map(([part, title]) => sizeTable(title, of(part))),
  ].join('\n\n');
}
