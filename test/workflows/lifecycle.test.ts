import { expect, it } from 'vitest';
import { DAY } from '../../shared/core/clock.ts';
import { exportLines, skipTo, storedUnder } from '../operations/support.ts';
import { eventually, useApp } from '../support/app.ts';
import { delegates, family } from '../support/family.ts';
import { noise } from '../support/fixtures.ts';
import { says } from '../support/scripted-model.ts';
import { API, log, reaches, run, save, start, step } from './support.ts';

const app = useApp({ leaseSeconds: 1, limits: { visibilitySeconds: { worker: 3, watchdog: 3 } } });

const traces = async ({ id }, word) =>
  (await storedUnder(app, `${id}/`)).filter(
    (text) => text.includes(word) || /workflow_run\/.*\/\d+-\w+$/.test(text),
  );
const forgets = (tenant, word) => eventually(async () => expect(await traces(tenant, word)).toEqual([]));

/** A run with a blob, an agent step's conversation, and a subagent's. */
async function startWith(client, word, ...more) {
  family(app, { parent: [delegates(word), says(word)], child: says(word) });
  return start(client, [step('ask', 'ai.agent', { message: word }), ...more], {
    word,
    padding: noise(20_000),
  });
}

it("erases a deleted run with its steps' conversations", async () => {
  const tenant = await app.tenant();
  const id = await startWith(tenant, 'confidential');
  await reaches(tenant, id);
  expect((await traces(tenant, 'confidential')).length).toBeGreaterThan(4);
  await tenant.delete(`${API}/executions/${id}`);
  expect((await tenant.request('GET', `${API}/executions/${id}`)).status).toBe(404);
  expect((await tenant.get(`${API}/executions`)).total).toBe(0);
  await forgets(tenant, 'confidential');
});

it("erases a deleted conversation's messages from the runs of its hooks", async () => {
  const tenant = await app.tenant();
  await save(tenant, 'hook', [log('a', '{{ inputs.prompt }}')]);
  const configuration = { workflow_ids: ['hook'], post_execution_workflow_ids: ['hook'] };
  await tenant.put('/agents/elastic-ai-agent', { configuration });
  app.model.respond(says('Hi'));
  const { conversation_id } = await tenant.converse('confidential');
  await eventually(async () => (await tenant.get(`${API}/executions?statuses=completed`)).total === 2);
  await tenant.delete(`/conversations/${conversation_id}`);
  await forgets(tenant, 'confidential');
});

it('erases the runs of a deleted space, even one that waits', async () => {
  const tenant = await app.tenant();
  await tenant.post('/api/spaces/space', { id: 'doomed', name: 'Doomed' });
  const space = tenant.in('doomed');
  await reaches(
    space,
    await startWith(space, 'confidential', step('wait', 'waitForInput')),
    'waiting_for_input',
  );
  await tenant.delete('/api/spaces/space/doomed');
  await forgets(tenant, 'confidential');
});

it('keeps a run for the days of retention after it ends, and for as long as it waits', async () => {
  const tenant = await app.tenant({ retention_days: 1 });
  const ended = await run(tenant, [log('a', 'confidential')]);
  const waiting = await start(tenant, [step('wait', 'waitForInput', {}, { timeout: '30d' })]);
  await reaches(tenant, waiting, 'waiting_for_input');
  await eventually(async () => (await tenant.get(`${API}/executions?statuses=completed`)).total === 1);

  app.skewMs = 2 * DAY;
  expect((await tenant.request('GET', `${API}/executions/${ended.id}`)).status).toBe(404);
  expect((await tenant.get(`${API}/executions`)).results).toMatchObject([{ id: waiting }]);
  await skipTo(app, ({ type, path }) => type === 'expire' && path[0] === tenant.id);
  await forgets(tenant, 'confidential');
  expect((await tenant.get(`${API}/executions/${waiting}`)).status).toBe('waiting_for_input');
});

it("exports a tenant's workflows, runs and their steps' conversations", async () => {
  const tenant = await app.tenant();
  await save(tenant, 'saved', [log('a', 'x')]);
  const id = await startWith(tenant, 'exported');
  await reaches(tenant, id);
  await eventually(async () => {
    const lines = Object.groupBy(
      await exportLines(tenant, '/api/roundhouse/tenant/_export'),
      ({ type }) => type,
    );
    expect(lines.workflow).toMatchObject([{ data: { id: 'saved' } }]);
    expect(lines.workflow_execution).toMatchObject([
      { data: { id, stepExecutions: [{ output: { message: 'exported' } }] } },
    ]);
    expect(lines.conversation).toHaveLength(2);
  });
});
