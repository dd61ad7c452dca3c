import { expect } from 'chai';
import { viewUnlistedJob } from '../../../../src/reconciler/job/observe/unlisted.js';

const OURS = { id: 'a'.repeat(32), state: 'FINISHED' };
const OTHER = { id: 'b'.repeat(32), state: 'RUNNING' };
const [RUNNING, ENDED] = [[{ hasEnded: false }], [{ hasEnded: true }]];

function viewOf({ applications, ranSince, ha = 'kubernetes', listed = [], later = listed }) {
  const stored = {
    job: { jobId: OURS.id },
    deployed: { version: { major: 2, minor: 3 } },
    record: { run: { ranSince, setup: { ha: { type: ha } } } },
  };
  const flink = { applications: async () => applications, jobs: async () => later };
  return viewUnlistedJob({ flink, stored, jobKind: {} }, listed);
}

describe('a job that Flink 2.3 does not list', () => {
  const cases = [
    ['may still come from a first main()', { applications: RUNNING }, { reach: 'unlisted' }],
    ['is not recovered without HA', { applications: RUNNING, ranSince: 1, ha: 'none' }, { reach: 'unlisted' }],
    ['will not come once the application has ended', { applications: ENDED }, { reach: 'unlisted', forGood: true }],
    ['will not come with no application', { applications: [] }, { reach: 'unlisted', forGood: true }],
    ['may have run since the list was made', { applications: ENDED, later: [OURS] }, { reach: 'listed', ...OURS }],
    ['is only unlisted where the image has an older Flink', { ranSince: 1 }, { reach: 'unlisted' }],
  ];
  for (const [behaviour, given, view] of cases) it(behaviour, async () => expect(await viewOf(given)).to.eql(view));

  it('is said to have lost its place when main() has started another', async () => {
    const { why } = await viewOf({ applications: RUNNING, ranSince: 1, listed: [OTHER] });
    expect(why).to.include('the same name');
  });
});
