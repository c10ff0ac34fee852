// Every route, the command line and the console, in a small tenant and in one ten times as large.
import { join } from 'node:path';
import { allRoutes } from '../../../functions/api/routes.ts';
import { startSandbox } from '../../../infra/local/sandbox/server.ts';
import { launchChromium } from '../../console/chromium.ts';
import { withinRatio } from '../figures/figure.ts';
import { median, sum } from '../statistics.ts';
import { COMMANDS, timeCommand } from './commands.ts';
import { PAGES, timePage } from './pages.ts';
import { startRemote } from './remote.ts';
import { BODIES, GROWING, parameterOf, STATUSES, VARIANTS } from './requests.ts';
import { ATTEMPTS, createWorld, range, sizesAt } from './world.ts';

const SERVING = ['api', 'converse', 'mcp', 'a2a', 'console'];
const PAGE_ATTEMPTS = 3;
/** How much more CPU the large world may take: for the same job, and for ten times the job. */
const MOST_GROWTH = { same: 2, tenfold: 12 };
/** A garbage collection can take this long, so a smaller difference says nothing. */
const NOISE_MS = 5;

/** Things are made first and deleted last, and what undoes a deletion comes after it. */
function stageOf({ id, method }) {
  if (/create|upload|kibana\.configure/.test(id)) return 0;
  if (id === 'attachments.restore') return 3;
  return method === 'DELETE' ? 2 : 1;
}

/** What an action costs the service. */
const meterOf = (rig, instances) => async (act) => {
  const spent = async () => sum(await Promise.all(instances.map((instance) => instance.cpuMs())));
  await spent();
  rig.meter.calls.length = 0;
  const startedAt = performance.now();
  const result = await act();
  const ms = performance.now() - startedAt;
  return { result, cpuMs: await spent(), ms, reads: sum(rig.meter.calls.map(({ reads }) => reads)) };
};

async function timeRequest(
  { rig, metered },
  { route, body, query = '', headers: more, as = 'client' },
  world,
  n,
) {
  const path = route.path.replace(/\{(\w+)\}/g, (_, name) => parameterOf(route.id, name, world, n)) + query;
  const payload = await body?.(world, n);
  const type = payload instanceof Uint8Array ? 'application/zip' : 'application/json';
  const headers = { 'content-type': type, accept: 'application/json, text/event-stream', ...more };
  const client = route.access === 'operator' ? rig.operator : world[as];

  const { result: reply, ...cost } = await metered(() =>
    client.request(route.method, path, payload, { headers }),
  );
  const failed = reply.body?.error ?? reply.body?.results?.[0]?.type === 'error';
  if (
    (reply.status !== STATUSES[route.id] && (reply.status >= 300 || failed)) ||
    reply.text.includes('\nevent: error\n')
  )
    throw new Error(`It gave ${reply.status}: ${reply.text.slice(-300)}`);
  world.made[route.id] ??= [];
  world.made[route.id][n] = reply.body;
  return { ...cost, KB: reply.text.length / 1024 };
}

/** `ours` is the large world's CPU, and `peer` the small one's. */
async function compare({ name, grows, attempts, time }, worlds) {
  const runs = worlds.map(() => []);
  try {
    for (const n of range(attempts))
      for (const [at, world] of worlds.entries()) runs[at].push(await time(world, n));
  } catch (error) {
    process.exitCode = 1;
    console.error(`${name} could not be timed. ${error.message}`);
    return [];
  }
  const [small, large] = runs.map((own) => (field) => median(own.map((run) => run[field])));
  const others = Object.keys(runs[0][0]).filter((field) => field !== 'cpuMs');
  const detail = others.flatMap((field) => [
    [`small ${field}`, small(field)],
    [`large ${field}`, large(field)],
  ]);
  const most = MOST_GROWTH[grows ? 'tenfold' : 'same'];
  const figure = withinRatio(
    `${name}, CPU ms`,
    large('cpuMs'),
    small('cpuMs'),
    most,
    Object.fromEntries(detail),
  );
  return [{ ...figure, met: figure.met || figure.ours - figure.peer < NOISE_MS }];
}

export async function* wideFigures(rig, { quick, only = '' }) {
  await using parts = new AsyncDisposableStack();
  const sandbox = await startSandbox({ directory: join(rig.directory, 'sandbox'), port: 0 });
  parts.defer(() => sandbox.close());
  const instances = [];
  for (const name of SERVING) {
    instances.push(await rig.start(name));
    rig.route(name, instances.at(-1));
  }
  const remote = parts.adopt(await startRemote(), (it) => it.close());
  const browser = parts.use(await launchChromium());
  const metered = meterOf(rig, instances);
  const setting = {
    converse: instances[SERVING.indexOf('converse')],
    worker: await rig.start('worker'),
    sandboxUrl: sandbox.url,
    remoteUrl: remote.url,
  };
  const share = quick ? 0.1 : 1;
  const worlds = [
    await createWorld(rig, setting, 'small', { ...sizesAt(share / 10), words: 200 }),
    await createWorld(rig, setting, 'large', { ...sizesAt(share), words: 2000 }),
  ];
  console.error('Small and large:', ...worlds.map(({ sizes }) => JSON.stringify(sizes)));

  const routes = await allRoutes();
  const plain = routes
    .toSorted((a, b) => stageOf(a) - stageOf(b))
    .map((route) => ({ name: route.id, route, grows: GROWING.test(route.id), body: BODIES[route.id] }));
  const variants = VARIANTS.map((variant) => ({
    ...variant,
    name: `${variant.route} (${variant.name})`,
    route: routes.find(({ id }) => id === variant.route),
  }));
  const jobs = [
    ...[...variants, ...plain].map((request) => ({
      ...request,
      attempts: /^tenants?\.export/.test(request.name) ? 1 : ATTEMPTS,
      time: (world, n) => timeRequest({ rig, metered }, request, world, n),
    })),
    ...PAGES.map((page) => ({
      ...page,
      name: `console (${page.name})`,
      attempts: PAGE_ATTEMPTS,
      time: (world) => timePage({ browser, metered }, page, world),
    })),
    ...COMMANDS.map((command) => ({
      ...command,
      name: `roundhouse ${command.name}`,
      attempts: 1,
      time: (world) => timeCommand(command, world),
    })),
  ];
  for (const job of jobs) if (new RegExp(only).test(job.name)) yield* await compare(job, worlds);
}
