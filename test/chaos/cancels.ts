// The scenario in which a user cancels. All that it cancels would write a late document if it went on.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { closeGate } from './gates.ts';
import { QUOTAS } from './world.ts';

export async function cancels(user, tenant, conversationId) {
  const { id, operatorKey, record } = tenant;
  const conversation = `/conversations/${conversationId}`;
  const followed = [];

  /** A fault brings the cancel forward, so that it meets the work just as the fault has left it. */
  async function untilOrStruck(isReady) {
    const before = tenant.aimedStrikes();
    while (!isReady() && tenant.aimedStrikes() === before && !user.isOutOfTime()) await sleep(50);
  }

  /** Cancels once the round has stopped by itself, or its work is held at that many places. */
  async function cancelRound(play, door, { agentId, heldAt = Infinity, mayAnswer = false }) {
    const turn = user.newTurn(play, { conversationId, roundId: randomUUID() });
    const path = `${conversation}/rounds/${turn.roundId}`;
    const gate = closeGate(turn.mark);
    const seen = {};
    // Not awaited here: the user goes on while a runner that stands still keeps the first request open.
    const following = user.start(turn, door, agentId).then((round) => Object.assign(seen, round));
    following.catch(() => {});
    followed.push(following);
    await untilOrStruck(() => seen.status || gate.places.size >= heldAt);
    await user.find(path);

    const { cancelled } = await user.send('POST', `${conversation}/_cancel`);
    gate.open();
    const seats = await tenant.takenSeats();
    const round = await user.send('GET', path);
    const wasAnswered = mayAnswer && round.status === 'completed' && !round.interruption;
    if (wasAnswered) turn.answer = round.response.message;
    record.cancels.push({ mark: turn.mark, saidCancelled: cancelled, wasAnswered, seats });
    return { wasAnswered, prompts: seen.pending_prompts ?? [] };
  }

  async function cancelRun() {
    const mark = user.newMark();
    const gate = closeGate(mark);
    const launch = { inputs: { mark, play: 'errand' }, execution_id: randomUUID() };
    const underWay = untilOrStruck(() => gate.places.size > 0);
    const { workflowExecutionId } = await user.send('POST', '/api/workflows/workflow/asking/run', launch);
    await underWay;
    await user.send('POST', `/api/workflows/executions/${workflowExecutionId}/cancel`);
    gate.open();
    record.cancels.push({ mark, seats: [] });
  }

  // With one seat, a round that kept its own would be seen.
  const quotas = { ...QUOTAS, concurrent_rounds: 1 };
  await user.as(operatorKey).send('PUT', `/api/roundhouse/tenants/${id}`, { quotas });

  await cancelRound('busy', 'streaming', { agentId: 'foreman', heldAt: 3 });

  await cancelRound('ponders', 'waiting', { agentId: 'lead', heldAt: 1 });

  const { prompts } = await cancelRound('approval', 'waiting', { agentId: 'lead' });
  // Too late: it must be refused, and nothing may be written.
  const answers = Object.fromEntries(prompts.map((prompt) => [prompt.id, { allow: true }]));
  if (prompts.length > 0)
    await user.beRefused('/converse', { conversation_id: conversationId, prompts: answers });

  await cancelRun();

  const { wasAnswered } = await cancelRound('reads', 'waiting', { agentId: 'lead', mayAnswer: true });
  if (!wasAnswered) await user.converse(conversationId, 'reads', ['waiting']);
  await Promise.all(followed);
}
