import { expect } from 'chai';
import { optionWarnings, readOptions } from '../../src/api/options.js';
import { OPTIONS } from '../../src/api/options/table.js';
import { describeProblem } from '../../src/api/problem.js';

const prefixed = (options) =>
  Object.fromEntries(Object.entries(options).map(([name, text]) => [`kubernetes.operator.${name}`, text]));

describe('options', () => {
  it('have defaults that their own types accept', () => {
    const defaults = readOptions({});
    expect(
      Object.keys(OPTIONS).filter((name) => (OPTIONS[name].default === undefined) !== (defaults[name] === undefined)),
    ).to.eql([]);
    expect(defaults).to.include({
      'resource.cleanup.timeout': 300_000,
      'pod-template.merge-arrays-by-name': undefined,
    });
  });

  const readings = [
    ['reads a duration with spaces in it', { 'reconcile.interval': ' 15 s' }, 'reconcile.interval', 15_000],
    ['reads an option under its old name', { 'reconciler.reschedule.interval': '2s' }, 'reconcile.interval', 2000],
    [
      'prefers the new name to the old',
      { 'reconcile.interval': '1s', 'reconciler.reschedule.interval': '2s' },
      'reconcile.interval',
      1000,
    ],
    [
      'reads a choice in any case',
      { 'resource.deletion.propagation': 'BACKGROUND' },
      'resource.deletion.propagation',
      'Background',
    ],
    ['reads a list', { 'watched.namespaces': 'a, b' }, 'watched.namespaces', ['a', 'b']],
    [
      'reads JOSDK_ALL_NAMESPACES as no limit on namespaces',
      { 'watched.namespaces': 'JOSDK_ALL_NAMESPACES' },
      'watched.namespaces',
      [],
    ],
    [
      'reads a packed map',
      { 'user.artifacts.http.header': 'A:1,B:2' },
      'user.artifacts.http.header',
      { A: '1', B: '2' },
    ],
    ['reads a map given key by key', { 'user.artifacts.http.header.A': '1' }, 'user.artifacts.http.header', { A: '1' }],
  ];
  for (const [behaviour, given, name, value] of readings) {
    it(behaviour, () => expect(readOptions(prefixed(given))[name]).to.eql(value));
  }

  const errors = [
    [
      'an interval of zero',
      { 'reconcile.interval': '0' },
      /kubernetes.operator.reconcile.interval: must be a duration above zero/,
    ],
    ['Orphan propagation', { 'resource.deletion.propagation': 'Orphan' }, /leave the old job running/],
    [
      'a bad value in the defaults of a namespace',
      { 'default-configuration.namespace.a.kubernetes.operator.job.restart.failed': 'x' },
      /namespace\.a\..*true or false/,
    ],
  ];
  for (const [what, given, message] of errors) {
    it(`refuses ${what}`, () => expect(() => readOptions(prefixed(given))).to.throw(message));
  }

  const warnings = [
    ['reconcile.intervall', /nearest is kubernetes.operator.reconcile.interval$/],
    ['retry.max.attempts', /retries never stop/],
    ['metrics.reporter.slf4j.interval', /Prometheus/],
    ['default-configuration.namespace.a.kubernetes.operator.label.selector', /cannot be set here/],
  ];
  for (const [name, message] of warnings) {
    it(`warns of ${name}`, () => {
      const found = optionWarnings({ ...prefixed({ [name]: '1', 'reconcile.interval': '1s' }), 'rest.port': '1' });
      expect(found.map(describeProblem).join('\n')).to.match(message);
      expect(found).to.have.length(1);
    });
  }
});
