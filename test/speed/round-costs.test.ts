import { SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { expect, it } from 'vitest';
import { openRound, turn } from '../../shared/conversations/context.ts';
import { eventually, useApp } from '../support/app.ts';
import { partitionsOf } from '../support/aws-tap.ts';
import { says } from '../support/scripted-model.ts';

const app = useApp();
const readsOf = (fn) => app.aws.calls.filter((call) => call.fn === fn && /Get|Query/.test(call.action));
const namesOf = (calls) =>
  calls.flatMap(({ input }) => partitionsOf(input)).map((pk) => pk.split('/').at(-1));

it('reads back neither the list row nor the usage row of a round that it has just run', async () => {
  const { id, ...tenant } = await app.tenant({ quotas: { token_budget: { tokens: 1e9, per: 'day' } } });
  app.model.respond(says('Hi', { usage: { prompt_tokens: 90, completion_tokens: 10 } }));
  const { conversation_id } = await tenant.converse('One');
  await tenant.converse('Two', { conversation_id });
  expect(namesOf(readsOf('converse')).filter((name) => /^(conversations|usage)$/.test(name))).toEqual([]);
  expect(JSON.stringify(await app.operator.get(`/api/roundhouse/tenants/${id}/usage`))).toContain(
    '"total_tokens":200',
  );
});

it('checks the key, the tenant, the catalog and a seat in one call, and still sees each change', async () => {
  const tenant = await app.tenant({ quotas: { concurrent_rounds: 100 } });
  app.model.respond(says('Hi'));
  await tenant.converse('One');
  app.aws.calls.length = 0;
  await tenant.converse('Two');
  expect(readsOf('converse').map((call) => namesOf([call]).sort())).toEqual([
    ['catalog', 'keys', 'quotas', 'tenant'],
  ]);

  await tenant.put('/agents/elastic-ai-agent', { configuration: { instructions: 'Speak in rhyme.' } });
  await tenant.converse('Three');
  expect(app.model.requests.at(-1).messages[0].content).toContain('Speak in rhyme.');
  await app.operator.put(`/api/roundhouse/tenants/${tenant.id}`, { suspended: true });
  expect((await tenant.request('POST', '/converse', { input: 'Four' })).status).toBe(403);
});

it("answers a finished round's wake-up from the list row alone", async () => {
  app.model.respond(says('Hi'));
  const { conversation_id } = await app.admin.converse('One');
  const { message } = app.aws.calls.find((call) => call.message?.path.includes(conversation_id));
  const { aws, queueUrls, messages } = app.host.services;
  const sqs = new SQSClient({ ...aws.sqs, useQueueUrlAsEndpoint: false });
  await sqs.send(
    new SendMessageCommand({ QueueUrl: queueUrls.watchdog, MessageBody: JSON.stringify(message) }),
  );
  const reads = () => readsOf('watchdog').filter(({ text }) => text.includes(conversation_id));
  await eventually(() => reads().length > 0 && messages('watchdog').inFlight.length === 0);
  expect(new Set(namesOf(reads()))).toEqual(new Set(['conversations']));
});

it('shortens the call ids of shrunk rounds, and keeps them paired and distinct', () => {
  const id = 'call_that_the_provider_repeats';
  const round = (slot) => [
    turn({ role: 'user', text: 'Count', part: 'question' }),
    turn({
      role: 'assistant',
      text: '',
      toolCalls: [{ id, name: 'count', arguments: {} }],
      ref: `${slot}.0`,
    }),
    turn({ role: 'tool', callId: id, text: '1234 '.repeat(2500), gist: 'a result', ref: `${slot}.1` }),
  ];
  const context = openRound([1, 2, 3].flatMap(round), turn({ role: 'user', text: 'And?', part: 'question' }));
  const called = context.flatMap(({ toolCalls = [] }) => toolCalls.map((call) => call.id));
  expect(context.flatMap(({ callId = [] }) => callId)).toEqual(called);
  expect(called).toEqual([
    expect.stringMatching(/^[a-z\d]{9}$/i),
    expect.stringMatching(/^[a-z\d]{9}$/i),
    id,
  ]);
  expect(called[0]).not.toBe(called[1]);
});
