// biome-ignore-all lint/suspicious/noTemplateCurlyInString: workflows write expressions that way
import { afterAll, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { HOUR } from '../../shared/core/clock.ts';
import { eventually, useApp } from '../support/app.ts';
import { agent, written } from '../support/fixtures.ts';
import { startProxy } from '../support/proxy.ts';
import { API, index, log, reaches, run, start, statusesOf, step, wakeLater } from './support.ts';

const app = useApp();
let remote: Awaited<ReturnType<typeof startProxy>>;

beforeAll(async () => {
  remote = await startProxy('');
  await app.es.bulk({
    index: 'fruit',
    refresh: true,
    operations: ['apple', 'pear', 'a "quoted" | one'].flatMap((name) => [{ index: {} }, { name }]),
  });
});
beforeEach(() => {
  remote.requests.length = 0;
  remote.answer = () => ({ body: { ok: true } });
});
afterAll(() => remote.close());

const http = (name, given = {}, more = {}) => step(name, 'http', { url: remote.url, ...given }, more);

it('branches, loops, sets variables and records each step', async () => {
  const execution = await run(
    app.admin,
    [
      step('start', 'data.set', { sum: 0 }),
      step('each', 'foreach', undefined, {
        foreach: '${{ inputs.numbers }}',
        steps: [
          step('big', 'if', undefined, {
            condition: 'foreach.item > 1',
            steps: [step('add', 'data.set', { sum: '${{ variables.sum | plus: foreach.item }}' })],
            else: [log('small', '{{ foreach.index }} of {{ foreach.total }}')],
          }),
        ],
      }),
      log('never', 'x', { if: 'variables.sum: 0' }),
      log('say', '{{ consts.word }} {{ foreach.item }}: {{ variables.sum }}', { foreach: ['once'] }),
    ],
    { numbers: [1, 5] },
    { consts: { word: 'Sum' } },
  );
  expect(execution).toMatchObject({ status: 'completed', output: 'Sum once: 5', stepExecutionsTotal: 9 });
  expect(execution.stepExecutions.map(({ stepId, parentId = '' }) => stepId + parentId)).toEqual([
    'start',
    'each',
    'big2',
    'small3',
    'big2',
    'add5',
    'never',
    'say',
    'say8',
  ]);
  expect(statusesOf(execution).filter((it) => !it.endsWith('completed'))).toEqual(['never skipped']);
  const { logs } = await app.admin.get(`${API}/executions/${execution.id}/logs?size=2&page=2`);
  expect(logs.map(({ message }) => message)).toEqual(['Step "big": completed', '0 of 2']);
});

it.each([
  ['inputs.price: 10.50', 'completed'],
  ['inputs.version: 1.10', 'skipped'],
  ['inputs.count: ""', 'skipped'],
  ['{{ inputs.count }}', 'skipped'],
  ['{{ inputs.hits }}', 'skipped'],
])('reads the condition %s by the values, not by their spelling', async (condition, status) => {
  const inputs = { price: 10.5, version: '1.1', count: 0, hits: [] };
  const execution = await run(app.admin, [log('a', 'x', { if: condition })], inputs);
  expect(statusesOf(execution)).toEqual([`a ${status}`]);
});

it('calls Elasticsearch by name and by path, and the own API as Kibana', async () => {
  const { stepExecutions, error } = await run(app.admin, [
    step('create', 'elasticsearch.indices.create', { index: 'made' }),
    step('bulk', 'elasticsearch.bulk', {
      index: 'made',
      refresh: true,
      operations: [{ index: { _id: '1' } }, { n: 1 }],
    }),
    step('put', 'elasticsearch.request', {
      method: 'put',
      path: '/made/_doc/{{ 1 | plus: 1 }}?refresh=true',
      body: { n: 2 },
    }),
    step('find', 'elasticsearch.request', {
      method: 'POST',
      path: '/made/_search/',
      query: { size: 1 },
      body: { sort: [{ n: 'desc' }] },
    }),
    step('agents', 'kibana.request', { path: '/api/agent_builder/agents/elastic-ai-agent' }),
  ]);
  expect(error).toBeUndefined();
  expect(stepExecutions[3].output.hits.hits).toMatchObject([{ _id: '2' }]);
  expect(stepExecutions[4].output.name).toBe('Elastic AI Agent');
});

it("reads a request's query string as its server does", async () => {
  const { stepExecutions, error } = await run(app.admin, [
    step('find', 'elasticsearch.request', { path: '/fruit/_search?sort=name.keyword:desc&size=1' }),
  ]);
  expect(error).toBeUndefined();
  expect(stepExecutions[0].output.hits.hits).toMatchObject([{ _source: { name: 'pear' } }]);
});

it("keeps each value of a parameter that a request's path repeats", async () => {
  const space = await app.space();
  await space.post('/agents', agent('both', {}, { labels: ['a', 'b'] }));
  await space.post('/agents', agent('one', {}, { labels: ['b'] }));
  const { output } = await run(space, [
    step('list', 'kibana.request', { path: '/api/agent_builder/agents?label=a&label=b' }),
  ]);
  expect(output.results.map(({ id }) => id)).toEqual(['both']);
});

it.each([
  ['mint an Elasticsearch key', 'elasticsearch', '/_security/api_key', { name: 'k' }, 'closed to workflows'],
  [
    'mint a Roundhouse key',
    'kibana',
    '/api/roundhouse/keys',
    { username: 'u', role: 'admin' },
    'closed to workflows',
  ],
  [
    'answer a reviewer step',
    'kibana',
    '/api/workflows/executions/x/resume',
    { input: {} },
    'closed to workflows',
  ],
  [
    'give an agent approvals',
    'kibana',
    '/api/agent_builder/agents',
    agent('wide', { approvals: { auto_approved_apis: { elasticsearch: ['*'] } } }),
    'may not give an agent approvals',
  ],
])('cannot %s', async (_name, target, path, body, message) => {
  const { error } = await run(app.admin, [step('a', `${target}.request`, { method: 'POST', path, body })]);
  expect(error.message).toContain(message);
  expect(app.cluster.requests).toEqual([]);
});

it('makes an index unless it exists, and fills it from a plain list of documents', async () => {
  const steps = [
    step('there', 'elasticsearch.indices.exists', { index: 'planets' }),
    step('make', 'elasticsearch.indices.create', { index: 'planets' }, { if: 'steps.there.output : false' }),
    step('fill', 'elasticsearch.bulk', {
      index: 'planets',
      refresh: true,
      operations: [{ name: 'Mars' }, { delete: { _id: '1' } }],
    }),
    step('count', 'elasticsearch.count', { index: 'planets' }),
  ];
  const [first, second] = [await run(app.admin, steps), await run(app.admin, steps)];
  expect([first.error, second.error]).toEqual([undefined, undefined]);
  expect([statusesOf(first)[1], statusesOf(second)[1]]).toEqual(['make completed', 'make skipped']);
  expect(second.output.count).toBe(4);
});

describe('templated text', () => {
  it('stays a value in an ES|QL query, a Query DSL body and a header', async () => {
    const name = 'a "quoted" | one';
    const { stepExecutions } = await run(
      app.admin,
      [
        step('esql', 'elasticsearch.esql.query', {
          query: 'FROM fruit | WHERE name == "{{ inputs.name }}" | KEEP name',
        }),
        step('dsl', 'elasticsearch.search', {
          index: 'fruit',
          query: { term: { 'name.keyword': '{{ inputs.name }}' } },
        }),
        http('call', {
          url: '{{ consts.base }}/items/{{ inputs.id }}?a={{ inputs.id }}',
          method: 'POST',
          query: { b: '{{ inputs.id }}' },
          headers: { 'x-name': '{{ inputs.name }}' },
          body: { name: '{{ inputs.name }}' },
        }),
      ],
      { name, id: 'x?y=1&z#w' },
      { consts: { base: `${remote.url}/v1` } },
    );
    expect(stepExecutions[0].output.values).toEqual([[name]]);
    expect(stepExecutions[1].output.hits.hits).toHaveLength(1);
    const id = 'x%3Fy%3D1%26z%23w';
    expect(remote.requests).toMatchObject([
      {
        path: `/v1/items/${id}?a=${id}&b=${id}`,
        headers: { 'x-name': name },
        body: JSON.stringify({ name }),
      },
    ]);
    expect(stepExecutions[2].input.headers).toBeUndefined();
  });

  const FORM = 'application/x-www-form-urlencoded';
  it.each([
    ['text/html', '<p>{{ consts.firm }}: ${{ inputs.n }}</p>', '<p>A&#38;B: $5</p>'],
    [FORM, 'firm={{ consts.firm }}&n={{ inputs.n }}', 'firm=A%26B&n=5'],
    [FORM, '${{ inputs.form }}', 'a=1&b=2'],
  ])('arrives in a body of type %s written as %s', async (type, body, sent) => {
    const steps = [http('a', { method: 'POST', headers: { 'Content-Type': type }, body })];
    await run(app.admin, steps, { n: 5, form: 'a=1&b=2' }, { consts: { firm: 'A&B' } });
    expect(remote.requests).toMatchObject([{ body: sent }]);
  });

  it('may be a constant that is written as an expression', async () => {
    const consts = { url: `${remote.url}/hook`, id: 'seven' };
    const steps = [
      http('a', { url: '${{ consts.url }}' }),
      http('b', { url: '{{ consts.url }}/${{ consts.id }}' }),
    ];
    await run(app.admin, steps, {}, { consts });
    expect(remote.requests.map(({ path }) => path)).toEqual(['/hook', '/hook/seven']);
  });

  const V = '{{ inputs.v }}';
  it.each([
    ['climb out of a path', () => http('a', { url: `${remote.url}/a/${V}/b` }), '..'],
    ['add to a path', () => http('a', { url: `${remote.url}/a/${V}` }), 'x/y'],
    ['shorten a path', () => http('a', { url: `${remote.url}/a/${V}`, method: 'DELETE' }), ''],
    ['change a port', () => http('a', { url: `${remote.url}${V}` }), '/x'],
    ['add a header', () => http('a', { headers: { 'x-a': V } }), 'a\r\nx-admin: yes'],
    [
      'pick an endpoint',
      () => step('a', 'elasticsearch.request', { method: 'POST', path: `/fruit/${V}` }),
      '_delete_by_query',
    ],
    ['widen a deletion', () => step('a', 'elasticsearch.request', { method: 'DELETE', path: `/${V}` }), '*'],
    ['widen a named deletion', () => step('a', 'elasticsearch.indices.delete', { index: V }), 'x,fruit'],
    [
      'widen a deletion by being empty',
      () => step('a', 'elasticsearch.delete_by_query', { index: `fr${V}*`, query: { match_all: {} } }),
      '',
    ],
    [
      'widen a change to every index by being missing',
      () =>
        step('a', 'elasticsearch.indices.put_settings', {
          index: '${{ inputs.other }}',
          settings: { number_of_replicas: 0 },
        }),
      '',
    ],
    [
      'rewrite a search template',
      () =>
        step('a', 'elasticsearch.search_template', {
          index: 'fruit',
          source: `{"query":{"term":{"a":"${V}"}}}`,
        }),
      '"}},"size":"9',
    ],
    [
      'rewrite one of several search templates',
      () =>
        step('a', 'elasticsearch.msearch_template', {
          search_templates: [{ index: 'fruit' }, { source: `{"query":{"term":{"a":"${V}"}}}` }],
        }),
      '"}},"size":"9',
    ],
    [
      'add a tag to a search template',
      () => step('a', 'elasticsearch.search_template', { source: { query: { term: { a: V } } } }),
      '{{!',
    ],
    [
      'rewrite a script in a list of lines',
      () =>
        step('a', 'elasticsearch.request', {
          method: 'POST',
          path: '/fruit/_bulk',
          body: [{ update: { _id: '1' } }, { script: { source: `ctx._source.a = '${V}'` } }],
        }),
      "'; ctx.op = 'delete",
    ],
    [
      'rewrite a metric',
      () =>
        step('a', 'elasticsearch.search', {
          aggregations: { m: { scripted_metric: { map_script: `state.a = '${V}'` } } },
        }),
      "'; state.b = '",
    ],
    ['add an index to a search', () => step('a', 'elasticsearch.search', { index: `logs-${V}` }), 'x,fruit'],
    [
      'add a command',
      () => step('a', 'elasticsearch.esql.query', { query: `FROM fruit | LIMIT ${V}` }),
      '1 | KEEP name',
    ],
    [
      'add a command by path',
      () =>
        step('a', 'elasticsearch.request', {
          method: 'POST',
          path: '/_query',
          body: { query: `FROM fruit | LIMIT ${V}` },
        }),
      '1 | KEEP name',
    ],
    [
      'rewrite SQL',
      () => step('a', 'elasticsearch.sql.query', { query: `SELECT * FROM fruit WHERE name = '${V}'` }),
      "' OR ''='",
    ],
    [
      'rewrite a script',
      () =>
        step('a', 'elasticsearch.update', {
          index: 'fruit',
          id: '1',
          script: { source: `ctx._source.a = '${V}'` },
        }),
      "'; ctx.op = 'delete",
    ],
  ])('cannot %s', async (_name, made, v) => {
    const { status, error } = await run(app.admin, [made()], { v });
    expect({ status, type: error?.type }).toEqual({ status: 'failed', type: 'error' });
    expect([...remote.requests, ...app.cluster.requests]).toEqual([]);
  });
});

it("sends a connector's secret, and keeps it out of the run", async () => {
  await app.admin.post('/api/actions/connector/service', {
    name: 'Service',
    connector_type_id: '.http',
    config: { url: `${remote.url}/base` },
    secrets: { token: 'a-secret-token' },
  });
  remote.answer = ({ headers }) => ({ body: { echoed: headers.authorization } });
  const execution = await run(app.admin, [step('a', 'http', { path: '/x' }, { 'connector-id': 'service' })]);
  expect(remote.requests).toMatchObject([
    { path: '/base/x', headers: { authorization: 'Bearer a-secret-token' } },
  ]);
  expect(execution.output).toEqual({ status: 200, data: { echoed: '[redacted]' } });
});

describe('a step that fails', () => {
  const retry = { 'max-attempts': 2, delay: '10ms' };

  it('ends the run, which names it', async () => {
    remote.answer = () => ({ status: 404, body: 'Gone' });
    const execution = await run(app.admin, [
      step('loop', 'foreach', undefined, { foreach: [1, 2], steps: [http('a')] }),
      log('b', 'x'),
    ]);
    expect(execution).toMatchObject({
      status: 'failed',
      error: { stepId: 'a', message: expect.stringContaining('404') },
    });
    expect(statusesOf(execution)).toEqual(['loop failed', 'a failed']);
  });

  it('is tried again until it works', async () => {
    remote.answer = () => ({ status: remote.requests.length < 3 ? 503 : 200, body: {} });
    const execution = await run(app.admin, [http('a', {}, { 'on-failure': { retry } })]);
    expect(statusesOf(execution)).toEqual(['a failed', 'a failed', 'a completed']);
  });

  it('is tried again from its own last output, as when it pages', async () => {
    const answers = [{ body: { next: 'two' } }, { status: 503 }, { status: 503 }, { body: { next: '' } }];
    remote.answer = () => ({ body: {}, ...answers.shift() });
    const page = http(
      'page',
      { query: { after: '{{ steps.page.output.data.next }}' } },
      { if: 'foreach.index: 0 or steps.page.output.data.next', 'on-failure': { retry } },
    );
    const execution = await run(app.admin, [
      step('loop', 'foreach', undefined, { foreach: [1, 2, 3], steps: [page] }),
    ]);
    expect(execution.status).toBe('completed');
    expect(remote.requests.map(({ path }) => path.split('=')[1])).toEqual(['', 'two', 'two', 'two']);
  });

  it.each([
    [true, 'completed', ['a failed', 'tell completed', 'b completed']],
    [false, 'failed', ['a failed', 'tell completed']],
  ])("runs the workflow's fallback, and with continue %s ends as %s", async (goesOn, status, statuses) => {
    remote.answer = () => ({ status: 400, body: 'No' });
    const settings = { 'on-failure': { fallback: [log('tell', '{{ error.message }}')], continue: goesOn } };
    const execution = await run(
      app.admin,
      [http('a'), log('b', '{{ steps.a.error.type }}')],
      {},
      { settings },
    );
    expect([execution.status, statusesOf(execution)]).toEqual([status, statuses]);
    expect(execution.stepExecutions[1].output).toContain('answered 400');
  });

  it.each([
    ['answers 500', () => ({ status: 500, body: 'Oops' }), '1h'],
    ['outlasts its time-out', () => new Promise(() => {}), '1s'],
  ])('is not tried again if it is a write and the remote %s', async (_name, answer, timeout) => {
    remote.answer = answer;
    const execution = await run(app.admin, [
      http('a', { method: 'POST' }, { timeout, 'on-failure': { retry } }),
    ]);
    expect([execution.error.type, statusesOf(execution)]).toEqual(['unknown_outcome', ['a failed']]);
    // On a slow machine, the time may run out before the request arrives.
    expect(remote.requests.length).toBeLessThan(2);
  });
});

describe('time', () => {
  it('passes in a wait', async () => {
    const { stepExecutions, status } = await run(app.admin, [step('a', 'wait', { duration: '1500ms' })]);
    expect(status).toBe('completed');
    expect(stepExecutions[0].executionTimeMs).toBeGreaterThanOrEqual(1490);
  });

  it('runs out for a reviewer, and the run can go on without one', async () => {
    const execution = await run(app.admin, [
      step('ask', 'waitForInput', {}, { timeout: '1s', 'on-failure': { continue: true } }),
      log('then', '{{ steps.ask.error.type }}'),
    ]);
    expect(execution.output).toBe('timeout');
    expect(
      (await app.admin.request('POST', `${API}/executions/${execution.id}/resume`, { input: {} })).status,
    ).toBe(409);
  });

  it('runs out for the whole run, whatever its steps say', async () => {
    const steps = [
      step('a', 'wait', { duration: '1d' }, { 'on-failure': { continue: true } }),
      index('b', 'late'),
    ];
    const id = await start(app.admin, steps, {}, { settings: { timeout: '1h' } });
    await reaches(app.admin, id, 'waiting');
    await wakeLater(app, id, HOUR);
    const execution = await reaches(app.admin, id);
    expect([execution.status, statusesOf(execution), written(app)]).toEqual([
      'timed_out',
      ['a timed_out'],
      [],
    ]);
  });
});

describe('a run that waits for a reviewer', () => {
  const ask = (name) =>
    step(name, 'waitForInput', {
      message: 'Go on?',
      schema: { properties: { ok: { type: 'boolean' } }, required: ['ok'] },
    });
  const resume = (client, id, body) => client.request('POST', `${API}/executions/${id}/resume`, body);

  it("shows an editor the question but not the starter's data, and takes one valid reply", async () => {
    const [starter, reviewer, viewer] = [
      await app.user('starter'),
      await app.user('reviewer'),
      await app.user('viewer', 'viewer'),
    ];
    const id = await start(starter, [log('secret', '{{ inputs.text }}'), ask('first'), ask('second')], {
      text: 'private',
    });
    const seen = await reaches(reviewer, id, 'waiting_for_input');
    expect(seen).toMatchObject({ restricted: true, waitingInput: { message: 'Go on?' } });
    expect(JSON.stringify([seen, await reviewer.get(`${API}/executions/${id}/logs`)])).not.toContain(
      'private',
    );
    expect((await viewer.request('GET', `${API}/executions/${id}`)).status).toBe(404);
    expect((await reviewer.request('POST', `${API}/executions/${id}/cancel`)).status).toBe(403);
    await eventually(async () =>
      (await reviewer.get(`${API}/executions?statuses=waiting_for_input`)).results.some((it) => it.id === id),
    );

    expect((await resume(reviewer, id, { input: { ok: 'yes' } })).status).toBe(400);
    const body = { input: { ok: true }, stepExecutionId: seen.waitingInput.stepExecutionId };
    const replies = await Promise.all([1, 2, 3].map(() => resume(reviewer, id, body)));
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 409, 409]);

    await reaches(starter, id, 'waiting_for_input');
    await starter.post(`${API}/executions/${id}/cancel`);
    const execution = await reaches(starter, id);
    expect(statusesOf(execution)).toEqual(['secret completed', 'first completed', 'second cancelled']);
    expect(execution.stepExecutions[1].output).toEqual({ response: { ok: true }, respondedBy: 'reviewer' });
  });

  it("stops if its starter's key has been revoked, whoever answers", async () => {
    const starter = await app.user('leaver');
    const id = await start(starter, [ask('ask'), index('write', 'revoked')]);
    await reaches(starter, id, 'waiting_for_input');
    await app.admin.delete(`/api/roundhouse/keys/${starter.keyId}`);
    await resume(app.admin, id, { input: { ok: true } });
    expect((await reaches(app.admin, id)).error.message).toContain('revoked');
    expect(written(app)).toEqual([]);
  });
});
