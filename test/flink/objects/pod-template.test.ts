import { expect } from 'chai';
import { specTemplate } from '../../../src/flink/objects/pod-template.js';

const merged = (common, own, byName?) =>
  specTemplate({ podTemplate: { spec: common }, taskManager: { podTemplate: { spec: own } } }, 'taskManager', {
    'pod-template.merge-arrays-by-name': byName,
  }).spec;
const container = (fields) => ({ containers: [{ name: 'main', ...fields }] });

describe('pod template merging', () => {
  const [main, sidecar] = [
    { name: 'main', tty: true },
    { name: 'side', image: 'side' },
  ];
  const cases = [
    [
      'keeps a sidecar apart from the main container',
      { containers: [main] },
      { containers: [sidecar] },
      { containers: [main, sidecar] },
    ],
    [
      'merges maps',
      { nodeSelector: { a: '1', b: '1' } },
      { nodeSelector: { b: '2' } },
      { nodeSelector: { a: '1', b: '2' } },
    ],
    [
      'mounts one volume at several paths',
      container({ volumeMounts: [{ name: 'v', mountPath: '/a' }] }),
      container({ volumeMounts: [{ name: 'v', mountPath: '/b' }] }),
      container({
        volumeMounts: [
          { name: 'v', mountPath: '/a' },
          { name: 'v', mountPath: '/b' },
        ],
      }),
    ],
    [
      'adds tolerations once',
      { tolerations: [{ key: 'a', effect: 'X' }] },
      { tolerations: [{ effect: 'X', key: 'a' }, { key: 'b' }] },
      { tolerations: [{ key: 'a', effect: 'X' }, { key: 'b' }] },
    ],
  ];
  for (const [behaviour, common, own, result] of cases) it(behaviour, () => expect(merged(common, own)).to.eql(result));

  const replaced = [
    ['a command', container({ command: ['a', 'b'] }), container({ command: ['c'] })],
    [
      "a variable's source",
      container({ env: [{ name: 'A', value: '1' }] }),
      container({ env: [{ name: 'A', valueFrom: { fieldRef: {} } }] }),
    ],
    ["a volume's source", { volumes: [{ name: 'v', emptyDir: {} }] }, { volumes: [{ name: 'v', nfs: { path: '/' } }] }],
    ["a probe's handler", container({ livenessProbe: { exec: {} } }), container({ livenessProbe: { tcpSocket: {} } })],
  ];
  for (const [what, common, own] of replaced) it(`replaces ${what}`, () => expect(merged(common, own)).to.eql(own));

  it('merges by position when told to', () => {
    expect(merged({ containers: [main] }, { containers: [sidecar] }, false).containers).to.eql([
      { ...main, ...sidecar },
    ]);
  });

  it('merges by name when told to, and by position where there are no names', () => {
    const result = merged(
      { containers: [main], tolerations: [{ key: 'a' }] },
      { containers: [sidecar], tolerations: [{ key: 'b' }] },
      true,
    );
    expect(result).to.eql({ containers: [main, sidecar], tolerations: [{ key: 'b' }] });
  });
});
