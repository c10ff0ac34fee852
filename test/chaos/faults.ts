// A fault is `(strike, send) => response`, in place of a call to AWS.
import { hash } from 'node:crypto';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { crash } from '../support/aws-tap.ts';

/** Ten leases either way. A timed wait may last longer by twice this. */
const MAX_SKEW_MS = 20_000;

const unheard = async (send) => void (await send()).response.body.resume();
const hangUp = () => Object.assign(new Error('socket hang up'), { code: 'ECONNRESET' });

const replying = (statusCode, body) => ({
  response: { statusCode, headers: {}, body: Readable.from([Buffer.from(body)]) },
});
const throttled = ({ service }) =>
  service === 's3'
    ? replying(503, '<Error><Code>SlowDown</Code></Error>')
    : replying(400, '{"__type":"ThrottlingException"}');

/** These strike once, at a named point. */
export const AIMED = {
  'crash before'({ instance }) {
    instance.kill();
    throw crash();
  },
  async 'crash after'({ instance }, send) {
    await unheard(send);
    instance.kill();
    throw crash();
  },
  async 'pause before'({ instance, nap }, send) {
    const thawed = nap();
    instance.freezeUntil(thawed);
    await thawed;
    return send();
  },
  async 'pause after'({ instance, nap }, send) {
    const response = await send();
    instance.freezeUntil(nap());
    return response;
  },
};

const isWrite = ({ points }) => points.length > 0;
const isMessage = ({ call }) => call.action === 'SendMessage';

/** These strike at random all through a run. `chance` is a throw of the dice for this call. */
export const WEATHER = {
  // First, and so nearest to the queue: no other fault may lose a message that was acknowledged.
  'late and reordered messages': {
    strikes: (it) => isMessage(it) && it.chance() < 0.6,
    fault({ call, chance, later }, send) {
      later(6000 * chance('delay'), () => unheard(send));
      return replying(200, JSON.stringify({ MD5OfMessageBody: hash('md5', call.input.MessageBody) }));
    },
  },
  'lost acknowledgements': {
    strikes: (it) => isWrite(it) && it.chance() < 0.2,
    async fault(_strike, send) {
      await unheard(send);
      throw hangUp();
    },
  },
  'writes that land late': {
    strikes: (it) => isWrite(it) && it.chance() < 0.15,
    async fault({ chance, later }, send) {
      later(4000 * chance('delay'), () => unheard(send));
      throw hangUp();
    },
  },
  throttling: { strikes: ({ chance }) => chance() < 0.1, fault: ({ call }) => throttled(call) },
  // Each copy of a wake-up sends the next one too. Copying those again would triple them with every lease.
  'duplicated messages': {
    strikes: (it) => isMessage(it) && it.isFirst(it.call.input.MessageBody),
    fault({ chance, later }, send) {
      later(0, () => unheard(send));
      later(6000 * chance('delay'), () => unheard(send));
      return send();
    },
  },
  'clock skew': {
    strikes: ({ instance }) => instance.skewMs === 0,
    fault({ instance, chance }, send) {
      instance.skewMs = Math.round((2 * chance('skew') - 1) * MAX_SKEW_MS);
      return send();
    },
  },
  'stray crashes': {
    strikes: (it) => it.chance() < 0.015,
    fault: (strike, send) =>
      AIMED[strike.chance('when') < 0.5 ? 'crash before' : 'crash after'](strike, send),
  },
};

/** Lasts until another runner has taken over and had time to get ahead, or until it is plain that none will. */
export async function nap(takenOver, leaseSeconds) {
  await Promise.race([takenOver, sleep(3500 * leaseSeconds)]);
  await sleep(750 * leaseSeconds);
}
