export const DAY = 86_400_000;
export const MILLI = 1_000_000n;

/** What a date's text says. Months count from 1, and `offset` is minutes east of UTC. */
export interface DateParts {
  year?: number;
  month?: number;
  day?: number;
  hour?: number;
  minute?: number;
  second?: number;
  nano?: number;
  offset?: number;
}

export function utcMillis(year: number, month = 1, day = 1): number {
  return new Date(0).setUTCFullYear(year, month - 1, day);
}

const daysInMonth = (year: number, month: number) =>
  (utcMillis(year, month + 1) - utcMillis(year, month)) / DAY;

/** Nanoseconds since 1970. With `roundUp`, a missing time of day takes its last value, as in a range's end. */
export function toInstant(parts: DateParts, roundUp = false): bigint | undefined {
  const { year = 1970, month = 1, day = 1, offset = 0 } = parts;
  const [lastHour, lastMinute, lastNano] = roundUp ? [23, 59, 999_999_999] : [0, 0, 0];
  const { hour = lastHour, minute = lastMinute, second = lastMinute, nano = lastNano } = parts;
  const dayExists = month >= 1 && month <= 12 && day >= 1 && (day <= 28 || day <= daysInMonth(year, month));
  if (!dayExists || hour > 23 || minute > 59 || second > 59) return undefined;
  const millis = utcMillis(year, month, day) + ((hour * 60 + minute - offset) * 60 + second) * 1000;
  return Number.isNaN(millis) ? undefined : BigInt(millis) * MILLI + BigInt(nano);
}

export const toMillis = (nanos: bigint) => (nanos < 0n ? nanos - MILLI + 1n : nanos) / MILLI;

export const parseFraction = (digits: string) => Number(digits.padEnd(9, '0'));

/** Minutes east of UTC for `Z`, `UTC`, `+02`, `+0200` or `+02:00`. */
export function parseOffset(text: string): number | undefined {
  if (text === 'Z' || text === 'UTC' || text === 'GMT') return 0;
  const [, sign, hours, minutes = 0] = /^([+-])(\d\d)(?::?(\d\d))?$/.exec(text) ?? [];
  return sign ? (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) : undefined;
}

/** Keeps the day of the month where it can: a month after 31 January is the end of February. */
export function addMonths(millis: number, months: number): number {
  const date = new Date(millis);
  const [year, month] = [date.getUTCFullYear(), date.getUTCMonth() + 1 + months];
  return date.setUTCFullYear(year, month - 1, Math.min(date.getUTCDate(), daysInMonth(year, month)));
}
