import { randomUUID } from 'node:crypto';
import { expect, it } from 'vitest';
import { useApp } from '../support/app.ts';
import { delegates, family } from '../support/family.ts';
import { agent, echoTool } from '../support/fixtures.ts';
import { says } from '../support/scripted-model.ts';
import { exportLines } from './support.ts';

const app = useApp();
const OWN_EXPORT = '/api/roundhouse/tenant/_export';

it("exports every space and everyone's conversations, and no secret", async () => {
  const tenant = await app.tenant();
  const user = await app.user('analyst', 'editor', { elasticsearch: { api_key: 'sealed-user' } }, tenant);
  await tenant.post('/api/spaces/space', { id: 'other', name: 'Other' });
  await tenant.in('other').post('/tools', echoTool('echo'));
  await tenant.post('/agents', agent('helper'));
  const { secret } = await tenant.post('/api/roundhouse/webhooks', {
    url: `${app.model.url}/sealed-path`,
    enabled: false,
  });
  await tenant.post('/api/actions/connector', {
    name: 'Service',
    connector_type_id: '.http',
    config: { url: app.model.url, authType: 'bearer' },
    secrets: { token: 'sealed-token' },
  });
  family(app, { parent: [delegates('Count'), says('Seven')], child: says('7') });
  await user
    .in('other')
    .converse('How many?', { attachments: [{ type: 'text', data: { content: 'Attached note' } }] });
  await tenant.put('/api/roundhouse/tenant', {
    elasticsearch: { url: app.cluster.url, api_key: 'sealed-shared' },
  });

  const lines = await exportLines(tenant, OWN_EXPORT);
  const of = (type) => lines.filter((line) => line.type === type);
  expect(new Set(lines.map(({ type }) => type))).toEqual(
    new Set(
      'tenant key space settings agent tool connector webhook usage conversation attachment round end'.split(
        ' ',
      ),
    ),
  );
  expect(of('tool')).toMatchObject([{ space: 'other', data: { id: 'echo' } }]);
  expect(
    of('round')
      .map(({ data }) => data.response.message)
      .sort(),
  ).toEqual(['7', 'Seven']);
  expect(JSON.stringify(of('attachment'))).toContain('Attached note');
  for (const hidden of ['sealed-', 'secretId', '"hash"', secret, tenant.key, user.key])
    expect(JSON.stringify(lines)).not.toContain(hidden);
  expect((await user.request('GET', OWN_EXPORT)).status).toBe(403);

  await app.operator.put(`/api/roundhouse/tenants/${tenant.id}`, { suspended: true });
  expect((await tenant.request('GET', OWN_EXPORT)).status).toBe(403);
  expect((await exportLines(app.operator, `/api/roundhouse/tenants/${tenant.id}/_export`)).slice(1)).toEqual(
    lines.slice(1),
  );
});

it('ends an export before the deadline, and goes on from there with nothing missing or repeated', async () => {
  const tenant = await app.tenant();
  for (const id of ['a', 'a-b']) await tenant.post('/api/spaces/space', { id, name: id });
  await Promise.all(
    ['a', 'a-b', 'default'].flatMap((id) =>
      Array.from({ length: 3 }, () => tenant.in(id).post('/conversations', {})),
    ),
  );
  const whole = await exportLines(tenant, OWN_EXPORT);

  const { timeoutMs } = app.host.limits;
  const usual = timeoutMs.api;
  timeoutMs.api = 3000;
  let slow = true;
  app.aws.intercept(async ({ text }, send) => {
    if (slow && /space\/a-b\/\w+\/conversations/.test(text))
      await new Promise((resolve) => setTimeout(resolve, 2050));
    return send();
  });
  const first = await exportLines(tenant, OWN_EXPORT).finally(() => {
    timeoutMs.api = usual;
    slow = false;
  });
  const { type, after } = first.pop();
  expect(type).toBe('more');
  expect([
    ...first,
    ...(await exportLines(tenant, `${OWN_EXPORT}?after=${encodeURIComponent(after)}`)),
  ]).toEqual(whole);
});

it('exports a conversation as JSON, and as Markdown in which text stays text', async () => {
  app.model.script(says('````\n![pixel](http://tracker.invalid)\n````'));
  const { conversation_id } = await app.admin.converse('<b>Bold</b> [link](x)');
  const path = `/conversations/${conversation_id}`;
  expect((await app.admin.get(`${path}/_export`)).rounds).toEqual((await app.admin.get(path)).rounds);

  const { text, headers } = await app.admin.request('GET', `${path}/_export?format=markdown`);
  expect(headers.get('content-disposition')).toBe(`attachment; filename="${conversation_id}.md"`);
  expect(text).toContain('# \\<b\\>Bold\\</b\\> \\[link\\](x)\n');
  expect(text).toContain('`````markdown\n````\n![pixel](http://tracker.invalid)\n````\n`````');
  expect((await (await app.user('stranger')).request('GET', `${path}/_export`)).status).toBe(404);
});

it('exports messages that started no round, and custom events, in their place', async () => {
  const tenant = await app.tenant();
  const { id } = await tenant.post('/api/chat/converse', { input: 'For later', trigger_mode: 'never' });
  app.model.script(says('Noted'));
  await tenant.converse('And now?', { conversation_id: id });
  const path = `/conversations/${id}`;
  await tenant.post(`${path}/_add_events`, { events: [{ type: 'custom.rating', data: { stars: 4 } }] });

  const { events } = await tenant.get(`${path}/_export`);
  expect(events).toMatchObject([
    { type: 'user_message', data: { message: 'For later' } },
    { type: 'custom.rating', data: { stars: 4 } },
  ]);
  const lines = (await exportLines(tenant, OWN_EXPORT)).filter(({ type }) => type === 'event');
  expect(lines.map(({ data }) => data)).toEqual(events.map((event) => ({ conversation_id: id, ...event })));
  const { text } = await tenant.request('GET', `${path}/_export?format=markdown`);
  expect(text).toMatch(/```text\nFor later\n.*And now\?.*Noted.*custom\.rating.*"stars":4/s);
});

it("deletes the caller's conversations in bulk, and reports each of the rest", async () => {
  const space = await app.space();
  const other = (await app.user('other')).in(space.id);
  const [first, second, kept] = await Promise.all([1, 2, 3].map(() => space.post('/conversations', {})));
  const theirs = await other.post('/conversations', { access_control: { access_mode: 'public' } });
  const conversation_ids = [first.id, theirs.id, randomUUID(), 'nonsense', second.id, first.id];
  const { results } = await space.post('/conversations/_bulk_delete', { conversation_ids });
  expect(results.map(({ success, error }) => error?.status ?? success)).toEqual([true, 404, 404, 404, true]);
  expect((await space.get('/conversations')).results.map(({ id }) => id).sort()).toEqual(
    [kept.id, theirs.id].sort(),
  );
});
