import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { FUNCTIONS, mapValues } from '../../infra/aws/topology.ts';
import { seedSamples } from '../../infra/local/sandbox/samples/seed.ts';
import { startSandbox } from '../../infra/local/sandbox/server.ts';
import { startServices } from '../../infra/local/services/services.ts';
import { bootstrap } from '../../shared/runtime/bootstrap.ts';
import { connect } from '../../shared/runtime/platform.ts';
import { readSettings } from '../../shared/runtime/settings.ts';
import { calls, says, startScriptedModel } from '../support/scripted-model.ts';
import { callerOf, createLibrarian, launch, modelSettings } from './processes.ts';
import { scratchFolders } from './scratch.ts';

const newFolder = scratchFolders();
// Outside the project, so that a package left out of a bundle cannot be found in node_modules.
const assembly = newFolder();
const bundles = {};

beforeAll(async () => {
  const cli = ['node_modules/aws-cdk/bin/cdk', 'synth', '--quiet', '--strict', '--output', assembly];
  const env = { PATH: process.env.PATH, HOME: newFolder(), AWS_EC2_METADATA_DISABLED: 'true' };
  await promisify(execFile)(process.execPath, cli, { env });
  const { Resources } = JSON.parse(readFileSync(join(assembly, 'Roundhouse.template.json'), 'utf8'));
  for (const { Type, Properties, Metadata } of Object.values(Resources)) {
    if (Type !== 'AWS::Lambda::Function') continue;
    expect(Properties.Handler).toBe('index.handler');
    bundles[Properties.Description.replace('Roundhouse ', '')] = join(assembly, Metadata['aws:asset:path']);
  }
});

/** A chunk of the bundler's own code has no map. */
const sourcesOf = (folder, files) =>
  Array.from(files, (file) => join(folder, `${file}.map`))
    .filter(existsSync)
    .flatMap((map) => JSON.parse(readFileSync(map, 'utf8')).sources);

function loadedAtColdStart(folder) {
  const files = new Set(['start.cjs']);
  for (const file of files) {
    // A dynamic import is a require inside a callback.
    const imports = readFileSync(join(folder, file), 'utf8').matchAll(
      /(?:\w=|[;,])require\("\.\/([\w.-]+\.cjs)"\)/g,
    );
    for (const [, imported] of imports) files.add(imported);
  }
  return files;
}

const SERVICES = Object.keys(FUNCTIONS).filter((name) => name !== 'console');

it.each(SERVICES)('keeps local code out of %s, and rare clients off its cold start', (name) => {
  const folder = bundles[name];
  const everything = sourcesOf(folder, globSync('*.cjs', { cwd: folder }));
  const cold = sourcesOf(folder, loadedAtColdStart(folder));

  expect(everything.filter((source) => /infra\/(local|aws|cli)|dynalite|fauxqs|duckdb/.test(source))).toEqual(
    [],
  );
  expect(everything.join()).toContain('client-s3');
  expect(cold.join()).toContain('client-dynamodb');
  expect(
    cold.filter((source) =>
      /client-(s3|kms|bedrock)|models\/providers|@modelcontextprotocol|@a2a-js/.test(source),
    ),
  ).toEqual([]);
});

it.each(['converse', 'watchdog'])(
  'keeps workflow engines and most of undici off the cold start of %s',
  (name) => {
    const cold = sourcesOf(bundles[name], loadedAtColdStart(bundles[name]));
    const rare =
      /node_modules\/(yaml|liquidjs|@cfworker)\/|workflows\/(steps|language|definition|run\/engine)|undici\/index/;
    expect(cold.join()).toContain('shared/workflows/run/fold.ts');
    expect(cold.filter((source) => rare.test(source))).toEqual([]);
  },
);

it('runs whole rounds through the synthesized bundles, in the request and in the worker', async () => {
  const services = await startServices({ directory: newFolder() });
  onTestFinished(() => services.close());
  const sandbox = await startSandbox({ directory: newFolder(), port: 0 });
  onTestFinished(() => sandbox.close());
  const model = await startScriptedModel();
  onTestFinished(() => model.close());
  await seedSamples(sandbox.url);
  const adminKey = 'an-admin-key-of-the-first-tenant';
  // A sealed cluster key, so that the bundles must load KMS.
  await bootstrap(connect(readSettings(services.settings), { aws: services.aws }), {
    operatorKey: 'the-key-of-the-operator',
    tenant: { id: 'acme', adminKey, elasticsearch: { url: sandbox.url, apiKey: 'cluster-key' } },
  });

  const host = launch(['test/infra/bundle-host.ts', JSON.stringify(bundles)], {
    ...services.environment,
    ...modelSettings(model),
    OUTBOUND_ALLOW: '127.0.0.0/8',
    ROUNDHOUSE_LEASE_SECONDS: '2',
  });
  const call = callerOf(await host.ready(), adminKey);
  await createLibrarian(call);

  const page = await (await fetch(await host.ready())).text();
  const script = await fetch(`${await host.ready()}/${/src="\.\/([^"]+)"/.exec(page)[1]}`);
  expect(await script.text()).toContain('Roundhouse');

  model.script(calls('find_books', { words: 'Dracula' }), says('Bram Stoker wrote it.'));
  const stream = await (
    await call('/converse/async', { agent_id: 'librarian', input: 'Who wrote Dracula?' })
  ).text();
  expect(stream).toMatch(/event: tool_result\n.*Bram Stoker.*event: round_complete/s);
  expect(model.requests[1].messages.at(-1).content).toContain('1897');

  // An answer too large for the table, so that they must load S3.
  const answer = randomBytes(450_000).toString('base64');
  model.script(calls('find_books', { words: 'Emma' }), says(answer));
  const queued = await call(
    '/converse',
    { agent_id: 'librarian', input: 'And Emma?' },
    { prefer: 'respond-async' },
  );
  const { conversation_id, round_id } = await queued.json();
  const round = async () => (await call(`/conversations/${conversation_id}/rounds/${round_id}`)).json();
  await expect.poll(async () => (await round()).status, { timeout: 30_000 }).toBe('completed');
  expect((await round()).response.message === answer).toBe(true);

  // The protocol servers load their SDKs on first use.
  const rpc = async (path, method, params) =>
    (await call(path, { jsonrpc: '2.0', id: 1, method, params })).text();
  expect(await rpc('/mcp', 'tools/call', { name: 'find_books', arguments: { words: 'Dracula' } })).toContain(
    'Bram Stoker',
  );
  model.script(says('At your service.'));
  const message = { messageId: 'first', role: 'user', parts: [{ kind: 'text', text: 'Hello' }] };
  expect(await rpc('/a2a/librarian', 'message/send', { message })).toContain('At your service.');

  const empty = { ready: [], delayed: [], inFlight: [], dead: [] };
  const queues = () => mapValues(services.queueUrls, (_url, consumer) => services.messages(consumer));
  await expect.poll(queues, { timeout: 30_000 }).toEqual({ watchdog: empty, worker: empty });
  expect(host.output()).not.toMatch(/"level":"ERROR"|function failed/);
});
