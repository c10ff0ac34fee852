// Definitions as files: KINDs/ID.yaml.
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join, parse } from 'node:path';
import { dump } from 'js-yaml';
import * as z from 'zod';
import { badRequest } from '../../../shared/core/errors.ts';
import type { JsonObject } from '../../../shared/core/json.ts';
import { validate } from '../../../shared/core/validate.ts';
import { messageOf } from '../api.ts';
import { readText, readYaml } from '../files.ts';
import { type Definition, KINDS, type Kind, labelOf } from './kinds.ts';

const DEFINITION_FILE = /^[^.].*\.(?:ya?ml|json)$/i;

export const tenantFolder = (folder: string, tenant: string) => join(folder, 'tenants', tenant);

/** As it is in a file, and in a diff. */
export const textOf = ({ kind, body }: Definition, sortKeys = false) =>
  kind.textField
    ? `${body[kind.textField]}`
    : dump(JSON.parse(JSON.stringify(body)), { lineWidth: -1, sortKeys });

function listFiles(folder: string) {
  return KINDS.flatMap((kind) => {
    const within = join(folder, `${kind.name}s`);
    const names = existsSync(within) ? readdirSync(within).filter((name) => DEFINITION_FILE.test(name)) : [];
    return names.sort().map((name) => ({ kind, id: parse(name).name, path: join(within, name) }));
  });
}

function readBody(kind: Kind, id: string, path: string): JsonObject {
  const Fields = z.looseObject({
    id: z.literal(id, "it must be the file's name, or be left out").optional(),
  });
  const { id: _, ...body } = kind.textField
    ? { id, [kind.textField]: readText(path).replaceAll('\r\n', '\n') }
    : readYaml(path, Fields);
  validate(kind.schema, body, '', `${path}: `);
  return body as JsonObject;
}

/** Fails with the faults of every file, so that nothing is applied from a folder that has any. */
export function readFolder(folder: string): Definition[] {
  const faults: string[] = [];
  const definitions = new Map<string, Definition>();
  for (const { kind, id, path } of listFiles(folder)) {
    try {
      if (definitions.has(labelOf({ kind, id })))
        throw badRequest(`${path}: another file defines ${kind.name} ${id} too.`);
      definitions.set(labelOf({ kind, id }), { kind, id, body: readBody(kind, id, path) });
    } catch (error) {
      faults.push(messageOf(error));
    }
  }
  if (faults.length > 0) throw badRequest(faults.join('\n'));
  return [...definitions.values()];
}

/** Returns the files that were written, and those of objects that are no longer there. */
export function writeFolder(folder: string, definitions: Definition[]) {
  const before = new Map(listFiles(folder).map((file) => [labelOf(file), file.path]));
  const written = definitions.map((definition) => {
    const { kind, id, body } = definition;
    if (/[/\\]|^\./.test(id)) throw badRequest(`The id of ${labelOf(definition)} cannot be a file's name.`);
    const path = before.get(labelOf(definition)) ?? join(folder, `${kind.name}s`, `${id}.yaml`);
    try {
      mkdirSync(parse(path).dir, { recursive: true });
      writeFileSync(
        path,
        /\.json$/i.test(path) && !kind.textField ? `${JSON.stringify(body, null, 2)}\n` : textOf(definition),
      );
    } catch (error) {
      throw badRequest(`${path} cannot be written (${(error as Error).message}).`);
    }
    return path;
  });
  return { written, stale: [...new Set(before.values()).difference(new Set(written))] };
}
