// Looks into the table, the bucket and the queues, as an auditor would.

import { DynamoDBClient, paginateScan } from '@aws-sdk/client-dynamodb';
import { paginateListObjectsV2, S3Client } from '@aws-sdk/client-s3';
import { SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { decompress } from '../../shared/journal/compression.ts';
import { eventually, workersLoad } from '../support/app.ts';

/** Every item of the table. `text` is all that it holds, decompressed. */
export async function tableItems({ host }) {
  const client = new DynamoDBClient(host.services.aws.dynamodb);
  const pages = await Array.fromAsync(paginateScan({ client }, { TableName: host.settings.TABLE_NAME }));
  return pages
    .flatMap(({ Items }) => Items)
    .map(({ body, ...item }) => ({
      pk: item.pk.S,
      isTombstone: item.c?.S === 'tombstone',
      isStub:
        item.ttl !== undefined && !body && !item.blob && !item.waiter && (item.json?.S ?? 'null') === 'null',
      text: JSON.stringify(item) + (body ? decompress(body.B) : ''),
    }));
}

export async function blobKeys({ host }, Prefix) {
  const client = new S3Client(host.services.aws.s3);
  const pages = await Array.fromAsync(
    paginateListObjectsV2({ client }, { Bucket: host.settings.BUCKET_NAME, Prefix }),
  );
  return pages.flatMap(({ Contents = [] }) => Contents.map(({ Key }) => Key));
}

/** What is stored under a prefix, tombstones and empty stubs aside. */
export async function storedUnder(app, prefix) {
  const items = (await tableItems(app)).filter(
    (it) => it.pk.startsWith(prefix) && !it.isTombstone && !it.isStub,
  );
  return [...items.map(({ text }) => text), ...(await blobKeys(app, prefix))];
}

export const sent = (app, matches) =>
  app.aws.calls.flatMap(({ message }) => (message && matches(message) ? message : []));

export function sendToWorker({ host }, message) {
  const client = new SQSClient({ ...host.services.aws.sqs, useQueueUrlAsEndpoint: false });
  return client.send(
    new SendMessageCommand({ QueueUrl: host.settings.WORK_QUEUE_URL, MessageBody: JSON.stringify(message) }),
  );
}

/** Waits for delayed jobs to be queued, moves the clock to when they are due, and delivers them. */
export async function skipTo(app, matches, count = 1) {
  const due = await eventually(() => {
    const found = sent(app, (message) => message.notBefore && matches(message));
    return found.length >= count && found;
  });
  app.skewMs = Math.max(app.skewMs, ...due.map(({ notBefore }) => notBefore - Date.now() + 1));
  await Promise.all(due.map((message) => sendToWorker(app, message)));
}

export const workersIdle = (app) => eventually(() => workersLoad(app) === 0);

export const tokens = (input, output = 0) => ({ usage: { prompt_tokens: input, completion_tokens: output } });

export const writesOf = (app) =>
  app.aws.calls.filter(({ action }) => ['PutItem', 'DeleteItem'].includes(action));

export async function exportLines(client, path) {
  const { status, text } = await client.request('GET', path);
  if (status !== 200) throw new Error(`${path} gave ${status}: ${text}`);
  return text
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
}
