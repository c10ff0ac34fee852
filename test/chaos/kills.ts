// Many clients, and two host processes on one set of services. Every few seconds one of them gets SIGKILL.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { mapLimited } from '../../shared/core/concurrency.ts';
import { cancels } from './cancels.ts';
import { check } from './checker.ts';
import { diceOf } from './dice.ts';
import { conversationId } from './scenarios.ts';
import { act, DOOR_NAMES } from './user.ts';
import { startWorld } from './world.ts';

const FULL = { tenants: 10, clients: 50, cancellers: 2, rounds: 1000, leaseSeconds: 8, minutes: 45 };
const SHORT = { tenants: 3, clients: 6, cancellers: 0, rounds: 30, leaseSeconds: 3, minutes: 5 };
const ROUNDS_IN_A_CONVERSATION = 10;
const PLAYS = ['reads', 'reads', 'approval', 'approval', 'everything'];

/** A process that has loaded its code, so that the gap after a kill is short. */
async function standBy(world) {
  const env = { AWS_EC2_METADATA_DISABLED: 'true', NODE_COMPILE_CACHE: join(world.directory, 'compiled') };
  const child = fork(join(import.meta.dirname, 'host.ts'), { env });
  const exit = once(child, 'exit');
  const kill = async () => {
    child.kill('SIGKILL');
    const [code, signal] = await exit;
    if (signal !== 'SIGKILL') throw new Error(`A host ended by itself, with ${signal ?? code}.`);
  };
  world.defer(kill);
  const told = (what) =>
    Promise.race([
      new Promise((resolve) => child.on('message', (it) => it[what] && resolve(it[what]))),
      exit.then(kill),
    ]);
  child.on('message', world.hear);
  await told('loaded');
  return {
    kill,
    async serve(place) {
      child.send(world.fleetOptions);
      world.urls[place] = await told('url');
    },
  };
}

async function killUntil(stop, world, hosts, dice, tally) {
  for (;;) {
    const [next] = await Promise.all([standBy(world), sleep(2000 + 3000 * dice.chance('wait', tally.kills))]);
    if (stop.aborted) return;
    const place = dice.pick([0, 1], 'victim', tally.kills);
    await hosts[place].kill();
    tally.kills++;
    hosts[place] = next;
    await next.serve(place);
  }
}

export async function* kills({ seed, short, rounds }) {
  const size = { ...(short ? SHORT : FULL), ...(rounds && { rounds: Number(rounds) }) };
  const dice = diceOf(seed);
  await using world = await startWorld(size);
  const hosts = await Promise.all([standBy(world), standBy(world)]);
  await Promise.all(hosts.map((host, place) => host.serve(place)));
  const addTenants = (length) => mapLimited(Array.from({ length }), 1, () => world.addTenant());
  const tenants = await addTenants(size.tenants);
  // Each has a tenant to itself, in which it can tell whether a cancel has freed the seat.
  const cancellers = await addTenants(size.cancellers);

  const deadline = AbortSignal.timeout(size.minutes * 60_000);
  let answered = 0;
  const talk = (client) =>
    act(world, tenants[client % size.tenants], deadline, async (user) => {
      for (let round = 0; round < size.rounds / size.clients; round++) {
        const id = conversationId(
          Math.floor(client / size.tenants),
          Math.floor(round / ROUNDS_IN_A_CONVERSATION),
        );
        const doors = ['first', 'later'].map((turn) => dice.pick(DOOR_NAMES, client, round, turn));
        await user.converse(id, dice.pick(PLAYS, client, round), doors);
        if (++answered % 100 === 0) console.log(`     kills: ${answered} answered`);
      }
    });
  const talked = new AbortController();
  const tally = { kills: 0 };
  const keepCancelling = (tenant) =>
    act(world, { ...tenant, aimedStrikes: () => tally.kills }, deadline, async (user, own) => {
      for (let turn = 0; !talked.signal.aborted; turn++) await cancels(user, own, conversationId(turn));
    });
  await Promise.all([
    killUntil(talked.signal, world, hosts, dice, tally),
    ...cancellers.map(keepCancelling),
    Promise.all(Array.from({ length: size.clients }, (_, client) => talk(client))).finally(() =>
      talked.abort(),
    ),
  ]);
  for (const tenant of world.tenants.values()) await world.quiet(tenant, deadline);

  const { counts, ...checked } = await check(world);
  const messages = tenants.flatMap(({ record }) => record.turns).length;
  yield { ...checked, counts: { messages, faults: tally.kills, ...counts } };
}
