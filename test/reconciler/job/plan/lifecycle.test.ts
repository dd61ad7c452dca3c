import { expect } from 'chai';
import { hasRun, lifecycleOf } from '../../../../src/reconciler/job/lifecycle.js';

describe('the lifecycle', () => {
  const stop = { how: 'savepoint' };
  const submitting = { jobId: 'next' };
  // prettier-ignore
  const rows = [
    ['is new until something has been started', { fresh: true }, false, { is: 'new' }],
    ['is submitting while a first submission has no answer', { fresh: true, submitting }, false, { is: 'submitting', submission: submitting }],
    ['is submitting while a later submission has no answer', { submitting }, false, { is: 'submitting', submission: submitting }],
    ['is running once a run is recorded', {}, true, { is: 'running' }],
    ['is stopping once the intent to stop is stored', { stop }, true, { is: 'stopping', stop }],
    ['is stopped between two runs', {}, false, { is: 'stopped' }],
    ['is stopped, whatever intent is left in the record, when no run is recorded', { stop }, false, { is: 'stopped' }],
  ];
  for (const [title, record, isRunRecorded, expected] of rows) {
    it(title, () => {
      const lifecycle = lifecycleOf(record, isRunRecorded);
      expect(lifecycle).to.deep.equal(expected);
      expect(hasRun(lifecycle)).to.equal(isRunRecorded);
    });
  }
});
