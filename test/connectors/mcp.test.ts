import { randomUUID } from 'node:crypto';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { createServer } from '@modelcontextprotocol/server-everything/dist/server/index.js';
import { describe, expect, it } from 'vitest';
import { useApp } from '../support/app.ts';
import { calls, says } from '../support/scripted-model.ts';
import {
  addAgent,
  addConnector,
  CONNECTOR,
  execute,
  listen,
  resultsOf,
  startRemote,
  startScriptedMcp,
  traces,
} from './support.ts';

const app = useApp();
const SECRET = 'mcp-secret-0123456789';

/** The package's own launcher listens on every interface, so its server is put on loopback here. */
async function startEverything() {
  const sessions = new Map();
  const server = await listen(async (request, response) => {
    let transport = sessions.get(request.headers['mcp-session-id']);
    if (!transport) {
      transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (id) => void sessions.set(id, transport),
        onsessionclosed: (id) => void sessions.delete(id),
      });
      await createServer().server.connect(transport);
    }
    await transport.handleRequest(request, response);
  });
  return { ...server, sessions };
}

const addTool = (space, tool_name, id = 'remote') =>
  space.post('/tools', { id, type: 'mcp', configuration: { connector_id: 'server', tool_name } });

async function spaceWith(server, config = {}) {
  const space = await app.space();
  await addConnector(space, 'server', '.mcp', { serverUrl: server.url, ...config }, { token: SECRET });
  return space;
}

async function runTools(space, ...steps) {
  app.model.script(...steps, says('Done.'));
  return resultsOf(await space.converse('Go', { agent_id: 'helper' }));
}

const recordedAsWrites = () => app.aws.calls.filter(({ events }) => events?.includes('call_started')).length;

describe('with server-everything', () => {
  it('lets an agent call a custom tool, and ends each session', async () => {
    const server = await startEverything();
    const space = await spaceWith(server);
    const tool = await addTool(space, 'get-sum');
    expect(tool.configuration).toEqual({ connector_id: 'server', tool_name: 'get-sum' });
    expect(tool.schema.required).toEqual(['a', 'b']);
    await addAgent(space, { tools: [{ tool_ids: ['remote'] }] });

    const [bad, good] = await runTools(
      space,
      calls('remote', { a: 'two' }),
      calls('remote', { a: 2, b: 40 }),
    );
    expect(bad.data.message).toMatch(/^Invalid parameters/);
    expect(good).toMatchObject({
      type: 'other',
      data: { content: [{ text: expect.stringContaining('42') }] },
    });
    expect(app.model.requests.at(-1).messages.at(-1).content).toContain('42');
    expect(recordedAsWrites()).toBe(0);
    expect(server.sessions.size).toBe(0);
  });

  it('lets an agent discover and call the tools that the connector allows', async () => {
    const space = await spaceWith(await startEverything(), { allowedSubActions: ['echo', 'get-tiny-image'] });
    await addAgent(space, { connector_ids: ['server'] });
    const run = (subAction, params = {}) =>
      calls('execute_connector_sub_action', { connectorId: 'server', subAction, params });
    const [listed, described, echoed, image, refused] = await runTools(
      space,
      calls('list_connectors'),
      calls('get_connector_sub_actions', { connector_id: 'server' }),
      run('echo', { message: 'ping' }),
      run('get-tiny-image'),
      run('get-sum', { a: 1, b: 2 }),
    );
    expect(listed.data.connectors).toEqual([{ id: 'server', name: 'The server', type: '.mcp' }]);
    expect(described.data.sub_actions.map(({ name }) => name)).toEqual(['echo', 'get-tiny-image']);
    expect(echoed.data.content[0].text).toContain('ping');
    expect(image.data.content[1]).toEqual({
      type: 'image',
      mimeType: 'image/png',
      omitted: expect.any(String),
    });
    expect(refused.data.message).toContain('offers no tool "get-sum"');
  });

  it('runs a custom tool for a person', async () => {
    const space = await spaceWith(await startEverything());
    await addTool(space, 'echo');
    const run = (tool_params) => space.post('/tools/_execute', { tool_id: 'remote', tool_params });
    expect((await run({ message: 'ping' })).results[0].data.content[0].text).toContain('ping');
    await expect(run({})).rejects.toThrow(/400.*Invalid parameters/);
  });

  it('tests, lists and calls through _execute', async () => {
    const space = await spaceWith(await startEverything());
    expect((await execute(space, 'server', { subAction: 'test' })).data.connected).toBe(true);
    const { data } = await execute(space, 'server', { subAction: 'listTools', subActionParams: {} });
    expect(data.tools).toContainEqual(
      expect.objectContaining({ name: 'echo', inputSchema: expect.any(Object) }),
    );
    const subActionParams = { name: 'echo', arguments: { message: 'ping' } };
    const called = await execute(space, 'server', { subAction: 'callTool', subActionParams });
    expect(called.data.content[0].text).toContain('ping');
  });
});

it('calls a server that speaks only the current protocol version', async () => {
  const handler = createMcpHandler(
    () => {
      const server = new McpServer({ name: 'current', version: '1' });
      server.registerTool('ping', {}, () => ({ content: [{ type: 'text', text: 'pong' }] }));
      return server;
    },
    { legacy: 'reject' },
  );
  const remote = await startRemote(async ({ method, headers, body }) => {
    const response = await handler.fetch(
      new Request(remote.url, { method, headers, body: body || undefined }),
    );
    return {
      status: response.status,
      headers: Object.fromEntries(response.headers),
      body: await response.text(),
    };
  });
  const space = await spaceWith(remote);
  const reply = await execute(space, 'server', { subAction: 'callTool', subActionParams: { name: 'ping' } });
  expect(reply.data.content).toEqual([{ type: 'text', text: 'pong' }]);
  expect(remote.requests.at(-1).headers['mcp-protocol-version']).toBe('2026-07-28');
});

describe('custom MCP tools', () => {
  const READ = { name: 'read', annotations: { readOnlyHint: true } };
  const WRITE = { name: 'write' };
  const done = () => ({ result: { content: [{ type: 'text', text: 'done' }] } });

  async function equipped(onCall, tool = WRITE) {
    const server = await startScriptedMcp([READ, WRITE], onCall);
    const space = await spaceWith(server);
    await addTool(space, tool.name);
    await addAgent(space, { tools: [{ tool_ids: ['remote'] }] });
    return { server, space };
  }

  it('are checked on save, and need no server to be listed, described or offered', async () => {
    const { server, space } = await equipped(done);
    await expect(addTool(space, 'missing', 'other')).rejects.toThrow(/400.*It offers: read, write/);
    await expect(addTool(app.admin, 'read')).rejects.toThrow(/400.*no MCP connector server/);
    server.close();
    await expect(addTool(space, 'read', 'other')).rejects.toThrow(/400.*could not be listed/);

    expect((await space.put('/tools/remote', { description: 'New' })).schema).toEqual({ type: 'object' });
    expect((await space.get('/tools')).results.at(-1).id).toBe('remote');
    const [result] = await runTools(space, calls('remote'));
    expect(result.data).toEqual({ message: expect.stringContaining('could not be reached') });
  });

  it.each([
    ['result', (text) => ({ result: { isError: true, content: [{ type: 'text', text }] } })],
    ['protocol error', (message) => ({ error: { code: -32602, message } })],
    ['HTTP error', (body) => ({ status: 403, body })],
  ])("pass the text of the remote's failed %s to the model, without the secret", async (_, failure) => {
    const { space } = await equipped((_params, { headers }) =>
      failure(`No such ticket, ${headers.authorization}`),
    );
    const [result] = await runTools(space, calls('remote'));
    expect(result.data.metadata).toBeUndefined();
    expect(app.model.requests.at(-1).messages.at(-1).content).toContain('No such ticket, [redacted]');
    expect(traces(app)).not.toContain(SECRET);
  });

  it.each([
    ['drops the connection', (response) => void response.destroy()],
    [
      'ends its stream early',
      (response) => void response.writeHead(200, { 'content-type': 'text/event-stream' }).end(),
    ],
    ['has an internal error', () => ({ error: { code: -32603, message: 'Out of memory' } })],
    ['has an error of its own', () => ({ error: { code: -32000, message: 'Saved, but not indexed' } })],
  ])('are sent once, with an unknown outcome, when the server %s', async (_, fault) => {
    const { server, space } = await equipped((_params, _request, response) => fault(response));
    const [result] = await runTools(space, calls('remote'));
    expect(result.data.metadata).toEqual({ outcome: 'unknown' });
    expect(server.calls).toHaveLength(1);
  });

  it('are reads only on the word of the server that is called', async () => {
    const { space } = await equipped(done, READ);
    await runTools(space, calls('remote'));
    expect(recordedAsWrites()).toBe(0);
    const other = await startScriptedMcp([{ name: 'read' }], done);
    await space.put(`${CONNECTOR}/server`, { name: 'Moved', config: { serverUrl: other.url }, secrets: {} });
    await runTools(space, calls('remote'));
    expect(recordedAsWrites()).toBe(1);
  });

  it('go with their connector when it is deleted by force', async () => {
    const { space } = await equipped(done);
    await expect(space.delete(`${CONNECTOR}/server`)).rejects.toThrow(/409.*agents: helper; tools: remote/);
    await space.delete(`${CONNECTOR}/server?force=true`);
    await expect(space.get('/tools/remote')).rejects.toThrow('404');
    expect((await space.get('/agents/helper')).configuration.tools).toEqual([{ tool_ids: [] }]);
  });

  it('are imported in bulk, each with its own outcome, and refreshed on request', async () => {
    const tools = [{ name: 'Find Issues', description: 'Finds.' }, { name: 'find/issues' }, WRITE];
    const space = await spaceWith(await startScriptedMcp(tools, done));
    const importing = (more = {}) =>
      space.post('/tools/_bulk_create_mcp', { connector_id: 'server', ...more });

    const first = await importing({ tags: ['imported'] });
    expect(first.summary).toEqual({ total: 3, created: 2, skipped: 0, failed: 1 });
    expect(first.results[1].reason.error.message).toContain('Another tool has the id server.find_issues');
    expect(await space.get('/tools/server.find_issues')).toMatchObject({
      description: 'Finds.',
      tags: ['imported'],
    });
    expect((await importing()).summary).toMatchObject({ created: 0, skipped: 2 });

    await space.put('/tools/server.write', { confirmation: { askUser: 'always' } });
    tools[2] = { name: 'write', inputSchema: { type: 'object', required: ['title'] } };
    await importing({ tools: [{ name: 'write' }], skip_existing: false });
    expect(await space.get('/tools/server.write')).toMatchObject({
      schema: { required: ['title'] },
      confirmation: { askUser: 'always' },
    });
  });
});
