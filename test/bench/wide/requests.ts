// What to send to each route. A route that is not named here is timed with no body if it is a GET.
import { randomUUID } from 'node:crypto';
import { agent, withTools } from '../../support/fixtures.ts';
import { AGENT_ID } from '../rig.ts';
import { AGENT, questionOf } from '../workload.ts';
import { pluginOf } from './remote.ts';
import { range, toolOf, workflowOf } from './world.ts';

/** The request or its answer is ten times as large in the large world. Every other job stays the same. */
export const GROWING = new RegExp(
  `^(${[
    '(agents|tools)\\.list$',
    '(agents|tools|skills|workflows|attachments)\\.(create|update|get|clone|restore_version|list_versions)$',
    '(skills|attachments)\\.list$',
    'workflows\\.(validate|test|run|resume)',
    'plugins\\.(upload|install)',
    'tools\\.import_mcp',
    'conversations\\.(get$|export|add_events|bulk_delete|follow)',
    'tenants?\\.(export|usage)',
    'usage\\.get',
    'agents\\.consumption',
    'chat\\.',
  ].join('|')})`,
);

const httpConnector = (world) => ({ name: 'Service', config: { url: world.sandboxUrl, authType: 'none' } });
const importing = () => ({ connector_id: 'mcp', skip_existing: false });
const turn = ({ conversation_id }, n) => ({ agent_id: AGENT_ID, conversation_id, input: questionOf(n) });
const rpc = (method, params) => ({ jsonrpc: '2.0', id: 1, method, params });
const saying = (parts) => ({ message: { kind: 'message', messageId: randomUUID(), role: 'user', parts } });

/** Bodies by route, from the world and the number of the attempt. Attempt n makes, changes and deletes `new-n`. */
export const BODIES = {
  'agents.create': (world, n) => agent(`new-${n}`, { instructions: world.text(n), ...withTools('tool_0') }),
  'agents.update': (world, n) => ({ configuration: { instructions: world.text(n + 9) } }),
  'agents.clone': (_world, n) => ({ id: `copy-${n}` }),
  'agents.set_access_control': () => ({ entries: [] }),
  'agents.consumption': () => ({}),
  'tools.create': (world, n) => toolOf(`new-${n}`, world.text(n, world.sizes.words / 10)),
  'tools.infer_params': () => ({ query: AGENT.tools[0].query }),
  'tools.update': (world, n) => ({ description: world.text(n + 9, world.sizes.words / 10) }),
  'tools.clone': (_world, n) => ({ id: `copy-${n}` }),
  'tools.import_mcp': importing,
  'tools.import_mcp_internal': importing,
  'tools.execute': () => ({ tool_id: 'tool_0', tool_params: { key: 'store-1' } }),
  'conversations.create': () => ({ title: 'New' }),
  'conversations.add_events': (world, n) => ({
    events: [{ type: 'custom.note', data: { text: world.text(n) } }],
  }),
  'conversations.update': () => ({ pinned: true }),
  'conversations.rename': (_world, n) => ({ title: `Title ${n}` }),
  'conversations.set_access_control': () => ({ access_mode: 'private' }),
  'conversations.bulk_delete': async ({ client, sizes }) => {
    const created = await Promise.all(range(sizes.words / 40).map(() => client.post('/conversations', {})));
    return { conversation_ids: created.map(({ id }) => id) };
  },
  'skills.create': (world, n) => ({
    id: `new-${n}`,
    name: 'Skill',
    description: 'Use it',
    content: world.text(n),
  }),
  'skills.update': (world, n) => ({ content: world.text(n + 9) }),
  'plugins.upload': (world, n) => pluginOf(`Kit ${n}`, world.text(n)),
  'plugins.install': ({ remoteUrl, sizes }, n) => ({
    url: `${remoteUrl}/plugin/${sizes.words}/fetched-${n}.zip`,
  }),
  'attachments.create': (world, n) => ({ id: `new-${n}`, type: 'text', data: { content: world.text(n) } }),
  'attachments.update': (world, n) => ({ data: { content: world.text(n + 9) } }),
  'attachments.describe': () => ({ description: 'Notes' }),
  'attachments.set_origin': () => ({ origin: 'wiki' }),
  'spaces.create': (_world, n) => ({ id: `new-${n}`, name: 'New' }),
  'spaces.update': (_world, n) => ({ id: `new-${n}`, name: 'Renamed' }),
  'settings.change': (_world, n) => ({ changes: { 'agentBuilder:includeFrozenByDefault': n === 0 } }),
  'keys.create': () => ({ username: 'reader', role: 'viewer' }),
  'keys.rotate': () => ({}),
  'tenants.create': ({ id }, n) => ({ id: `${id}-${n}` }),
  'tenants.configure': (_world, n) => ({ name: `Name ${n}` }),
  'tenants.issue_key': () => ({ username: 'reader', role: 'viewer' }),
  'tenant.configure': (_world, n) => ({ name: `Name ${n}` }),
  'webhooks.create': ({ sandboxUrl }) => ({ url: sandboxUrl, events: ['round.failed'] }),
  'webhooks.update': () => ({ enabled: false }),
  'kibana.configure': ({ sandboxUrl }) => ({
    url: sandboxUrl,
    openapi: { openapi: '3.0.3', paths: { '/api/cases': { get: { tags: ['cases'], operationId: 'find' } } } },
  }),
  'connectors.create': (world) => ({ ...httpConnector(world), connector_type_id: '.http' }),
  'connectors.create_with_id': (world) => ({ ...httpConnector(world), connector_type_id: '.http' }),
  'connectors.update': httpConnector,
  'connectors.execute': () => ({ params: { method: 'GET', path: '/' } }),
  'connectors.oauth_callback': async ({ client }) => {
    const { state } = await client.post('/api/actions/connector/oauth/_start_oauth_flow');
    return { code: 'granted', state };
  },
  'workflows.resume': (world, n) => ({ input: { note: world.text(n) } }),
  'workflows.create': (world, n) => ({ id: `new-${n}`, yaml: workflowOf(world.sizes) }),
  'workflows.validate': (world) => ({ yaml: workflowOf(world.sizes) }),
  'workflows.update': () => ({ description: 'Changed' }),
  'workflows.clone': (_world, n) => ({ id: `copy-${n}` }),
  'workflows.run': () => ({ inputs: {} }),
  'workflows.test': (world) => ({ workflowYaml: workflowOf(world.sizes), inputs: {} }),
  'chat.converse': turn,
  'chat.stream': turn,
  'chat.message': (world, n) => ({ conversation_id: world.conversation_id, message: world.text(n) }),
  'converse.send': turn,
  'converse.stream': turn,
  'mcp.send': () => rpc('tools/call', { name: 'tool_0', arguments: { key: 'store-1' } }),
  'a2a.send': (_world, n) => rpc('message/send', saying([{ kind: 'text', text: questionOf(n) }])),
};

/** A route's path parameter. Ids that the service chooses come from what an earlier route answered. */
export function parameterOf(routeId, name, world, n) {
  const made = (id) => world.made[id][n];
  const [family] = routeId.split('.');
  if (routeId === 'conversations.delete') return made('conversations.create').id;

  if (routeId === 'a2a.get_card') return `${AGENT_ID}.json`;
  if (routeId === 'agents.consumption' || name === 'agent_id') return AGENT_ID;
  if (name === 'version') return 1;
  if (name !== 'id') return world[name];
  if (routeId.includes('oauth')) return 'oauth';
  if (routeId === 'workflows.resume') return world.waitingRuns[n];
  if (/^tenants\.(export|usage)/.test(routeId)) return world.id;
  if (/^workflows\.(get_execution|get_logs|cancel|delete_execution)/.test(routeId))
    return made('workflows.run').workflowExecutionId;
  if (family === 'plugins') return made('plugins.upload').id;
  return ['keys', 'webhooks', 'tenants'].includes(family) ? made(`${family}.create`).id : `new-${n}`;
}

const tool = (name, tool_params) => ({
  name,
  route: 'tools.execute',
  as: 'explorer',
  body: () => ({ tool_id: `platform.core.${name}`, tool_params }),
});

/** Other uses of a route. */
export const VARIANTS = [
  { name: 'tools/list', route: 'mcp.send', grows: true, body: () => rpc('tools/list', {}) },
  { name: 'a page of 25', route: 'conversations.list', query: '?per_page=25' },
  { name: 'the pinned', route: 'conversations.list', query: '?pinned=true' },
  { name: 'the last 20 rounds', route: 'conversations.get', query: '?last_rounds=20' },
  {
    name: 'ListTasks',
    route: 'a2a.send',
    headers: { 'a2a-version': '1.0' },
    async body(world, n) {
      await world.client.post(`/a2a/${AGENT_ID}`, BODIES['a2a.send'](world, n));
      return rpc('ListTasks', {});
    },
  },
  { name: 'a new conversation', route: 'converse.stream', body: (_world, n) => turn({}, n) },
  {
    name: 'a long message',
    route: 'converse.stream',
    grows: true,
    body: (world, n) => ({ agent_id: AGENT_ID, input: world.text(n, world.sizes.words * 10) }),
  },
  {
    name: 'the default agent, many indices',
    route: 'converse.stream',
    as: 'explorer',
    body: () => ({ input: 'What is the average salary by department?' }),
  },
  { ...tool('list_indices', {}), grows: true },
  tool('index_explorer', { query: 'salary by department' }),
  { ...tool('index_explorer', { query: 'wages' }), name: 'index_explorer, with no match' },
  tool('get_index_mapping', { indices: ['hr-payroll'] }),
  tool('execute_esql', { query: 'FROM hr-payroll | STATS MAX(salary)' }),
];

/** The routes whose whole job is to refuse. */
export const STATUSES = { 'mcp.listen': 405, 'mcp.end_session': 405 };
