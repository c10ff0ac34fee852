import { glob } from '../../../../../shared/core/glob.ts';
import { isSpan } from '../../values/types.ts';
import { compile, type Scope } from '../expressions.ts';
import { Problem } from '../problem.ts';
import type { Assignment, Commands, NamePattern } from '../syntax/ast.ts';
import {
  type Column,
  findColumn,
  type Table,
  type Translation,
  usableColumn,
  withColumns,
} from '../table.ts';

/** Adds one column. A constant is worked out now, so that later commands can use it where one is needed. */
export async function assign({ name, expression }: Assignment, scope: Scope): Promise<Table> {
  const { table, translation } = scope;
  if (expression.kind === 'column') return withColumns(table, [[name, usableColumn(table, expression)]]);
  const value = await compile(expression, scope);
  if (isSpan(value.type))
    throw new Problem(
      `EVAL does not support type [${value.type}] as the return data type of expression [${expression.text}]`,
      expression,
    );
  const [wider, reference] = value.traits.foldable
    ? [table, await translation.fold(value)]
    : translation.compute(table, value);
  return withColumns(wider, [[name, { value: reference }]]);
}

export async function evaluate(
  { fields }: Commands['eval'],
  input: Table,
  translation: Translation,
): Promise<Table> {
  let table = input;
  for (const field of fields) table = await assign(field, { table, translation });
  return table;
}

export const row = (command: Commands['row'], table: Table, translation: Translation) =>
  evaluate(
    command,
    { ...table, relation: translation.step('SELECT 1'), unsearchableAfter: 'ROW' },
    translation,
  );

function matching(table: Table, { parts, ...place }: NamePattern): [string, Column][] {
  const [name = ''] = parts;
  if (parts.length === 1) return [[name, findColumn(table, { kind: 'column', name, ...place })]];
  const matches = glob(parts);
  const found = [...table.columns].filter(([candidate]) => matches(candidate));
  if (found.length === 0 && place.text !== '*')
    throw new Problem(`No matches found for pattern [${place.text}]`, place);
  return found;
}

/** A column goes where it is named most exactly, and among equals where it is named last. */
export function keep({ patterns }: Commands['keep'], table: Table): Table {
  const columns = new Map<string, Column>();
  const exactness = new Map<string, number>();
  for (const pattern of patterns) {
    const rank = pattern.parts.length === 1 ? 2 : Number(pattern.text !== '*');
    for (const [name, column] of matching(table, pattern)) {
      if (rank < (exactness.get(name) ?? 0)) continue;
      exactness.set(name, rank);
      columns.delete(name);
      columns.set(name, column);
    }
  }
  return { ...table, columns };
}

export function drop({ patterns }: Commands['drop'], table: Table): Table {
  const columns = new Map(table.columns);
  for (const pattern of patterns) for (const [name] of matching(table, pattern)) columns.delete(name);
  return { ...table, columns };
}

export function rename({ pairs }: Commands['rename'], table: Table): Table {
  let { columns } = table;
  for (const { from, to } of pairs) {
    findColumn({ columns }, from);
    const others = [...columns].filter(([name]) => name === from.name || name !== to);
    columns = new Map(others.map(([name, column]) => [name === from.name ? to : name, column]));
  }
  return { ...table, columns };
}
