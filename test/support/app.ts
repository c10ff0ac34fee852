// The whole service for one test file: real handlers, real SDK clients, the local services, a scripted model.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client } from '@elastic/elasticsearch';
import { afterAll, afterEach, beforeAll, beforeEach, expect, vi } from 'vitest';
import { startLocal } from '../../infra/local/start.ts';
import { awsTap } from './aws-tap.ts';
import { clientOf } from './client.ts';
import { startProxy } from './proxy.ts';
import { startScriptedModel } from './scripted-model.ts';

/** Retries until the check stops throwing or returning false. */
export const eventually = (check, timeout = 40_000) =>
  vi.waitFor(
    async () => {
      const result = await check();
      if (result === false) throw new Error(`Still false: ${check}`);
      return result;
    },
    { timeout, interval: 40 },
  );

/** How many messages wait for a worker or are with one. */
export function workersLoad({ host }) {
  const { ready, inFlight } = host.services.messages('worker');
  return ready.length + inFlight.length;
}

/**
 * Call it at the top of a test file. Its fields are set by the time a test runs:
 * - `admin`, `operator`: clients; `model`: the scripted model; `es`: the official client, on the sandbox
 * - `cluster`: a proxy through which tenant `local` reaches the sandbox
 * - `aws`: every AWS call, and faults; `logs`: every log line; `host`: the local host
 * - `skewMs`: moves the functions' clock
 */
export function useApp({
  leaseSeconds = 30,
  sampleData = false,
  environment = {},
  limits = undefined,
  resolver = undefined,
} = {}) {
  let directory = '';
  let count = 0;
  let earlierLoad = 0;
  const app = {
    aws: awsTap(),
    logs: [],
    skewMs: 0,

    /** A client with a new key. By default its tools use the tenant's shared credential. */
    async user(username, role = 'editor', more = {}, admin = app.admin) {
      const issued = await admin.post('/api/roundhouse/keys', {
        username,
        role,
        elasticsearch: 'shared',
        ...more,
      });
      return { ...clientOf(app.host.url, issued.api_key), keyId: issued.id };
    },

    /** The admin's client in a new, empty space. */
    async space() {
      const id = `space-${++count}`;
      await app.admin.post('/api/spaces/space', { id, name: id });
      return { ...app.admin.in(id), id };
    },

    /** The admin's client of a new tenant. */
    async tenant(settings = {}) {
      const { id, api_key } = await app.operator.post('/api/roundhouse/tenants', {
        id: `tenant-${++count}`,
        ...settings,
      });
      return { ...clientOf(app.host.url, api_key), id };
    },

    /** Waits for a round to end or pause, and returns it. */
    finished: (client, { conversation_id, round_id }) =>
      eventually(async () => {
        const round = await client.get(`/conversations/${conversation_id}/rounds/${round_id}`);
        return round.status !== 'in_progress' && round;
      }),
  };

  beforeAll(async () => {
    directory = await mkdtemp(join(tmpdir(), 'roundhouse-test-'));
    app.model = await startScriptedModel();
    app.host = await startLocal({
      directory,
      port: 0,
      sandboxPort: 0,
      sampleData,
      limits,
      environment: {
        MODEL_PROVIDER: 'openai',
        MODEL_ID: 'scripted',
        MODEL_URL: app.model.url,
        ROUNDHOUSE_LEASE_SECONDS: `${leaseSeconds}`,
        ...environment,
      },
      onFailure() {},
      platformOptions: (fn, { aws }) => ({
        aws: app.aws.tapped(fn, aws),
        now: () => Date.now() + app.skewMs,
        writeLog: (line) => app.logs.push(JSON.parse(line)),
        resolver:
          resolver ?? ((name) => Promise.reject(new Error(`Tests resolve no names, not even ${name}.`))),
      }),
    });
    app.admin = clientOf(app.host.url, app.host.apiKey);
    app.operator = clientOf(app.host.url, app.host.operatorKey);
    app.es = new Client({ node: app.host.sandboxUrl });
    app.cluster = await startProxy(app.host.sandboxUrl);
    await app.operator.put('/api/roundhouse/tenants/local', { elasticsearch: { url: app.cluster.url } });
  });

  beforeEach(() => {
    app.model.reset();
    app.cluster.requests.length = 0;
    app.aws.calls.length = 0;
    app.logs.length = 0;
    earlierLoad = workersLoad(app);
  });

  afterEach(async () => {
    app.aws.reset();
    app.cluster.answer = undefined;
    app.skewMs = 0;
    app.host.triggers.resume();
    // A round's follow-ups outlast its answer, and would count as the next test's calls. Held work never ends.
    await eventually(() => workersLoad(app) <= earlierLoad, 1000).catch(() => {});
    expect(app.aws.violations.splice(0)).toEqual([]);
  });

  afterAll(async () => {
    await app.host?.close();
    await Promise.all([app.model?.close(), app.cluster?.close(), app.es?.close()]);
    await rm(directory, { recursive: true, force: true });
  });

  return app;
}
