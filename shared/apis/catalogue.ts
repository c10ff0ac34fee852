import { type ApiTarget, selects } from '../approvals/selectors.ts';
import { badRequest, PlatformError } from '../core/errors.ts';
import type { JsonObject } from '../core/json.ts';
import { abbreviate } from '../core/text.ts';
import { type ApiSource, namesOf, type Operation, type Parameter } from './operation.ts';
import { buildRequest, showRequest } from './request.ts';
import { search } from './search.ts';

const MOST_LISTED = 25;

const namespaceOf = (id: string) => (id.includes('.') ? id.slice(0, id.indexOf('.')) : undefined);

/** Everything that one target offers to one caller. */
export class Catalogue {
  readonly target: ApiTarget;
  readonly operations: readonly Operation[];
  readonly #sources: readonly ApiSource[];

  /** A name belongs to the first source that has it. */
  constructor(target: ApiTarget, sources: readonly ApiSource[]) {
    this.target = target;
    this.#sources = sources;
    const taken = new Set<string>();
    this.operations = sources
      .flatMap(({ operations }) => operations)
      .filter((operation) => {
        const isFree = !taken.has(operation.id);
        for (const name of namesOf(operation)) taken.add(name);
        return isFree;
      });
  }

  covered(selector: string): Operation[] {
    return this.operations.filter((operation) => namesOf(operation).some((name) => selects(selector, name)));
  }

  /** Says that a name is not known, and which are like it. */
  unknown(name: string): string {
    const offered = this.operations.filter(({ withheld }) => !withheld);
    const alike = search(offered, name).slice(0, 5);
    const hint = alike.length > 0 ? ` The nearest are ${alike.map(({ id }) => id).join(', ')}.` : '';
    return `The ${this.target} target has no API "${abbreviate(name, 100)}".${hint}`;
  }

  find(api: string): { operation: Operation; source: ApiSource } {
    const operation = this.operations.find((it) => namesOf(it).includes(api));
    const source = operation && this.#sources.find(({ operations }) => operations.includes(operation));
    if (!operation || !source) throw badRequest(`${this.unknown(api)} Search with discover_apis.`);
    return { operation, source };
  }

  discover(text = ''): JsonObject {
    const { target, operations } = this;
    const found = text.trim() ? search(operations, text) : operations;
    const listed = found.slice(0, MOST_LISTED);
    const needsDirection = found.length === 0 || (found === operations && listed.length < found.length);
    return {
      target,
      total: found.length,
      apis: listed.map(({ id, summary, withheld }) => ({
        api: id,
        name: id.slice(id.indexOf('.') + 1),
        namespace: namespaceOf(id),
        description: summary,
        unsupported_reason: withheld,
      })),
      note: listed.length < found.length ? `Only ${MOST_LISTED} are listed. Narrow the search.` : undefined,
      namespaces: needsDirection
        ? [...new Set(operations.flatMap(({ id }) => namespaceOf(id) ?? []))]
        : undefined,
    };
  }

  /**
   * Checks a call and builds its request, with no effects. `inQuery` names the parameters that are spelt for a
   * query string, such as `sort=price:desc`, which a body would read otherwise.
   */
  async prepare(api: string, params: JsonObject, inQuery: readonly string[] = []) {
    const { operation, source } = this.find(api);
    if (operation.withheld) {
      throw new PlatformError(
        'forbidden',
        `${operation.id} is not available to agents, even with approval. ${operation.withheld} A person can call it directly.`,
      );
    }
    const parameters = operation.parameters.map(
      (it): Parameter => (inQuery.includes(it.name) ? { ...it, in: 'query' } : it),
    );
    const request = buildRequest({ ...operation, parameters }, params, source.operations);
    const ready = await source.prepare(operation, request);
    return { ...ready, operation, server: source.name, show: () => showRequest(ready.request) };
  }
}

export type Catalogues = (target: ApiTarget) => Promise<Catalogue>;
