// Where our converse function spends its time, by package and by source file.
import { existsSync, readFileSync } from 'node:fs';
import { SourceMap } from 'node:module';
import { join } from 'node:path';
import { conversation, OURS } from './conversation.ts';
import { sum } from './statistics.ts';

const SHOWN = 25;
const WARM_UP_ROUNDS = 150;
const PROFILED_ROUNDS = 150;

function sourceFinder() {
  const maps = new Map();
  return ({ url, lineNumber, columnNumber, functionName }) => {
    if (!url.startsWith('file:')) return url || `native: ${functionName}`;
    const map = new URL(`${url}.map`);
    if (!maps.has(url))
      maps.set(url, existsSync(map) && new SourceMap(JSON.parse(readFileSync(map, 'utf8'))));
    if (!maps.get(url)) return 'the bundle';
    const { originalSource = 'the bundle' } = maps.get(url).findEntry(lineNumber, columnNumber);
    return originalSource.replace(/^.*(?:node_modules\/|\/(?=(?:shared|functions)\/))/, '');
  };
}

function groupOf(source) {
  if (/^@(aws|smithy)/.test(source)) return 'AWS SDK';
  if (/^(shared|functions)\//.test(source)) return 'Roundhouse';
  return /^node:|^native: (?!\()/.test(source) ? 'Node' : /^(@[^/]+\/)?[^/]+/.exec(source)[0];
}

function print(title, samples, rounds, nameOf) {
  const totals = [...Map.groupBy(samples, ({ source }) => nameOf(source))]
    .map(([name, own]) => ({ name, ms: sum(own.map(({ ms }) => ms)) / rounds }))
    .sort((a, b) => b.ms - a.ms);
  console.log(`\n${title}: ${sum(totals.map(({ ms }) => ms)).toFixed(1)} ms`);
  for (const { name, ms } of totals.slice(0, SHOWN)) console.log(`${ms.toFixed(2).padStart(8)}  ${name}`);
}

async function profiled(rig, client, title, skipped, rounds) {
  const file = join(rig.directory, 'converse.cpuprofile');
  const flags = ['--cpu-prof', '--cpu-prof-interval=250', `--cpu-prof-dir=${rig.directory}`];
  let from = 0n;
  {
    await using instance = await rig.start(OURS, [...flags, '--cpu-prof-name=converse.cpuprofile']);
    for (let round = 0; round < skipped + rounds; round++) {
      if (round > 0 && round === skipped) from = process.hrtime.bigint() / 1000n;
      await conversation(rig, client, round).ask(instance);
    }
  }
  const { nodes, samples, timeDeltas, startTime } = JSON.parse(readFileSync(file, 'utf8'));
  const sourceOf = sourceFinder();
  const sources = new Map(nodes.map(({ id, callFrame }) => [id, sourceOf(callFrame)]));
  let at = startTime;
  const busy = samples.flatMap((id, index) => {
    at += timeDeltas[index];
    const source = sources.get(id);
    // A long gap between samples is time that another process had.
    return at < from || source === 'native: (idle)'
      ? []
      : { source, ms: Math.min(timeDeltas[index], 500) / 1000 };
  });
  print(`${title}, by package`, busy, rounds, groupOf);
  print(`${title}, by file`, busy, rounds, (source) => source);
}

export async function printProfiles(rig, client) {
  await profiled(rig, client, 'A cold start and its round', 0, 1);
  await profiled(rig, client, 'A warm first round', WARM_UP_ROUNDS, PROFILED_ROUNDS);
}
