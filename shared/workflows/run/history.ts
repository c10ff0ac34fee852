// Each step's result, read from the entries.
import * as z from 'zod';
import { isoTime } from '../../core/clock.ts';
import { unknownOutcome } from './failure.ts';
import type { Run } from './fold.ts';
import { STATUSES, statusOf } from './listing.ts';

/** Past this, a page's remaining inputs and outputs are left out, to be asked for a step at a time. */
const PAGE_CHARS = 4_000_000;

export const StepErrorView = z.object({ type: z.string(), message: z.string() });

export const StepExecution = z
  .object({
    id: z
      .string()
      .describe('Its number in the run, from 1. Each attempt and each item of a loop has its own.'),
    parentId: z
      .string()
      .optional()
      .describe('The branch or loop that it is in, or the step whose fallback it is.'),
    stepId: z.string().describe("The step's name."),
    stepType: z.string(),
    status: z.enum([...STATUSES, 'skipped']),
    startedAt: z.string(),
    finishedAt: z.string().optional(),
    executionTimeMs: z.number().optional(),
    input: z.unknown().optional(),
    output: z.unknown().optional(),
    error: StepErrorView.optional(),
    conversationId: z.string().optional().describe("An agent step's conversation."),
    truncated: z.boolean().optional().describe('The input and output are left out. Ask for a smaller page.'),
  })
  .meta({ id: 'WorkflowStepExecution' });
export type StepExecution = z.infer<typeof StepExecution>;

/** The steps numbered `first` to `last`, in the order they began. */
export async function readSteps(run: Run, first = 1, last = Infinity): Promise<StepExecution[]> {
  const { state, slot } = run.head;
  const steps: StepExecution[] = [];
  /** The latest step at each depth. */
  let stack: StepExecution[] = [];
  let depth = 0;
  let count = 0;
  let lastWrite: StepExecution | undefined;

  function close(from: number, at: number, result: Partial<StepExecution>) {
    for (const step of stack.slice(from).filter(({ finishedAt }) => !finishedAt))
      Object.assign(step, result, {
        finishedAt: isoTime(at),
        executionTimeMs: at - Date.parse(step.startedAt),
      });
  }

  for await (const { events, at } of run.entries(1, slot)) {
    for (const event of events) {
      if ('depth' in event) depth = event.depth;
      if (event.type === 'step_started' || event.type === 'step_skipped') {
        const { step: stepId, stepType } = event;
        const step: StepExecution = {
          id: `${++count}`,
          parentId: stack[depth - 1]?.id,
          stepId,
          stepType,
          status: 'running',
          startedAt: isoTime(at),
        };
        stack = [...stack.slice(0, depth), step];
        if (count >= first && count <= last) steps.push(step);
        if (event.type === 'step_skipped') close(depth, at, { status: 'skipped' });
        else Object.assign(step, { input: event.input, conversationId: event.round?.conversationId });
        if (event.type === 'step_started' && event.writes) lastWrite = step;
      }
      if (event.type === 'entered') depth++;
      if (event.type === 'step_finished') close(depth, at, { status: 'completed', output: event.output });
      if (event.type === 'left') close(depth, at, { status: 'completed', output: event.summary });
      if (event.type === 'step_failed')
        close(depth, at, {
          status: event.error.type === 'timeout' ? 'timed_out' : 'failed',
          error: event.error,
        });
      if (event.type === 'ended') {
        if (lastWrite && !lastWrite.finishedAt)
          lastWrite.error = unknownOutcome('The run ended before this step did.');
        close(0, at, { status: event.outcome.status });
      }
    }
    if (count >= last && steps.every(({ finishedAt }) => finishedAt)) break;
  }
  const latest = stack[depth];
  if (latest && !latest.finishedAt) latest.status = statusOf(state);
  return steps;
}

export function withinPage(steps: readonly StepExecution[]): StepExecution[] {
  let chars = 0;
  return steps.map((step, index) => {
    if (chars <= PAGE_CHARS) chars += JSON.stringify(step).length;
    return chars <= PAGE_CHARS || index === 0
      ? step
      : { ...step, input: undefined, output: undefined, truncated: true };
  });
}
