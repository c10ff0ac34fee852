import { randomUUID } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { DAY, MINUTE } from '../../shared/core/clock.ts';
import { findTenant } from '../../shared/identity/tenants.ts';
import { connect } from '../../shared/runtime/platform.ts';
import { Budget } from '../../shared/usage/budget.ts';
import { RateLimiter } from '../../shared/usage/rate-limit.ts';
import { eventually, useApp } from '../support/app.ts';
import { appending, itemBytes } from '../support/aws-tap.ts';
import { delegates, family, task } from '../support/family.ts';
import { agent, echoTool, withTools } from '../support/fixtures.ts';
import { calls, callsAll, gate, says } from '../support/scripted-model.ts';
import { tokens, writesOf } from './support.ts';

const app = useApp();
const ask = (client, more = {}) => client.request('POST', '/converse', { input: 'Hello', ...more });
const refusals = () => app.logs.filter((line) => line.QuotaRefusals).map(({ quota }) => quota);
const used = async (tenant) => (await tenant.get('/api/roundhouse/tenant/usage')).token_budget.used;
const question = calls('ask_user_question', {
  questions: [{ question: 'Which?', options: [{ label: 'A' }, { label: 'B' }], multi_select: false }],
});

/** Keeps a test inside one minute, day or month. */
function startOfNext(period) {
  app.skewMs += period - ((Date.now() + app.skewMs) % period);
}

it('lets only the operator set quotas', async () => {
  const tenant = await app.tenant({ quotas: { concurrent_rounds: 3 } });
  expect((await tenant.request('PUT', '/api/roundhouse/tenant', { quotas: null })).status).toBe(400);
  expect((await tenant.get('/api/roundhouse/tenant')).quotas).toEqual({ concurrent_rounds: 3 });
});

describe('requests per minute', () => {
  it('refuses the excess until the next minute, and no other tenant', async () => {
    startOfNext(MINUTE);
    const tenant = await app.tenant({ quotas: { requests_per_minute: 10 } });
    const replies = await Promise.all(Array.from({ length: 14 }, () => tenant.request('GET', '/agents')));
    const refused = replies.filter(({ status }) => status === 429);
    expect(refused).toHaveLength(4);
    expect(Number(refused[0].headers.get('retry-after'))).toBeGreaterThan(30);
    expect(refusals()).toEqual(Array(4).fill('requests_per_minute'));

    app.aws.calls.length = 0;
    expect((await ask(tenant)).status).toBe(429);
    expect(writesOf(app)).toEqual([]);
    await app.admin.get('/agents');
    startOfNext(MINUTE);
    await tenant.get('/agents');
  });

  it('never grants more than the limit between instances, and writes for blocks of requests', async () => {
    startOfNext(MINUTE);
    const { id } = await app.tenant({ quotas: { requests_per_minute: 3000 } });
    const platform = connect(app.host.settings, {
      aws: app.aws.tapped('api', app.host.services.aws),
      now: () => Date.now() + app.skewMs,
      writeLog() {},
    });
    const tenant = await findTenant(platform, id);
    app.aws.calls.length = 0;
    const granted = await Promise.all(
      Array.from({ length: 5 }, async () => {
        const instance = new RateLimiter();
        let count = 0;
        while (
          await instance.admit(tenant, platform.log).then(
            () => true,
            () => false,
          )
        )
          count++;
        return count;
      }),
    );
    expect(granted.reduce((a, b) => a + b)).toBe(3000);
    // Lost races count too, and how many there are varies.
    expect(writesOf(app).length).toBeLessThan(3000 / 10);
  });
});

describe('concurrent rounds', () => {
  it('admits exactly the limit out of a burst', async () => {
    const tenant = await app.tenant({ quotas: { concurrent_rounds: 3 } });
    const held = gate();
    app.model.respond(held.hold(says('Done')));
    const replies = Array.from({ length: 10 }, () => ask(tenant));
    await eventually(() => refusals().length === 7 && app.model.requests.length === 3);
    held.release();
    expect((await Promise.all(replies)).map(({ status }) => status).sort()).toEqual([
      ...Array(3).fill(200),
      ...Array(7).fill(429),
    ]);
    expect((await tenant.get('/conversations')).results).toHaveLength(3);
    expect(app.aws.calls.filter(appending('round_started'))).toHaveLength(3);
  });

  it('stores and queues nothing for a refusal, and still answers a repeated request', async () => {
    const tenant = await app.tenant({ quotas: { concurrent_rounds: 1 } });
    const held = gate();
    app.model.respond(held.hold(says('Done')));
    const first = { input: 'Hello', execution_id: randomUUID() };
    const ids = await tenant.submit(first);
    await held.reached;
    await eventually(async () => (await tenant.get('/conversations')).results.length === 1);

    app.aws.calls.length = 0;
    const refused = await ask(tenant);
    expect([refused.status, refused.headers.get('retry-after')]).toEqual([429, '5']);
    expect(refused.body.attributes.quota).toBe('concurrent_rounds');
    expect([...writesOf(app), ...app.aws.calls.filter(({ message }) => message)]).toEqual([]);
    expect(await tenant.submit(first)).toEqual(ids);

    held.release();
    await app.finished(tenant, ids);
    expect((await ask(tenant)).status).toBe(200);
  });

  it('does not go back to a seat that a lower limit has taken away', async () => {
    const tenant = await app.tenant({ quotas: { concurrent_rounds: 2000 } });
    app.model.script(says('Done'));
    await tenant.converse('Hello');
    await app.operator.put(`/api/roundhouse/tenants/${tenant.id}`, { quotas: { concurrent_rounds: 1 } });
    const held = gate();
    app.model.respond(held.hold(says('Done')));
    const first = ask(tenant);
    await held.reached;
    expect((await ask(tenant)).status).toBe(429);
    held.release();
    await first;
  });

  it('counts neither a round that waits for a person nor subagents', async () => {
    const tenant = await app.tenant({ quotas: { concurrent_rounds: 1 } });
    app.model.script(question);
    expect((await tenant.converse('Ask me')).status).toBe('awaiting_prompt');
    family(app, { parent: [delegates('Count'), says('Seven')], child: says('7') });
    expect((await tenant.converse('Delegate')).response.message).toBe('Seven');
  });

  it('frees the seat of a request that died before it stored its message', async () => {
    const tenant = await app.tenant({ quotas: { concurrent_rounds: 1 } });
    app.model.respond(says('Done'));
    app.aws.crashBefore(appending('round_started'));
    app.aws.crashBefore(
      ({ input }) => input.Item?.sk.S.startsWith('rounds/') && input.Item.json.S === 'null',
    );
    expect((await ask(tenant)).status).toBe(500);
    expect((await ask(tenant)).status).toBe(429);
    app.skewMs = 2 * MINUTE;
    expect((await ask(tenant)).status).toBe(200);
  });

  it('keeps the seat of a round that outlasts its expiry', async () => {
    const tenant = await app.tenant({ quotas: { concurrent_rounds: 1 } });
    const held = gate();
    app.model.respond(held.hold(says('Done')));
    const running = ask(tenant);
    await held.reached;
    app.skewMs = 10 * MINUTE;
    expect((await ask(tenant)).status).toBe(429);
    held.release();
    expect((await running).status).toBe(200);
  });
});

describe('the token budget', () => {
  it("keeps another instance's charge that came after its own last look", async () => {
    startOfNext(DAY);
    const setting = { tokens: 1000, per: 'day' };
    const { id } = await app.tenant({ quotas: { token_budget: setting } });
    const now = () => Date.now() + app.skewMs;
    const { store } = await findTenant(connect(app.host.settings, { aws: app.host.services.aws, now }), id);
    const budget = new Budget(store, setting);
    await budget.charge('round', 10, 0);
    const rows = store.rows('quotas');
    const [{ key, version, value }] = await rows.list('tokens/');
    await rows.putNewer(key, version + 1, { ...value, total: value.total + 500 });
    await budget.charge('round', 30, 0);
    expect(await budget.left()).toBe(470);
  });

  const daily = (amount, more = {}) => {
    startOfNext(DAY);
    return app.tenant({ quotas: { token_budget: { tokens: amount, per: 'day' }, ...more } });
  };

  it('refuses new rounds once it is spent, until the next day', async () => {
    const tenant = await daily(1000);
    app.model.respond(says('Done', tokens(500, 100)));
    await tenant.converse('One');
    await tenant.converse('Two');
    app.aws.calls.length = 0;
    const refused = await ask(tenant);
    expect(refused.status).toBe(429);
    expect(Number(refused.headers.get('retry-after'))).toBeGreaterThan(86_000);
    expect([refusals(), writesOf(app), await used(tenant)]).toEqual([['token_budget'], [], 1200]);
    startOfNext(DAY);
    expect((await ask(tenant)).status).toBe(200);
  });

  it('stops a long round one model call past it', async () => {
    const tenant = await daily(1000);
    app.model.respond({ ...calls('platform_core_list_indices'), ...tokens(300) });
    expect((await ask(tenant)).status).toBe(429);
    expect([app.model.requests.length, await used(tenant)]).toEqual([4, 1200]);
  });

  it("charges subagents' tokens, and starts none once it is spent", async () => {
    const tenant = await daily(1000, { background_rounds: 1 });
    const delegating = {
      ...callsAll(...['A', 'B', 'C'].map((it) => ['run_subagent', task(it)])),
      ...tokens(100),
    };
    const seen = family(app, { parent: delegating, child: says('7', tokens(1000)) });
    expect((await ask(tenant)).status).toBe(429);
    expect([seen.parent().length, seen.child().length, await used(tenant)]).toEqual([1, 1, 1100]);
  });

  it('charges and refuses the model calls of a tool that is run directly', async () => {
    const tenant = await daily(1000);
    await app.es.index({ index: 'notes', document: { text: 'One' }, refresh: true });
    await tenant.put('/api/roundhouse/tenant', { elasticsearch: { url: app.cluster.url } });
    app.model.respond(says('```esql\nFROM notes | LIMIT 1\n```', tokens(1000)));
    const body = { tool_id: 'platform.core.generate_esql', tool_params: { query: 'A note', index: 'notes' } };
    await tenant.post('/tools/_execute', body);
    expect((await tenant.request('POST', '/tools/_execute', body)).status).toBe(429);
    expect([app.model.requests.length, await used(tenant)]).toEqual([1, 1000]);
  });

  it('charges a round once when its follow-ups are repeated, and over a pause', async () => {
    const tenant = await daily(1_000_000);
    app.model.script({ ...question, ...tokens(100) }, says('Done', tokens(200)));
    app.aws.crashBefore(({ input }) => input.Item?.pk.S.endsWith('/usage'));
    const { conversation_id, response } = await tenant.converse('Ask me');
    await tenant.put(`/conversations/${conversation_id}`, { pinned: true });
    expect(await used(tenant)).toBe(100);
    await tenant.post('/converse', {
      conversation_id,
      prompts: { [response.prompts[0].id]: { answers: [{ choice: [0] }] } },
    });
    const usage = await tenant.get('/api/roundhouse/tenant/usage');
    expect([usage.token_budget.used, usage.total.total_tokens, usage.total.rounds]).toEqual([300, 300, 1]);
  });
});

it('fits a round of two tool calls, with every quota on, into 12 write units and 3 round trips', async () => {
  startOfNext(MINUTE);
  const tenant = await app.tenant({
    quotas: {
      requests_per_minute: 6000,
      concurrent_rounds: 500,
      token_budget: { tokens: 1e8, per: 'month' },
    },
  });
  await tenant.post('/tools', echoTool('echo'));
  await tenant.post('/agents', agent('echoer', withTools('echo')));
  const script = (first) => app.model.script(first, calls('echo', { n: 2 }), says('Done'));
  script(calls('echo', { n: 1 }));
  const { conversation_id } = await tenant.converse('Warm up', { agent_id: 'echoer' });

  // A call that starts after another has returned lies one trip deeper.
  let depth = 0;
  let tripsToModel = 0;
  app.aws.intercept(async (_call, send) => {
    const mine = depth + 1;
    await new Promise((resolve) => setTimeout(resolve, 30));
    const reply = await send();
    depth = Math.max(depth, mine);
    return reply;
  });
  app.aws.calls.length = 0;
  script(() => {
    tripsToModel = depth;
    return calls('echo', { n: 1 });
  });
  await tenant.converse('Again', { conversation_id });
  const units = writesOf(app).reduce(
    (sum, { input }) => sum + Math.ceil(itemBytes(input.Item ?? input.Key) / 1024),
    0,
  );
  expect(units).toBeLessThanOrEqual(12);
  expect(tripsToModel).toBeLessThanOrEqual(3);
});
