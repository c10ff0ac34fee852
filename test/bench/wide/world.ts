// A tenant that is full of things. The large one has ten times as many, and its payloads are ten times as long.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { BatchWriteItemCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { stringify } from 'yaml';
import { mapLimited } from '../../../shared/core/concurrency.ts';
import { connectCluster } from '../../../shared/elasticsearch/cluster.ts';
import { compress, decompress } from '../../../shared/journal/compression.ts';
import { createLargeCluster } from '../../engines/large-cluster.ts';
import { agent, answersTo, withTools } from '../../support/fixtures.ts';
import { conversation } from '../conversation.ts';
import { AGENT_ID, createTenant } from '../rig.ts';
import { AGENT, questionOf, wordsOf } from '../workload.ts';

const LARGE = { tools: 2000, agents: 500, conversations: 20_000, rounds: 500, indices: 5000 };

export const ATTEMPTS = 5;

export const range = (length) => Array.from({ length }, (_, n) => n);

export const sizesAt = (share) =>
  Object.fromEntries(Object.entries(LARGE).map(([name, count]) => [name, Math.ceil(count * share)]));

export const toolOf = (id, description) => ({
  id,
  type: 'esql',
  description,
  configuration: {
    query: AGENT.tools[0].query,
    params: { key: { type: 'keyword', description: 'A store' } },
  },
});

/** Copies one new conversation's stored items under other ids, since the API would take minutes to make so many. */
async function addConversations({ meter, services, platform }, client, count) {
  meter.calls.length = 0;
  const { id } = await client.post('/conversations', { title: 'What happened to the orders of last week?' });
  const { table } = platform.root.backend;
  const written = meter.calls.filter(({ writes, place }) => writes && place.includes('/conversation'));
  const items = await Promise.all(
    written.map(async ({ place }) =>
      (await table.query(place, {})).find(({ pk, sk }) => (pk.S + sk.S).includes(id)),
    ),
  );
  const copy = ({ body, ...item }, newId) => ({
    ...JSON.parse(JSON.stringify(item).replaceAll(id, newId)),
    ...(body && { body: { B: compress(decompress(body.B).replaceAll(id, newId)) } }),
  });
  const dynamodb = new DynamoDBClient(services.aws.dynamodb);
  await mapLimited(range(Math.ceil(count / 10)), 4, () => {
    const copies = range(10)
      .map(() => randomUUID())
      .flatMap((newId) => items.map((item) => ({ PutRequest: { Item: copy(item, newId) } })));
    return dynamodb.send(
      new BatchWriteItemCommand({ RequestItems: { [services.settings.TABLE_NAME]: copies } }),
    );
  });
  dynamodb.destroy();
}

export const workflowOf = ({ words }, ...last) => {
  const steps = range(words / 40).map((n) => ({ name: `s${n}`, type: 'console', with: { message: 'Hi' } }));
  return stringify({ name: 'Report', triggers: [{ type: 'manual' }], steps: [...steps, ...last] });
};

/** Runs that have come to their last step, which waits for a person. */
async function addWaitingRuns({ meter }, client, worker, sizes) {
  const yaml = workflowOf(sizes, { name: 'decide', type: 'waitForInput', with: { message: 'Go on?' } });
  await client.post('/api/workflows/workflow', { id: 'waiting', yaml });
  return mapLimited(range(ATTEMPTS), 1, async () => {
    meter.calls.length = 0;
    const { workflowExecutionId } = await client.post('/api/workflows/workflow/waiting/run', { inputs: {} });
    const { message } = meter.calls.find((call) => call.message?.type === 'run');
    await worker.call({ Records: [{ messageId: workflowExecutionId, body: JSON.stringify(message) }] });
    return workflowExecutionId;
  });
}

/** As many in either world: an approved call in each of these conversations, where none means a new one. */
async function addGuardedCalls(client, conversationIds) {
  const guard = (askUser) => client.put(`/tools/${AGENT.tools[0].name}`, { confirmation: { askUser } });
  await guard('always');
  for (const conversation_id of conversationIds) {
    const paused = await client.converse(questionOf(0), { agent_id: AGENT_ID, conversation_id });
    const prompts = answersTo(paused, { allow: true });
    await client.post('/converse', { conversation_id: paused.conversation_id, prompts });
  }
  await guard('never');
}

async function addConnectors(client, url, { words }) {
  const add = (id, connector_type_id, config, secrets) =>
    client.post(`/api/actions/connector/${id}`, { name: id, connector_type_id, config, secrets });
  await add('mcp', '.mcp', { serverUrl: `${url}/mcp/${words / 20}`, authType: 'none' });
  const provider = { authorizationUrl: url, tokenUrl: `${url}/token`, redirectUri: url, clientId: 'client' };
  const config = { url, authType: 'oauth_authorization_code', ...provider };
  await add('oauth', '.http', config, { clientSecret: 'secret' });
}

/** A second tenant, on a sandbox cluster with many indices. */
async function explorerOf(rig, id, sandboxUrl, indices) {
  const url = `${sandboxUrl}/_cluster_of/${id}`;
  const dispatcher = rig.platform.outbound.dispatcher({ trusted: true });
  await createLargeCluster(connectCluster({ url, headers: {}, dispatcher, cacheKey: id }), indices);
  return createTenant(rig, `${id}-explorer`, url);
}

export async function createWorld(rig, { converse, worker, sandboxUrl, remoteUrl }, id, sizes) {
  const client = await createTenant(rig, id);
  const text = (seed, words = sizes.words) => wordsOf(seed, words).join('');
  await addConversations(rig, client, sizes.conversations);
  for (const n of range(sizes.tools)) await client.post('/tools', toolOf(`tool_${n}`, text(n, 20)));
  for (const n of range(sizes.agents))
    await client.post(
      '/agents',
      agent(`agent-${n}`, { instructions: text(n, 200), ...withTools(`tool_${n}`) }),
    );
  const long = conversation(rig, client, 1);
  const rounds = [];
  while (rounds.length < sizes.rounds) rounds.push(await long.ask(converse));
  const { conversation_id, round_id } = rounds.at(-1);
  await addGuardedCalls(client, [conversation_id, undefined, undefined]);
  await client.put(`/conversations/${conversation_id}`, { pinned: true });
  const waitingRuns = await addWaitingRuns(rig, client, worker, sizes);
  const explorer = await explorerOf(rig, id, sandboxUrl, sizes.indices);
  for (const tenant of [client, explorer]) await addConnectors(tenant, remoteUrl, sizes);
  const folder = join(rig.directory, id);
  return {
    id,
    sizes,
    client,
    explorer,
    text,
    conversation_id,
    round_id,
    waitingRuns,
    folder,
    sandboxUrl,
    remoteUrl,
    made: {},
  };
}
