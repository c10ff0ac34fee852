// The lease is long, so whatever is not stopped by the time a cancel is acknowledged would go on for a while.
import { expect, it } from 'vitest';
import { eventually, useApp } from '../support/app.ts';
import { appending } from '../support/aws-tap.ts';
import { delegates, family } from '../support/family.ts';
import { agent, withTools } from '../support/fixtures.ts';
import { calls, gate, says } from '../support/scripted-model.ts';
import { API, executionsOf, index, log, save, start, step } from './support.ts';

const app = useApp({ leaseSeconds: 300 });

/** A space whose agent "foreman" can delegate, and can wait for a run that takes an hour. */
async function spaceWithSlowTool() {
  const space = await app.space();
  await save(space, 'slow', [step('rest', 'wait', { duration: '1h' }), log('after', 'Too late')]);
  await space.post('/tools', { id: 'slow', type: 'workflow', configuration: { workflow_id: 'slow' } });
  await space.post('/agents', agent('foreman', { ...withTools('slow'), subagent_ids: ['_self'] }));
  return space;
}

const parkedRounds = () => app.aws.calls.filter(appending('parked')).filter(isRound).length;
const isRound = ({ input }) => input.Item.pk.S.includes('/conversation/');
const slowRunIn = async (space) => (await executionsOf(space, 'slow')).map(({ status }) => status);

it("has stopped a subagent's run by the time a round's cancel is acknowledged", async () => {
  const space = await spaceWithSlowTool();
  family(app, { parent: [delegates('Run it')], child: [calls('slow')] });
  const { conversation_id } = await space.submit({ agent_id: 'foreman', input: 'Go' });
  await eventually(() => parkedRounds() >= 2);

  await space.post(`/conversations/${conversation_id}/_cancel`);
  expect(await slowRunIn(space)).toEqual(['cancelled']);
});

it("has stopped an agent step's run by the time a run's cancel is acknowledged", async () => {
  const space = await spaceWithSlowTool();
  app.model.script(calls('slow'));
  const id = await start(space, [step('ask', 'ai.agent', { message: 'Go' }, { 'agent-id': 'foreman' })]);
  await eventually(() => parkedRounds() >= 1);

  await space.post(`${API}/executions/${id}/cancel`);
  expect(await slowRunIn(space)).toEqual(['cancelled']);
});

it('says that a write step which a cancel cut off may have taken effect', async () => {
  const held = gate();
  app.cluster.answer = (request, forward) => (request.path.includes('/_doc/') ? held.hold({})() : forward());
  const id = await start(app.admin, [log('first', 'Hi'), index('write', 'cut-off')]);
  await held.reached;

  await app.admin.post(`${API}/executions/${id}/cancel`);
  const [first, write] = (await app.admin.get(`${API}/executions/${id}`)).stepExecutions;
  expect(first.error).toBeUndefined();
  expect(write).toMatchObject({ status: 'cancelled', error: { type: 'unknown_outcome' } });
});

it('does not report a workflow as failed when a cancel stops it after it has written', async () => {
  const space = await app.space();
  await save(space, 'filing', [index('write', 'filed'), step('rest', 'wait', { duration: '1h' })]);
  await space.post('/tools', { id: 'filing', type: 'workflow', configuration: { workflow_id: 'filing' } });
  await space.post('/agents', agent('clerk', withTools('filing')));
  app.model.script(calls('filing'), calls('filing'));
  const ids = await space.submit({ agent_id: 'clerk', input: 'File it' });
  await eventually(() => app.cluster.requests.some(({ path }) => path.includes('/_doc/')));

  await space.post(`/conversations/${ids.conversation_id}/_cancel`);
  const [{ results }] = (await app.finished(space, ids)).steps;
  expect(results[0].data.metadata).toEqual({ outcome: 'unknown' });
  const again = await space.converse('Go on', { conversation_id: ids.conversation_id });
  expect(again.status).toBe('awaiting_prompt');
});

it('does not claim to have cancelled a round that was answered first', async () => {
  const held = gate();
  app.model.script(held.hold(says('Just in time')));
  const ids = await app.admin.submit({ input: 'Go' });
  await held.reached;
  app.aws.once(
    (call) => call.fn === 'api' && appending('round_ended')(call),
    async (send) => {
      held.release();
      await app.finished(app.admin, ids);
      return send();
    },
  );

  const reply = await app.admin.post(`/conversations/${ids.conversation_id}/_cancel`);
  expect(reply).toEqual({ success: true, cancelled: false });
  expect((await app.finished(app.admin, ids)).response.message).toBe('Just in time');
});
