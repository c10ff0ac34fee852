import * as z from 'zod';
import { anyGlob } from '../../../../shared/core/glob.ts';
import { isJsonObject, type Json, type JsonObject } from '../../../../shared/core/json.ts';
import { AnyObject, oneOrMany, parseRequest } from '../errors.ts';
import { dateFormat, ISO_FORMAT } from '../values/dates.ts';
import { textOf } from './field-types.ts';

const SLASHED_FORMAT = 'yyyy/MM/dd HH:mm:ss||yyyy/MM/dd';
const DEFAULTS: Record<string, JsonObject> = {
  string: { type: 'text', fields: { keyword: { type: 'keyword', ignore_above: 256 } } },
  double: { type: 'float' },
};

const Patterns = oneOrMany(z.string()).default(['*']).transform(anyGlob);
const Templates = z.array(
  z.record(
    z.string(),
    z.strictObject({
      match_mapping_type: Patterns,
      match: Patterns,
      path_match: Patterns,
      mapping: AnyObject,
    }),
  ),
);

function detect(value: Json, detectsDates: boolean): [kind: string, format?: string] {
  if (isJsonObject(value)) return ['object'];
  if (typeof value === 'boolean') return ['boolean'];
  if (typeof value !== 'string') return [/^-?\d+$/.test(textOf(value) ?? '') ? 'long' : 'double'];
  const isDate = (format: string) =>
    detectsDates && /^\d{4}[-/]/.test(value) && dateFormat(format).parse(value) !== undefined;
  if (isDate(ISO_FORMAT)) return ['date'];
  return isDate(SLASHED_FORMAT) ? ['date', `${SLASHED_FORMAT}||epoch_millis`] : ['string'];
}

/** Chooses the mapping of a field that a document brings, by an index's top-level mapping parameters. */
export function dynamicMapper(root: JsonObject): (path: string, value: Json) => JsonObject {
  const templates = parseRequest(Templates, root.dynamic_templates ?? [], 'dynamic_templates').flatMap(
    (named) => Object.values(named),
  );
  return (path, value) => {
    const [kind, format] = detect(value, root.date_detection !== false);
    const fallback = DEFAULTS[kind] ?? (format ? { type: kind, format } : { type: kind });
    const name = path.slice(path.lastIndexOf('.') + 1);
    const template = templates.find(
      (one) => one.match_mapping_type(kind) && one.match(name) && one.path_match(path),
    );
    return template ? { type: fallback.type, ...template.mapping } : fallback;
  };
}
