import * as z from 'zod';
import { anyGlob } from '../../../../shared/core/glob.ts';
import type { Json } from '../../../../shared/core/json.ts';
import { AnyObject, oneOrMany, parseRequest } from '../errors.ts';
import { textOf } from '../store/field-types.ts';
import { escapeRegex, luceneToRegex, wildcardToRegex } from '../values/regex.ts';
import {
  anyClause,
  boosted,
  type Clause,
  constant,
  onField,
  type SearchContext,
  type Searched,
} from './clause.ts';
import { type Compiler, fieldQuery, leafPaths, onPath, query, Scalar } from './compiler.ts';
import { hasAnyTerm, hasTermLike, inRange } from './exact.ts';
import { Boost, matchTerm } from './full-text.ts';

const Term = z.strictObject({ value: Scalar, case_insensitive: z.boolean().optional(), boost: Boost });
const Bound = Scalar.nullable().optional();

function patternQuery(toRegex: (text: string) => string, toGlob?: (text: string) => string): Compiler {
  return fieldQuery('value', Term, (path, { value, case_insensitive, boost }, context) => {
    const text = textOf(value) ?? '';
    const search = (searched: Searched) => constant(hasTermLike(searched, toRegex(text), case_insensitive));
    return boosted(onPath(context, path, search, toGlob && [toGlob(text)]), boost);
  });
}

function terms(path: string, values: Json[], boost: number | undefined, context: SearchContext): Clause {
  return constant(
    onPath(context, path, (searched) => constant(hasAnyTerm(searched, values)), values).where,
    boost,
  );
}

/** Queries on exact values. */
export const TERM_QUERIES: Record<string, Compiler> = {
  term: fieldQuery('value', Term, (path, { value, case_insensitive, boost }, context) => {
    const search = (searched: Searched) =>
      case_insensitive
        ? constant(hasTermLike(searched, escapeRegex(textOf(value) ?? ''), true))
        : matchTerm(context, searched, value);
    return boosted(onPath(context, path, search, [value]), boost);
  }),
  terms: (body, context, name) => {
    const { boost, ...field } = parseRequest(AnyObject, body, name);
    const compile = fieldQuery('values', z.strictObject({ values: z.array(Scalar) }), (path, { values }) =>
      terms(path, values, parseRequest(Boost, boost, name), context),
    );
    return compile(field, context, name);
  },
  ids: query(z.strictObject({ values: oneOrMany(Scalar), boost: Boost }), ({ values, boost }, context) =>
    terms('_id', values, boost, context),
  ),
  range: fieldQuery(
    'value',
    z.strictObject({
      gt: Bound,
      gte: Bound,
      lt: Bound,
      lte: Bound,
      format: z.string().optional(),
      time_zone: z.string().optional(),
      boost: Boost,
    }),
    (path, range, context) =>
      constant(onPath(context, path, (searched) => constant(inRange(searched, range))).where, range.boost),
  ),
  exists: query(z.strictObject({ field: z.string(), boost: Boost }), ({ field, boost }, context) => {
    if (['_id', '_index', '_tier'].includes(field)) return constant('TRUE', boost);
    const matches = anyGlob([field, `${field}.*`]);
    const isSet = (searched: Searched) =>
      constant(
        searched.value.type === 'unsupported' ? inRange(searched, {}) : `${searched.value} IS NOT NULL`,
      );
    return constant(
      anyClause(leafPaths(context, ({ path }) => matches(path)).map((path) => onField(context, path, isSet)))
        .where,
      boost,
    );
  }),
  prefix: patternQuery(
    (text) => `${escapeRegex(text)}.*`,
    (text) => `${text}*`,
  ),
  wildcard: patternQuery(wildcardToRegex, (text) => text),
  regexp: patternQuery(luceneToRegex),
};
