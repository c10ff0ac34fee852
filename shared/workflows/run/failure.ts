// What follows from a failure: a retry, then a fallback, then `continue`, and else the same for the step around.
import { parseDuration } from '../language/duration.ts';
import type { RunEvent, StepError } from './events.ts';
import type { Place } from './position.ts';

export interface Failing {
  /** Ends at the step that fails. */
  places: readonly Place[];
  error: StepError;
  /** Turns a delay into the time at which to wake. */
  after(ms: number): number;
}

export const unknownOutcome = (cause: string): StepError => ({
  type: 'unknown_outcome',
  message: `${cause} The outcome is unknown: it may or may not have taken effect, so it was not sent again.`,
});

/** `cause` names the step where the failure began. */
export function fail(failing: Failing, cause = failing.places.at(-1)?.step?.name): RunEvent[] {
  const { places, error, after } = failing;
  const place = places.at(-1);
  if (!place?.step) {
    const status = error.type === 'timeout' ? 'timed_out' : 'failed';
    return [{ type: 'ended', outcome: { status, error, step: cause } }];
  }
  const { depth, step, attempt, inside, onFailure } = place;
  const failed: RunEvent = { type: 'step_failed', depth, step: step.name, error };
  if (inside?.part === 'fallback')
    return [failed, ...fail({ ...failing, places: places.slice(0, -1) }, cause)];

  const { retry, fallback } = onFailure;
  // An agent that ran out of time may have made some of its changes.
  const mayRepeat = error.type === 'error' || (error.type === 'timeout' && step.type !== 'ai.agent');
  if (retry && mayRepeat && attempt <= retry['max-attempts']) {
    const wait = retry.delay && ({ for: 'retry', until: after(parseDuration(retry.delay)) } as const);
    return [failed, { type: 'retrying' }, ...(wait ? [{ type: 'parked', wait } as const] : [])];
  }
  return [
    failed,
    ...(fallback
      ? [{ type: 'entered', inside: { part: 'fallback', error } } as const]
      : giveUp(failing, cause)),
  ];
}

/** For a step whose retries and fallback are used up. */
export function giveUp(failing: Failing, cause = failing.places.at(-1)?.step?.name): RunEvent[] {
  const place = failing.places.at(-1);
  return place?.onFailure.continue
    ? [{ type: 'continued', depth: place.depth }]
    : fail({ ...failing, places: failing.places.slice(0, -1) }, cause);
}
