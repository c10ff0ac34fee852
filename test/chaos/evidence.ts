// After a campaign: what storage holds and what the API shows, for each tenant.
import { DynamoDBClient, paginateScan } from '@aws-sdk/client-dynamodb';
import { GetObjectCommand, paginateListObjectsV2, S3Client } from '@aws-sdk/client-s3';
import { mapLimited } from '../../shared/core/concurrency.ts';
import { decompress } from '../../shared/journal/compression.ts';
import { RUN_FOLDER } from '../../shared/workflows/run/runs.ts';
import { clientOf } from '../support/client.ts';

/** Every item and blob, as they lie. */
export async function readStorage({ aws, settings: { TABLE_NAME: TableName, BUCKET_NAME: Bucket } }) {
  const pages = await Array.fromAsync(
    paginateScan({ client: new DynamoDBClient(aws.dynamodb) }, { TableName }),
  );
  const client = new S3Client(aws.s3);
  const blobs = new Map();
  for await (const { Contents = [] } of paginateListObjectsV2({ client }, { Bucket })) {
    for (const { Key } of Contents) {
      const { Body } = await client.send(new GetObjectCommand({ Bucket, Key }));
      blobs.set(Key, await Body.transformToByteArray());
    }
  }
  return { items: pages.flatMap(({ Items }) => Items), blobs };
}

function journalsOf(items, blobs) {
  const payloadOf = ({ pk, body, blob }) => body?.B ?? (blob && blobs.get(`${pk.S}/${blob.S}`));
  const entries = items.filter(payloadOf).toSorted((a, b) => a.sk.S.localeCompare(b.sk.S));
  return [...Map.groupBy(entries, ({ pk }) => pk.S)].map(([key, stored]) => {
    const [kind, id] = key.split('/').slice(-2);
    const events = stored.flatMap((item) => JSON.parse(decompress(payloadOf(item))).events);
    return { kind, id, events };
  });
}

async function testimonyOf(world, tenant, storage) {
  const { id, key, record } = tenant;
  const api = clientOf(world.urls[0], key);
  const items = storage.items.filter(({ pk }) => pk.S.startsWith(id));
  const journals = journalsOf(items, storage.blobs);
  const conversations = [];
  for (const journal of journals.filter(({ kind }) => kind === 'conversation')) {
    const { status, body } = await api.request('GET', `/conversations/${journal.id}`);
    if (status === 200) conversations.push(body);
  }
  const runs = [];
  // A run that was cancelled before it began has a journal, but is no run.
  for (const journal of journals.filter(
    ({ kind, events }) => kind === RUN_FOLDER && events[0]?.type === 'started',
  ))
    runs.push(await api.get(`/api/workflows/executions/${journal.id}`));
  const blobs = [...storage.blobs].filter(([name]) => name.startsWith(id));
  const dead = ['watchdog', 'worker'].flatMap((consumer) => world.services.messages(consumer).dead);
  return {
    id,
    name: tenant.name,
    ...record,
    changes: await mapLimited(record.changes, 1, async (change) => ({
      ...change,
      found: (await clientOf(world.urls[0], change.key).request('GET', change.path)).status,
    })),
    journals,
    conversations,
    runs,
    listedRuns: (await api.get('/api/workflows/executions?size=1000')).results,
    listed: (await api.get('/conversations?per_page=1000')).results,
    usage: await api.get('/api/roundhouse/tenant/usage'),
    stored: JSON.stringify([
      journals,
      items.map(({ json }) => json),
      blobs.map(([, bytes]) => decompress(bytes)),
    ]),
    leftInQueues: [...world.queuedFor(tenant), ...dead.filter((body) => body.includes(id))],
  };
}

/** Checks the tenants one by one, since together their evidence is large. */
export async function* evidenceOf(world) {
  const storage = await readStorage(world.services);
  for (const tenant of world.tenants.values()) yield await testimonyOf(world, tenant, storage);
}
