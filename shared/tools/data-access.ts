import type * as z from 'zod';
import type { JsonObject } from '../core/json.ts';
import type { Bindings } from '../esql/placeholders.ts';
import type { Table, TimeRange } from './result.ts';
import type { ToolContext } from './tool.ts';

type TableRequest = { query: string; limit: number; filter?: JsonObject; bindings?: Bindings };
type Question = { question: string; pattern: string; instructions: string; limit: number };

/** What the Security and Observability tools borrow from the data tools, which lie beside them. None of it reads the frozen tier. */
export interface DataAccess {
  argumentsOf<Shape extends z.ZodRawShape>(shape: () => Shape): z.ZodType<z.output<z.ZodObject<Shape>>>;
  /** Both ends as exact instants. */
  period(range: TimeRange, now: number): TimeRange;
  readTable(context: ToolContext, request: TableRequest): Promise<Table>;
  /** Has the model write a query that reads nothing outside the pattern, and runs it. */
  answer(context: ToolContext, question: Question): Promise<Table>;
}
