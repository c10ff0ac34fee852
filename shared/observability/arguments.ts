// The arguments that the tools share, and what they select.
import * as z from 'zod';
import { MINUTE } from '../core/clock.ts';
import type { DataAccess } from '../tools/data-access.ts';
import type { TimeRange } from '../tools/result.ts';
import type { ToolContext } from '../tools/tool.ts';
import type { Dataset } from './dataset.ts';
import { allOf, type Filter } from './filters.ts';

export const name = () => z.string().max(1_024).optional();
export const limit = (byDefault: number) => z.int().min(1).max(500).default(byDefault);

export const periodArguments = () => ({
  start: z.string().max(64).optional().describe('ISO 8601, or like now-24h (the default)'),
  end: z.string().max(64).optional(),
});

export const originArguments = () => ({ serviceName: name(), environment: name(), hostName: name() });

type Origin = { serviceName?: string; environment?: string; hostName?: string };

export const fromOrigin = (dataset: Dataset, { serviceName, environment, hostName }: Origin): Filter =>
  allOf(
    dataset.is('service', serviceName),
    dataset.is('environment', environment),
    dataset.is('host', hostName),
  );

/** The period asked for, or else the one on the user's screen, or else the 24 hours before its end. */
export function periodOf(
  data: DataAccess,
  context: ToolContext,
  { start, end }: { start?: string; end?: string },
) {
  const now = context.now();
  if (!start && !end && context.timeRange) return data.period(context.timeRange, now);
  const { to } = data.period({ from: end || 'now', to: end || 'now' }, now);
  return data.period({ from: start || data.period({ from: 'now-24h', to }, Date.parse(to)).from, to }, now);
}

export const minutesIn = ({ from, to }: TimeRange) => Math.max(1, Date.parse(to) - Date.parse(from)) / MINUTE;

const ROUND_MINUTES = [1, 5, 10, 30, 60, 180, 360, 720, 1_440];

/** A round number of minutes that cuts the period into about this many parts at most. */
export function stepMinutes(period: TimeRange, parts: number): number {
  const least = minutesIn(period) / parts;
  return ROUND_MINUTES.find((minutes) => minutes >= least) ?? Math.ceil(least / 1_440) * 1_440;
}
