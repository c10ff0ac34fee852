import * as z from 'zod';
import { anyGlob } from '../../../../shared/core/glob.ts';
import { isJsonObject, type Json } from '../../../../shared/core/json.ts';
import { AnyObject, EsError, parseRequest, unsupported } from '../errors.ts';
import { anyOf, share } from '../sql/text.ts';
import { Value } from '../sql/value.ts';
import { type Index, tierOf } from '../store/cluster.ts';
import { isContainer, textOf } from '../store/field-types.ts';
import { inIndices } from '../store/indices.ts';
import type { Field } from '../store/mapping.ts';
import { qualify } from '../store/resolve.ts';
import { type Clause, constant, onField, type SearchContext, type Searched, scoresOf } from './clause.ts';
import { cannotQuery } from './exact.ts';

export type Compiler = (body: Json, context: SearchContext, name: string) => Clause;

const MAX_FIELDS = 1024;
export const malformed = (reason: string) => new EsError(400, 'parsing_exception', reason);

export const Scalar = z.custom<Json>(
  (value) => textOf(value as Json) !== undefined,
  'must be a string, number or boolean',
);
const ID: Field = { path: '_id', type: 'keyword', options: {} };

export function query<T>(
  schema: z.ZodType<T>,
  compile: (body: T, context: SearchContext) => Clause,
): Compiler {
  return (body, context, name) => compile(parseRequest(schema, body, name), context);
}

/** For the form `{field: options}`, where a bare value is short for the option named by `shorthand`. */
export function fieldQuery<T>(
  shorthand: string,
  schema: z.ZodType<T>,
  compile: (path: string, options: T, context: SearchContext) => Clause,
): Compiler {
  return (body, context, name) => {
    const [first, second] = Object.entries(parseRequest(AnyObject, body, name));
    if (!first || second) throw malformed(`[${name}] query takes exactly one field`);
    const [path, options] = first;
    return compile(
      path,
      parseRequest(schema, isJsonObject(options) ? options : { [shorthand]: options }, name),
      context,
    );
  };
}

/** Like `onField`, and knows metadata too. `_index` and `_tier` are settled at once, by `patterns`. */
export function onPath(
  context: SearchContext,
  path: string,
  search: (searched: Searched) => Clause,
  patterns?: Json[],
): Clause {
  const { indices, remote } = context;
  if (path === '_id')
    return constant(search({ field: ID, value: new Value('keyword', 'id'), indices }).where);
  if (path !== '_index' && path !== '_tier') return onField(context, path, search);
  if (!patterns) throw unsupported(`this kind of query on [${path}]`);
  const namesOf = (index: Index) =>
    path === '_tier'
      ? [tierOf(index)]
      : [index.name, index.dataStream ?? [], Object.keys(index.aliases)]
          .flat()
          .map((name) => qualify(remote, name));
  const matches = anyGlob(patterns.map((pattern) => textOf(pattern) ?? ''));
  const matching = indices.filter((index) => namesOf(index).some(matches));
  return constant(matching.length === indices.length ? 'TRUE' : inIndices(matching));
}

export function leafPaths({ indices }: SearchContext, wanted: (field: Field) => boolean): string[] {
  const paths = new Set<string>();
  for (const { fields } of indices)
    for (const field of fields) if (!isContainer(field) && wanted(field)) paths.add(field.path);
  if (paths.size > MAX_FIELDS)
    throw cannotQuery(`field expansion matches too many fields, limit: ${MAX_FIELDS}, got: ${paths.size}`);
  return [...paths];
}

export function bestOf(clauses: Clause[], tieBreaker = 0): Clause {
  const score = async () =>
    share(
      `[0::DOUBLE, ${await scoresOf(clauses)}]`,
      (all) => `list_max(${all}) * ${1 - tieBreaker} + list_sum(${all}) * ${tieBreaker}`,
    );
  return { where: anyOf(clauses.map(({ where }) => where)), score };
}
