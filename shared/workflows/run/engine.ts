import { PlatformError } from '../../core/errors.ts';
import type { Telemetry } from '../../core/telemetry.ts';
import type { Reach } from '../steps/action.ts';
import type { RunRequest } from './events.ts';
import { Move, type RunRunner } from './move.ts';

/** Steps that touch nothing outside share a write. They never yield, so the lease's timer cannot do it. */
const MOVES_PER_WRITE = 40;
const LONGEST_UNWRITTEN_MS = 250;

/**
 * Runs a workflow from wherever it stands, for as long as this runner holds the lease. Like a round, it reads
 * each move off the fold and never throws: the run ends, parks, is handed off, or is left to the watchdog.
 */
export async function runWorkflow(
  runner: RunRunner,
  log: Telemetry,
  reachAs: (request: RunRequest) => Promise<Reach>,
) {
  try {
    const { request } = runner.state;
    if (!request) return;
    runner.assertNotCrashing('run');
    const reach = await reachAs(request);
    while (!runner.signal.aborted) {
      if (runner.shortOfTime) return await runner.handOff();
      const since = performance.now();
      for (
        let moves = 0;
        moves < MOVES_PER_WRITE && performance.now() - since < LONGEST_UNWRITTEN_MS;
        moves++
      ) {
        runner.signal.throwIfAborted();
        await reach.recheck('step');
        await new Move(runner, request, reach).make();
      }
      await runner.commit();
    }
  } catch (error) {
    if (runner.signal.aborted) return;
    if (!(error instanceof PlatformError)) return log.error('run left for a take-over', error);
    const outcome = { status: 'failed', error: { type: 'error', message: error.message } } as const;
    await runner.commit({ type: 'ended', outcome }).catch(() => {});
  } finally {
    await runner.stop();
  }
}
