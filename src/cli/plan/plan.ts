import type { Change } from '../../flink/model/diff.js';
import { isCanary } from '../../flink/names.js';
import { describeRestorePoint } from '../../reconciler/job/restore/restore-point.js';
import type { Connection } from '../connection.js';
import type { PlanFlags } from '../inspect-commands.js';
import { checkManifests, settingsFrom } from '../manifests/check.js';
import { findingLines, inOrder, isError } from '../manifests/findings.js';
import { readManifests } from '../manifests/read.js';
import { count, print, printJson, type Colour, type Io, type Line, type Span } from '../terminal.js';
import { forecastAll } from './forecast.js';
import type { Forecast } from './outcome.js';

const ACTIONS: Record<Forecast['action'], [Colour, string]> = {
  nothing: ['green', 'nothing to do'],
  scale: ['green', 'scale in place'],
  start: ['green', 'start'],
  snapshot: ['green', 'take a snapshot'],
  restart: ['yellow', 'restart'],
  suspend: ['yellow', 'suspend'],
  wait: ['yellow', 'wait'],
  refuse: ['red', 'refused'],
};

const STOPS: Record<NonNullable<Forecast['stop']>, string> = {
  savepoint: 'with a savepoint',
  cancel: 'by cancelling the job',
  teardown: 'by removing the cluster',
  drain: 'after its FlinkSessionJobs have stopped, each by its own upgradeMode',
};

const STATES: Record<Forecast['state'], Span> = {
  kept: ['green', 'kept'],
  none: 'none to keep',
  discarded: ['red', 'DISCARDED'],
  unknown: ['red', 'NOT KNOWN TO BE KEPT'],
};

const LONGEST_VALUE = 200;

const losesState = ({ state }: Forecast) => state === 'discarded' || state === 'unknown';

export async function plan(
  paths: string[],
  flags: PlanFlags,
  { kube, namespace }: Connection,
  io: Io,
): Promise<number> {
  const { defaults, ...settings } = settingsFrom(flags);
  const reading = await readManifests(paths, io, { given: flags.namespace, fallback: namespace });
  const isUsable = !reading.findings.some(isError) && reading.manifests.every(({ metadata }) => metadata.name);
  if (isUsable && reading.manifests.length === 0) throw new Error('there is no Flink resource to plan for');
  const planned = isUsable ? reading.manifests.filter((manifest) => !isCanary(manifest)) : [];
  const forecasts = await forecastAll(planned, { kube, defaults: () => defaults });
  const unplanned = isUsable ? reading.manifests.filter(isCanary) : reading.manifests;
  const checked = [...forecasts, ...checkManifests(unplanned, defaults)];
  const findings = [settings, reading, ...checked].flatMap(({ findings }) => findings);

  const losses = forecasts.filter(losesState).length;
  if (flags.output === 'json') {
    const resources = forecasts.map(({ findings, ...forecast }) => forecast);
    printJson(io, { losesState: losses > 0, resources, findings: inOrder(findings) });
  } else {
    print(io.stderr, io, findingLines(findings));
    if (isUsable) print(io.stdout, io, [...forecasts.flatMap(describe), summarize(forecasts, losses)]);
  }
  const fails = findings.some(isError) || forecasts.some(({ action }) => action === 'refuse');
  return fails || (flags.failOnStateLoss && losses > 0) ? 1 : 0;
}

function describeChange({ field, kind, before, after }: Change): Line {
  const show = (value: unknown) => {
    const text = typeof value === 'string' ? value || "''" : JSON.stringify(value);
    return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text;
  };
  const sign: Span = before === undefined ? ['green', '+'] : after === undefined ? ['red', '-'] : ['yellow', '~'];
  const values = [before, after].filter((value) => value !== undefined).map(show);
  return ['  ', sign, ` ${field}: ${values.join(' -> ')}`, kind === 'ignore' ? '  (needs no restart)' : ''];
}

function describe(forecast: Forecast): Line[] {
  const { kind, namespace, name, exists, action, stop, restore, state, why, message } = forecast;
  const row = (label: string, ...spans: Span[]): Line => [`  ${`${label}:`.padEnd(9)}`, ...spans];
  const isJob = kind !== 'FlinkStateSnapshot' && !forecast.isSessionCluster;
  const later = action === 'start' || action === 'restart' ? '' : ', once it runs again';
  return [
    [['bold', `${kind} ${namespace}/${name}${exists ? '' : ' (new)'}: `], ACTIONS[action]],
    ...forecast.changes.map(describeChange),
    ...(message ? [row(action === 'wait' || action === 'refuse' ? 'Why' : 'Note', message)] : []),
    ...(forecast.warm ? [row('Warm', 'the new cluster starts while the job still runs')] : []),
    ...(stop ? [row('Stop', STOPS[stop])] : []),
    ...(restore && isJob ? [row('Restore', `from ${describeRestorePoint(restore)}${later}`)] : []),
    ...(isJob || losesState(forecast) ? [row('State', STATES[state], why ? `: ${why}` : '')] : []),
    ...forecast.notes.map((note) => row('Note', note)),
    [],
  ];
}

function summarize(forecasts: Forecast[], losses: number): Line {
  const counts = Object.entries(ACTIONS).flatMap(([name, [, text]]) => {
    const { length } = forecasts.filter(({ action }) => action === name);
    return length > 0 ? `${text}: ${length}` : [];
  });
  const verdict: Span =
    losses > 0 ? ['red', `State would be lost in ${count(losses, 'resource')}.`] : ['green', 'No state would be lost.'];
  return [`${count(forecasts.length, 'resource')} (${counts.join(', ')}). `, verdict];
}
