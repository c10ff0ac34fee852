import type { Result, Table, TimeRange } from '../tools/result.ts';
import type { Dataset } from './dataset.ts';

/** A table under a line that says what it holds and for when. */
export function titled(
  table: Table,
  title: string,
  period: TimeRange,
  ...remarks: (string | undefined)[]
): Result {
  const heading = `${title}, ${period.from} to ${period.to}${table.values.length === 0 ? ': none' : ''}.`;
  const notes = [heading, ...remarks.filter((remark) => remark !== undefined), ...(table.notes ?? [])];
  return { type: 'esql_results', data: { ...table, time_range: period, notes } };
}

/** The same for a tool's only table, which says when there last was data if it is empty. */
export const report = async (dataset: Dataset, table: Table, title: string, period: TimeRange) => [
  titled(table, title, period, table.values.length === 0 ? await dataset.newestNote() : undefined),
];
