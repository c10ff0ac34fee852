// The command line, timed in its own process.
import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { AGENT_ID, OPERATOR_KEY } from '../rig.ts';
import { AGENT, questionOf, tableOf } from '../workload.ts';
import { range } from './world.ts';

const CLI = join(import.meta.dirname, '../../../infra/cli/main.ts');
const REPORT_CPU =
  "data:text/javascript,process.on('exit',()=>console.error('\\n'+(process.cpuUsage().user+process.cpuUsage().system)))";

function saved(folder, name, text) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

function fileOf({ folder, sizes }) {
  const tables = range(sizes.tools).map((n) => tableOf('orders', n));
  const rows = [tables[0].columns.map(({ name }) => name), ...tables.flatMap(({ values }) => values)];
  return saved(folder, 'orders.csv', rows.map((row) => row.join(',')).join('\n'));
}

function casesOf({ folder, sizes }) {
  const cases = range(sizes.words / 40).map((n) => ({
    question: questionOf(n),
    tools: [AGENT.tools[0].name],
  }));
  return saved(folder, 'cases.json', JSON.stringify(cases));
}

export const COMMANDS = [
  {
    name: 'ask',
    args: (world) => [questionOf(1), '--agent', AGENT_ID, '--conversation', world.conversation_id],
  },
  { name: 'chat', input: `${questionOf(2)}\n`, args: (world) => ['--conversation', world.conversation_id] },
  { name: 'eval', grows: true, args: (world) => [casesOf(world), '--agent', AGENT_ID] },
  { name: 'tenants', args: ({ id }) => ['get', id] },
  { name: 'doctor', as: 'explorer', args: () => ['--no-model'] },
  { name: 'keys', args: () => ['list'] },
  { name: 'export', grows: true, args: ({ folder }) => [join(folder, 'definitions')] },
  { name: 'apply', grows: true, args: ({ folder }) => [join(folder, 'definitions')] },
  // Roundhouse stands in for Kibana, whose API it has, and the world's other tenant takes the copies.
  { name: 'import', grows: true, as: 'explorer', args: ({ client }) => ['--from', client.url] },
  {
    name: 'load',
    grows: true,
    args: (world) => [fileOf(world), '--elasticsearch-url', `${world.sandboxUrl}/_cluster_of/${world.id}`],
  },
];

export async function timeCommand({ name, args, input, as = 'client' }, world) {
  const { url, key } = world[as];
  const env = {
    ROUNDHOUSE_URL: url,
    ROUNDHOUSE_API_KEY: key,
    ROUNDHOUSE_OPERATOR_KEY: OPERATOR_KEY,
    ROUNDHOUSE_DATA: world.folder,
    KIBANA_API_KEY: world.client.key,
  };
  const command = ['--import', REPORT_CPU, CLI, name, ...args(world)];
  const startedAt = performance.now();
  const running = promisify(execFile)(process.execPath, command, { env, maxBuffer: 2 ** 26 });
  running.child.stdin.end(input);
  const { stderr } = await running;
  return { cpuMs: Number(stderr.trim().split('\n').at(-1)) / 1000, ms: performance.now() - startedAt };
}
