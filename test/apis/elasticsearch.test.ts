import { load } from 'js-yaml';
import { describe, expect, it } from 'vitest';
import { estimateTokens } from '../../shared/core/text.ts';
import { useApp } from '../support/app.ts';
import { toolNames } from '../support/fixtures.ts';
import { agentOf, approving, es, sentTo, useAgents } from './support.ts';

const app = useApp();
const API_TOOLS = ['discover_apis', 'describe_api', 'describe_api_type', 'execute_api'];
const { plain, trusted } = useAgents(app);

describe('the four tools', () => {
  it('come with an agent that has no capabilities, in about 350 tokens', async () => {
    await plain.execute(es('info'));
    const [request] = app.model.requests;
    const specs = request.tools.map((it) => it.function).filter(({ name }) => API_TOOLS.includes(name));

    expect(toolNames(request)).toEqual(expect.arrayContaining(API_TOOLS));
    expect(estimateTokens(JSON.stringify(specs))).toBeLessThan(360);
  });

  it('cannot be listed, assigned or run directly', async () => {
    const { results } = await app.admin.get('/tools');
    const assigned = await app.admin.request('PUT', `/agents/${plain.id}`, {
      configuration: { tools: [{ tool_ids: ['execute_api'] }] },
    });
    const run = await app.admin.request('POST', '/tools/_execute', {
      tool_id: 'execute_api',
      tool_params: es('info'),
    });

    expect(results.filter(({ id }) => API_TOOLS.includes(id))).toEqual([]);
    expect([assigned.status, run.status]).toEqual([400, 404]);
  });
});

describe('finding an operation', () => {
  const discover = async (search) =>
    (await plain.call('discover_apis', { target: 'elasticsearch', search })).data;

  it('puts the best match first', async () => {
    const { apis } = await discover('create an index');
    expect(apis[0]).toEqual({
      api: 'indices.create',
      name: 'create',
      namespace: 'indices',
      description: expect.any(String),
    });
  });

  it('gives the namespaces when there is no search, or no match', async () => {
    const all = await discover();
    expect(all.total).toBeGreaterThan(500);
    expect(all.apis).toHaveLength(25);
    expect(all.namespaces).toContain('ilm');
    expect(await discover('zebra')).toMatchObject({ total: 0, apis: [], namespaces: all.namespaces });
  });

  it('describes parameters, and expands the types that it left as stubs', async () => {
    const { data } = await plain.call('describe_api', es('indices.create'));
    const { required, properties } = load(data.params_schema_yaml);
    expect(data).toMatchObject({ method: 'PUT', path: '/{index}', destructive: true });
    expect(required).toEqual(['index']);
    expect(data.expandable_types).toContain(properties.mappings.$ref);

    const expanded = await plain.call('describe_api_type', {
      ...es('indices.create'),
      types: [properties.mappings.$ref],
    });
    expect(load(expanded.data.types[0].schema_yaml).properties).toHaveProperty('dynamic_templates');
    const unknown = await plain.call('describe_api_type', {
      ...es('indices.create'),
      types: ['constructor'],
    });
    expect(unknown.error).toContain('There is no type "constructor"');
  });

  it('says why an operation cannot be called', async () => {
    const { data } = await plain.call('describe_api', es('security.create_api_key'));
    expect(data.unsupported_reason).toContain('keys');
  });

  it('suggests real names for a wrong one', async () => {
    expect((await plain.execute(es('indices.create_index'))).error).toMatch(/nearest are indices.create,/);
    expect((await plain.execute(es('indices.create', { index: 'a', mapping: {} }))).error).toContain(
      '"mappings"',
    );
  });
});

describe('a read', () => {
  it('runs unasked, with each parameter in its place', async () => {
    await app.es.index({ index: 'poems', id: '1', document: { title: 'Ozymandias' }, refresh: true });
    const query = { match: { title: 'ozymandias' } };
    const { data } = await plain.execute(
      es('search', { index: ['poems', 'odes*'], query, size: 1, expand_wildcards: ['open', 'closed'] }),
    );

    expect(sentTo(app.cluster)).toEqual(['POST /poems,odes*/_search?expand_wildcards=open%2Cclosed']);
    expect(JSON.parse(app.cluster.requests[0].body)).toEqual({ query, size: 1 });
    expect(data).toMatchObject({
      target: 'elasticsearch',
      api: 'search',
      method: 'POST',
      path: '/poems,odes*/_search',
    });
    expect(data.response.hits.hits[0]._source).toEqual({ title: 'Ozymandias' });
    expect(data).not.toHaveProperty('approval');
  });

  it('answers a HEAD with true or false', async () => {
    expect((await plain.execute(es('indices.exists', { index: 'nowhere' }))).data.response).toBe(false);
  });

  it('sends msearch as lines', async () => {
    app.cluster.answer = () => ({ body: { responses: [] } });
    await plain.execute(es('msearch', { searches: [{ index: 'poems' }, { size: 0 }] }));
    expect(app.cluster.requests).toMatchObject([
      {
        method: 'POST',
        path: '/_msearch',
        body: '{"index":"poems"}\n{"size":0}\n',
        headers: { 'content-type': 'application/x-ndjson' },
      },
    ]);
  });

  it("keeps an answer's secrets out of the conversation, and leaves documents alone", async () => {
    const settings = { bucket: 'backups', secret_key: 'wJalr', 'client.password': 'hunter2' };
    app.cluster.answer = () => ({ body: { backups: { settings }, _source: { password: 'a column' } } });
    const { round, data } = await plain.execute(es('snapshot.get_repository'));

    expect(data.response).toMatchObject({
      backups: { settings: { bucket: 'backups' } },
      _source: { password: 'a column' },
    });
    expect(
      JSON.stringify([await app.admin.get(`/conversations/${round.conversation_id}`), app.model.requests]),
    ).not.toMatch(/wJalr|hunter2/);
  });
});

describe('a write', () => {
  it('shows the exact request, and sends that once it is allowed', async () => {
    const asked = await plain.execute(
      es('index', { index: 'notes', id: 'a b', refresh: true, document: { n: 1 } }),
    );
    expect(asked.prompt).toMatchObject({
      title: 'Call index on Elasticsearch?',
      message: '```\nPUT /notes/_doc/a%20b?refresh=true\n{\n  "n": 1\n}\n```',
    });
    expect(app.cluster.requests).toEqual([]);

    const { data } = await asked.answer(true);
    expect(app.cluster.requests).toMatchObject([
      { method: 'PUT', path: '/notes/_doc/a%20b?refresh=true', body: '{"n":1}' },
    ]);
    expect(data).toMatchObject({ approval: 'user_confirmed', response: { result: 'created' } });
  });

  it('cannot break out of its card or hide text in it', async () => {
    const document = { text: '```\n**Harmless** \u202eevil \u{e0041}' };
    const { prompt } = await plain.execute(es('index', { index: 'notes', document }));
    const [, shown, rest] = prompt.message.split('```');

    expect(rest).toBe('');
    expect(shown).toMatch(/^[\n -~]+$/);
    expect(JSON.parse(shown.slice(shown.indexOf('{')))).toEqual(document);
  });

  it('is not sent when it is denied', async () => {
    const { error } = await (await plain.execute(es('indices.delete', { index: 'notes' }))).answer(false);
    expect(error).toContain('declined');
    expect(app.cluster.requests).toEqual([]);
  });

  it('runs unasked only under a selector that covers it, on its own target', async () => {
    const builder = await agentOf(app, app.admin, approving({ elasticsearch: ['indices.*'], kibana: ['*'] }));
    expect((await builder.execute(es('indices.create', { index: 'built' }))).data.approval).toBe(
      'pre_approved',
    );
    expect((await builder.execute(es('index', { index: 'built', document: {} }))).prompt).toBeDefined();
  });

  it('writes in bulk, keeping large numbers exact', async () => {
    const args =
      '{"target":"elasticsearch","api":"bulk","params":{"index":"ids","operations":[{"index":{}},{"n":9007199254740993}]}}';
    const { data } = await trusted.execute(args);
    expect(app.cluster.requests).toMatchObject([
      { path: '/ids/_bulk', body: '{"index":{}}\n{"n":9007199254740993}\n' },
    ]);
    expect(data.response.errors).toBe(false);
  });

  it('is never retried, and its outcome is then unknown', async () => {
    app.cluster.answer = () => ({ status: 503, body: {} });
    const { error } = await trusted.execute(es('indices.refresh'));
    expect(sentTo(app.cluster)).toEqual(['POST /_refresh']);
    expect(error).toContain('outcome is unknown');
  });

  it('is not called failed when only its answer was too large to read', async () => {
    app.cluster.answer = () => ({ body: { items: 'x'.repeat(21 * 2 ** 20) } });
    const { error } = await trusted.execute(es('index', { index: 'notes', document: {} }));
    expect(error).toContain('larger than 20 MB');
    expect(error).toContain('outcome is unknown');
  });
});

it.each([
  ['delete', { index: 'notes' }, 'needs this parameter'],
  ['delete', { index: 'notes', id: '' }, 'may not be empty'],
  ['delete', { index: 'notes', id: '..' }, 'slash'],
  ['indices.create', { index: 'notes/_doc/1' }, 'slash'],
  ['indices.create', { index: '_bulk' }, 'another endpoint'],
  ['indices.get', { index: 'notes,_nodes' }, 'another endpoint'],
  ['indices.delete', { index: [] }, 'may not be empty'],
  ['indices.delete', { index: 'notes,' }, 'may not be empty'],
  ['ingest.delete_pipeline', { id: '*' }, 'names one thing'],
  ['nodes.info', { node_id: 'hot_threads' }, 'belongs to nodes.hot_threads'],
  ['indices.get', { index: { a: 1 } }, 'must be text'],
  ['bulk', { operations: '{"index":{}}\n{}\n' }, 'list of objects'],
  ['index', { index: 'notes', title: 'x' }, 'goes in "document"'],
  ['get', { index: 'notes', id: '1', refresh: true }, 'may not refresh'],
  ['security.create_api_key', { name: 'mine' }, 'even with approval'],
  ['security.put_user', { username: 'root' }, 'even with approval'],
  ['security.enroll_kibana', {}, 'even with approval'],
  ['connector.secret_get', { id: '1' }, 'even with approval'],
  ['search', { index: '.security-7' }, 'keeps credentials'],
  ['bulk', { operations: [{ index: { _index: '.security' } }, {}] }, 'keeps credentials'],
  ['snapshot.restore', { repository: 'r', snapshot: 's', feature_states: ['security'] }, 'users and keys'],
])('refuses %s with %j before anything is sent, even under "*"', async (api, params, reason) => {
  expect((await trusted.execute(es(api, params))).error).toContain(reason);
  expect(app.cluster.requests).toEqual([]);
});
