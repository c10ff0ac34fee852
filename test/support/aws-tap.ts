// Sits between the real SDK clients and the local services: records calls, enforces limits, injects faults.

import { NodeHttpHandler } from '@smithy/node-http-handler';
import { decompress } from '../../shared/journal/compression.ts';
import { actionOf, isAllowed } from './policies.ts';

const MAX_ITEM_BYTES = 400 * 1024;

const sizeOf = ([name, { S, N, B }]) =>
  Buffer.byteLength(name + (S ?? N ?? '')) + (B ? Buffer.byteLength(B, 'base64') : 0);
export const itemBytes = (item) =>
  Object.entries(item).reduce((sum, attribute) => sum + sizeOf(attribute), 0);

/** The partitions that a call to DynamoDB names. */
export function partitionsOf({ Item, Key, RequestItems = {}, ExpressionAttributeValues: values }) {
  const keys = [
    Item,
    Key,
    { pk: values?.[':pk'] },
    ...Object.values(RequestItems).flatMap(({ Keys }) => Keys),
  ];
  return keys.flatMap((key) => key?.pk?.S ?? []);
}

function describe(fn, service, request) {
  const [, action] = actionOf(service, request).split(':');
  const text =
    service === 's3'
      ? undefined
      : typeof request.body === 'string'
        ? request.body
        : new TextDecoder().decode(request.body);
  const input = text ? JSON.parse(text) : { Key: request.path };
  const compressed =
    action === 'PutObject' ? request.body : input.Item?.body && Buffer.from(input.Item.body.B, 'base64');
  const stored = compressed && decompress(compressed);
  return {
    fn,
    service,
    action,
    input,
    /** Everything that the call carries, in the clear. */
    text: `${text ?? ''}${stored ?? ''}`,
    /** The types of a journal entry's events. */
    events: input.Item?.body ? JSON.parse(stored).events.map(({ type }) => type) : undefined,
    control: input.Item?.c?.S,
    message: input.MessageBody && JSON.parse(input.MessageBody),
  };
}

/** An error that the SDK does not retry: to a runner, the same as dying at this point. */
export const crash = () => Object.assign(new Error('Injected crash'), { name: 'InjectedCrash' });

export function awsTap() {
  const calls = [];
  const interceptors = new Set();
  const violations = [];

  function handlerFor(fn, service) {
    const real = new NodeHttpHandler();
    return {
      async handle(request, options) {
        const call = describe(fn, service, request);
        calls.push(call);
        if (!isAllowed(fn, `${service}:${call.action}`)) violations.push(`${fn} may not call ${call.action}`);
        if (call.input.Item && itemBytes(call.input.Item) > MAX_ITEM_BYTES) {
          violations.push(`${fn} wrote an item of ${itemBytes(call.input.Item)} bytes`);
          throw new Error('Item size has exceeded the maximum allowed size');
        }
        const send = () => real.handle(request, options);
        return [...interceptors].reduce((next, interceptor) => () => interceptor(call, next), send)();
      },
      destroy: () => real.destroy(),
    };
  }

  /** `interceptor(call, send)` stands in for every call until the returned function is called, or the test ends. */
  function intercept(interceptor) {
    interceptors.add(interceptor);
    return () => interceptors.delete(interceptor);
  }

  /** Runs `fault(send, call)` in place of the first call that matches. The promise says that it has happened. */
  function once(matches, fault) {
    const { promise, resolve } = Promise.withResolvers();
    const remove = intercept((call, send) => {
      if (!interceptors.has(mine) || !matches(call)) return send();
      remove();
      const result = Promise.try(fault, send, call);
      result.then(resolve, resolve);
      return result;
    });
    const mine = [...interceptors].at(-1);
    return promise;
  }

  return {
    calls,
    violations,
    intercept,
    once,
    crashBefore: (matches) => once(matches, () => Promise.reject(crash())),
    crashAfter: (matches) =>
      once(matches, async (send) => {
        (await send()).response.body.resume();
        throw crash();
      }),
    reset: () => interceptors.clear(),
    tapped: (fn, aws) =>
      Object.fromEntries(
        Object.entries(aws).map(([service, config]) => [
          service,
          { ...config, requestHandler: handlerFor(fn, service) },
        ]),
      ),
  };
}

/** Matches the append of an entry that holds an event of this type. */
export const appending = (type) => (call) => call.events?.includes(type) ?? false;
