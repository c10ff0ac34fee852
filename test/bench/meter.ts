// Stands between the measured processes and the AWS stand-ins, and prices each call as DynamoDB would.
import { once } from 'node:events';
import { createServer, request as send } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { listen } from '../../infra/local/listen.ts';
import { itemBytes, partitionsOf } from '../support/aws-tap.ts';
import { sum } from './statistics.ts';

const unitsOf = (bytes, unit) => Math.max(1, Math.ceil(bytes / unit));

/** A write pays for the larger of the old and the new item, even if its condition fails. A read of nothing pays too. */
function pricer() {
  const sizes = new Map();
  return (action, input, answer, succeeded) => {
    if (action === 'GetItem' || action === 'Query') {
      const { Item, Items = Item ? [Item] : [] } = JSON.parse(answer);
      return { reads: unitsOf(sum(Items.map(itemBytes)), 4096) / (input.ConsistentRead ? 1 : 2) };
    }
    if (action === 'BatchGetItem') {
      const [[{ Keys, ConsistentRead }], [items]] = [input.RequestItems, JSON.parse(answer).Responses].map(
        Object.values,
      );
      const units = sum(items.map((item) => unitsOf(itemBytes(item), 4096))) + Keys.length - items.length;
      return { reads: units / (ConsistentRead ? 1 : 2) };
    }
    if (action !== 'PutItem' && action !== 'DeleteItem') throw new Error(`The meter cannot price ${action}.`);
    const { pk, sk } = input.Item ?? input.Key;
    const key = `${pk.S} ${sk.S}`;
    const size = input.Item ? itemBytes(input.Item) : 0;
    const writes = unitsOf(Math.max(size, sizes.get(key) ?? 0), 1024);
    if (succeeded) sizes.set(key, size);
    return { writes };
  };
}

export async function startMeter(services) {
  const meter = { calls: [], delayMs: 0 };
  const price = pricer();
  const server = createServer(async (request, response) => {
    const startedAt = performance.now();
    const { method, headers, url } = request;
    const [, service] = /\/(\w+)\/aws4_request/.exec(headers.authorization);
    const body = await buffer(request);
    if (meter.delayMs) await sleep(meter.delayMs);
    const { endpoint } = services.aws[service];
    const [reply] = await once(send(endpoint + url, { method, headers }).end(body), 'response');
    const answer = await buffer(reply);

    const action = headers['x-amz-target']?.split('.')[1] ?? method;
    const input = service === 's3' ? undefined : JSON.parse(body);
    const units = service === 'dynamodb' && price(action, input, answer, reply.statusCode === 200);
    const message = input?.MessageBody && JSON.parse(input.MessageBody);
    const [place] = service === 'dynamodb' ? partitionsOf(input) : [];
    const endedAt = performance.now();
    meter.calls.push({ service, action, place, message, reads: 0, writes: 0, ...units, startedAt, endedAt });
    response.writeHead(reply.statusCode, reply.headers).end(answer);
  });
  const { url, close } = await listen(server);
  const endpoints = Object.keys(services.aws).map((name) => [`AWS_ENDPOINT_URL_${name.toUpperCase()}`, url]);
  return Object.assign(meter, { environment: Object.fromEntries(endpoints), close });
}

/** The longest chain of calls in which each began after the one before had ended. */
export function longestChain(calls) {
  const chains = [];
  for (const { startedAt, endedAt } of calls.toSorted((a, b) => a.startedAt - b.startedAt)) {
    const before = chains.filter((chain) => chain.endedAt <= startedAt).map(({ length }) => length);
    chains.push({ endedAt, length: 1 + Math.max(0, ...before) });
  }
  return Math.max(0, ...chains.map(({ length }) => length));
}
