import { keyOf } from '../../api/kubernetes.js';
import { SHORT_NAMES, type KindName } from '../../api/specs.js';
import { tolerate, type KubeClient } from '../../kube/client.js';
import { sleep, wallTime } from '../../kube/clock.js';
import { describeError } from '../../kube/errors.js';
import type { Kind } from '../../kube/kinds.js';
import { WatchCache } from '../../kube/watch-cache.js';
import { KINDS } from '../../reconciler/kinds.js';
import type { Connection } from '../connection.js';
import type { StatusFlags, Surroundings } from '../inspect-commands.js';
import { columns, print, printJson, type Line } from '../terminal.js';
import { detailOf, type Detail } from './detail.js';
import { summarize, type Resource, type Summary } from './summary.js';
import { detailLines, HEADINGS, rowOf } from './text.js';

const LISTED = Object.entries(KINDS).map(([name, { kind }]): [Kind<Resource>, shortName: string] => [
  kind,
  SHORT_NAMES[name as KindName],
]);
/** A new checkpoint changes nothing that a watch would report. */
const DETAIL_POLL_MS = 2000;

const nameOf = ({ kind }: Kind) => kind as KindName;

export function status(
  name: string | undefined,
  flags: StatusFlags,
  connection: Connection,
  io: Surroundings,
): Promise<void> {
  const namespace = flags.namespace ?? connection.namespace;
  return name === undefined
    ? showTable(connection.kube, flags.allNamespaces ? undefined : namespace, flags, io)
    : showOne(connection.kube, namespace, name, flags, io);
}

async function showTable(kube: KubeClient, namespace: string | undefined, flags: StatusFlags, io: Surroundings) {
  const lists = await Promise.all(LISTED.map(([kind]) => kube.list(kind, { namespace }).catch(tolerate(404))));
  const kinds = LISTED.map(([kind]) => kind).filter((_, index) => lists[index]);
  if (kinds.length === 0)
    throw new Error('the cluster has no Flink CRDs. Install them: flink-operator crds | kubectl apply -f -');
  const summaries = LISTED.flatMap(([kind], index) => lists[index]?.map((item) => summarize(nameOf(kind), item)) ?? []);

  const widths: number[] = [];
  const show = (rows: Summary[]) => {
    if (flags.output === 'json')
      return flags.watch ? rows.forEach((row) => printJson(io, row, 0)) : printJson(io, { items: rows });
    if (rows.length === 0)
      return print(io.stderr, io, [[`No Flink resources${namespace ? ` in namespace ${namespace}` : ''}.`]]);
    const lines = [...(widths.length === 0 ? [HEADINGS] : []), ...rows.map((row) => rowOf(row, wallTime(kube.clock)))];
    print(
      io.stdout,
      io,
      columns(
        lines.map((line) => line.slice(namespace ? 1 : 0)),
        widths,
      ),
    );
  };
  show(summaries);
  if (!flags.watch) return;

  const idOf = (summary: Summary) => `${summary.kind}/${keyOf(summary)}`;
  const shown = new Map(summaries.map((summary) => [idOf(summary), JSON.stringify(summary)]));
  const warn = (message: string, fields?: Record<string, unknown>) =>
    print(io.stderr, io, [[`warning: ${message}: ${String(fields?.error)}`]]);
  const logger = { error: warn, warn, info: () => undefined, debug: () => undefined };
  const caches = kinds.map((kind) => {
    const cache = new WatchCache({ kube, logger, kind });
    cache.onChange((before, after) => {
      const last = summarize(nameOf(kind), (after ?? before)!);
      const summary: Summary = after
        ? last
        : { ...last, health: 'Settled', reason: 'Deleted', message: '', jobState: undefined, lifecycle: 'DELETED' };
      const [id, text] = [idOf(summary), JSON.stringify(summary)];
      if (shown.get(id) !== text) show([summary]);
      if (after) shown.set(id, text);
      else shown.delete(id);
    });
    cache.watch(namespace ? [namespace] : undefined);
    return cache;
  });
  await new Promise((resolve) => io.signal?.addEventListener('abort', resolve));
  await Promise.all(caches.map((cache) => cache.stop()));
}

async function showOne(kube: KubeClient, namespace: string, target: string, flags: StatusFlags, io: Surroundings) {
  const [, typed, name = ''] = /^(?:([^/]*)\/)?(.*)$/s.exec(target) ?? [];
  const prefix = typed?.toLowerCase().split('.', 1)[0];
  const kinds = LISTED.filter(
    ([{ kind, plural }, short]) => prefix === undefined || [kind.toLowerCase(), plural, short].includes(prefix),
  );
  if (kinds.length === 0) throw new Error(`${typed} is not one of ${LISTED.map(([{ kind }]) => kind).join(', ')}`);
  const read = async (): Promise<Detail | undefined> => {
    const resources = /^[a-z\d]/i.test(name)
      ? await Promise.all(kinds.map(([kind]) => kube.get(kind, { namespace, name })))
      : [];
    const found = kinds.flatMap(([kind], index) =>
      resources[index] ? [[nameOf(kind), resources[index]] as const] : [],
    );
    if (found.length > 1)
      throw new Error(`${name} is ambiguous: ask for ${found.map(([kind]) => `${kind}/${name}`).join(' or ')}`);
    return found[0] && detailOf(kube, ...found[0]);
  };
  const show = (detail: Detail, ...after: Line[]) =>
    flags.output === 'json'
      ? printJson(io, detail, flags.watch ? 0 : 2)
      : print(io.stdout, io, [...detailLines(detail, wallTime(kube.clock)), ...after]);

  let detail = await read();
  if (!detail) throw new Error(`there is no Flink resource named ${name} in namespace ${namespace}`);
  if (!flags.watch) return show(detail);
  for (let shown = ''; detail && !io.signal?.aborted;) {
    if (JSON.stringify(detail) !== shown) show(detail, []);
    shown = JSON.stringify(detail);
    await sleep(kube.clock, DETAIL_POLL_MS);
    const last: Detail = detail;
    detail = await read().catch((error: unknown) => {
      print(io.stderr, io, [[`warning: ${describeError(error)}`]]);
      return last;
    });
  }
  if (!detail) print(io.stderr, io, [[`${name} has been deleted.`]]);
}
