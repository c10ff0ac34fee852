import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { SignatureV4 } from '@smithy/signature-v4';
import { expect, it, onTestFinished } from 'vitest';
import { listen } from '../../infra/local/listen.ts';
import { jsonClientConfig } from '../../shared/core/aws.ts';
import { Queues } from '../../shared/journal/queues.ts';
import { Table } from '../../shared/journal/table.ts';

const ITEM = { Item: { json: { S: 'é'.repeat(100_000) } } };
const answer = (response) => response.end(JSON.stringify(ITEM));

const credentials = { accessKeyId: 'id', secretAccessKey: 'secret', sessionToken: 'token' };
const region = 'eu-west-2';

/** Clients whose server meets each request with the next of `replies`, and then always with the last. */
async function tableAnswering(...replies) {
  const seen = [];
  const server = createServer(async (request, response) => {
    const { method, url: path, headers } = request;
    const count = seen.push({ method, path, headers, body: await buffer(request) });
    (replies[count - 1] ?? replies.at(-1))(response, JSON.parse(seen[count - 1].body));
  });
  const { url: endpoint, close } = await listen(server);
  onTestFinished(close);
  const config = { ...jsonClientConfig(1000), endpoint, credentials, region };
  const queues = new Queues({ work: `${endpoint}/1/work` }, config);
  return { table: new Table('table', config), queues, seen };
}

it.each([
  ['closes before the answer', (response) => response.destroy()],
  ['closes in the middle of the answer', (response) => response.write('{"Item":', () => response.destroy())],
  ['stays silent', () => {}],
  ['answers 500', (response) => response.writeHead(500).end('{}')],
])('tries again when the server %s', async (_fault, fault) => {
  const { table, seen } = await tableAnswering(fault, answer);
  expect(await table.get('pk', 'sk')).toEqual(ITEM.Item);
  expect(seen.length).toBeGreaterThan(1);
});

it('gives up after five attempts', async () => {
  const { table, seen } = await tableAnswering((response) => response.destroy());
  await expect(table.get('pk', 'sk')).rejects.toThrow();
  expect(seen).toHaveLength(5);
});

it.each([
  ['dynamodb', ({ table }) => table.put('pk', 'sk', { json: { S: 'naïve  "text" 🚂' } })],
  ['sqs', ({ queues }) => queues.send('work', { type: 'run', path: ['tenant', 'é'] }, 0)],
])("signs a call to %s as the SDK's own signer would", async (service, call) => {
  const clients = await tableAnswering((response) => response.end('{}'));
  await call(clients);
  const [
    {
      headers: { authorization, connection: _, ...headers },
      ...request
    },
  ] = clients.seen;
  const { sha256 } = new DynamoDBClient({ region, credentials }).config;
  const official = new SignatureV4({ service, region, credentials, sha256, applyChecksum: false });
  const signingDate = new Date(headers['x-amz-date'].replace(/(....)(..)(..T..)(..)/, '$1-$2-$3:$4:'));
  const signed = await official.sign({ ...request, headers }, { signingDate });
  expect(headers['x-amz-security-token']).toBe('token');
  expect(authorization).toBe(signed.headers.authorization);
});

const itemOf = (sk) => ({ pk: { S: 'pk' }, sk: { S: sk } });

it('reads in one call what is asked for together, and asks again for what DynamoDB put off', async () => {
  const { table, seen } = await tableAnswering(
    (response) =>
      response.end(
        JSON.stringify({
          Responses: { table: [itemOf('found')] },
          UnprocessedKeys: { table: { Keys: [itemOf('put off')] } },
        }),
      ),
    (response, { Key }) => response.end(JSON.stringify({ Item: Key })),
  );
  const items = await Promise.all(['missing', 'put off', 'found', 'found'].map((sk) => table.get('pk', sk)));
  expect(items).toEqual([undefined, itemOf('put off'), itemOf('found'), itemOf('found')]);
  expect(seen.map(({ body }) => JSON.parse(body))).toEqual([
    { RequestItems: { table: { Keys: ['missing', 'put off', 'found'].map(itemOf), ConsistentRead: true } } },
    { TableName: 'table', Key: itemOf('put off'), ConsistentRead: true },
  ]);
});

it("keeps each batch within DynamoDB's hundred keys", async () => {
  const { table, seen } = await tableAnswering((response, { RequestItems }) =>
    response.end(JSON.stringify({ Responses: { table: RequestItems.table.Keys } })),
  );
  const keys = Array.from({ length: 250 }, (_, n) => `${n}`);
  expect(await Promise.all(keys.map((sk) => table.get('pk', sk)))).toEqual(keys.map(itemOf));
  expect(seen.map(({ body }) => JSON.parse(body).RequestItems.table.Keys.length).sort()).toEqual([
    100, 100, 50,
  ]);
});

it('fails every read of a batch that fails', async () => {
  const { table } = await tableAnswering((response) => response.writeHead(400).end('{}'));
  const reads = await Promise.allSettled([table.get('pk', 'one'), table.get('pk', 'two')]);
  expect(reads.map(({ status }) => status)).toEqual(['rejected', 'rejected']);
});
