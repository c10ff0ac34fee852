import { DeleteObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { beforeAll, expect, it } from 'vitest';
import { blobKeys } from '../operations/support.ts';
import { useApp } from '../support/app.ts';
import { agent, echoTool, toolNames, withTools } from '../support/fixtures.ts';
import { calls, says } from '../support/scripted-model.ts';

const app = useApp();
const traceOf = ({ conversation_id, round_id }) =>
  `/conversations/${conversation_id}/rounds/${round_id}/trace`;

beforeAll(async () => {
  await app.admin.post('/tools', echoTool('echo'));
  await app.admin.put('/tools/echo', { description: 'Second version' });
  await app.admin.post(
    '/agents',
    agent('echoer', { ...withTools('echo'), enable_elastic_capabilities: true }, { visibility: 'shared' }),
  );
});

it('shows each request as the model got it, with versions and queries, though the agent has since changed', async () => {
  app.model.script(says('Earlier'), calls('echo', { n: 4 }), says('Four'));
  const { conversation_id } = await app.admin.converse('First', { agent_id: 'echoer' });
  const reply = await app.admin.converse('Second', { conversation_id });
  await app.admin.put('/agents/echoer', { configuration: { instructions: 'Changed later' } });

  const trace = await app.admin.get(traceOf(reply));
  expect(trace.tool_calls).toMatchObject([
    { tool_id: 'echo', tool_version: 2, queries: ['ROW n = 4'], duration_ms: expect.any(Number) },
  ]);
  expect(trace.model_calls.map(({ agent_version }) => agent_version)).toEqual([1, 1]);
  let messages = [];
  for (const [index, call] of trace.model_calls.entries()) {
    const [system, ...sent] = app.model.requests[index + 1].messages;
    messages = [...messages.slice(0, call.repeated_messages), ...call.messages];
    const joined = (texts) => texts.filter(Boolean).join('\n\n');
    expect(joined(messages.map(({ text }) => text))).toBe(joined(sent.map(({ content }) => content)));
    expect(trace.prompts[call.prompt].system).toBe(system.content);
    expect(trace.prompts[call.prompt].tools.map(({ name }) => name)).toEqual(
      toolNames(app.model.requests[index + 1]),
    );
  }
});

it("is for the owner and, on the record, the tenant's administrators", async () => {
  const owner = await app.user('owner');
  app.model.script(says('Hi'));
  const path = traceOf(
    await owner.converse('Hello', { agent_id: 'echoer', access_control: { access_mode: 'public' } }),
  );
  for (const other of [
    await app.user('reader'),
    await app.user('space-admin', 'admin', { spaces: ['default'] }),
  ]) {
    expect((await other.request('GET', path)).status).toBe(404);
  }
  expect((await owner.get(path)).viewed_by).toEqual([]);
  await app.admin.get(path);
  expect((await owner.get(path)).viewed_by).toMatchObject([{ user: { username: 'admin' } }]);
});

it("of a guest's round is not for the conversation's owner", async () => {
  const [host, guest] = [await app.user('host'), await app.user('guest')];
  app.model.respond(says('Hi'));
  const { conversation_id } = await host.converse('Hello', { access_control: { access_mode: 'public' } });
  const path = traceOf(await guest.converse('Mine', { conversation_id }));
  expect([(await host.request('GET', path)).status, (await guest.request('GET', path)).status]).toEqual([
    404, 200,
  ]);
});

it('reads few entries for any round of a long conversation, and is the same without snapshots', async () => {
  const paths = [];
  let conversation_id: string | undefined;
  for (let n = 0; n < 40; n++) {
    app.model.script(calls('echo', { n }), says(`Answer ${n}`));
    const reply = await app.admin.converse(`Question ${n}`, { agent_id: 'echoer', conversation_id });
    conversation_id = reply.conversation_id;
    paths.push(traceOf(reply));
  }
  app.aws.calls.length = 0;
  const traces = await Promise.all(paths.map((path) => app.admin.get(path)));
  const spans = app.aws.calls.flatMap(({ input: { ExpressionAttributeValues: range } }) =>
    range?.[':pk']?.S.endsWith(conversation_id) && range[':from']
      ? range[':to'].S - range[':from'].S || 0
      : [],
  );
  expect(Math.max(...spans)).toBeLessThan(30);

  const snapshots = (await blobKeys(app, '')).filter((key) => key.includes(`${conversation_id}/snapshot-`));
  expect(snapshots.length).toBeGreaterThan(3);
  const s3 = new S3Client(app.host.services.aws.s3);
  for (const Key of snapshots.toReversed()) {
    await s3.send(new DeleteObjectCommand({ Bucket: app.host.settings.BUCKET_NAME, Key }));
    expect(await Promise.all(paths.map((path) => app.admin.get(path)))).toEqual(traces);
  }
});
