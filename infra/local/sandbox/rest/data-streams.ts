import * as z from 'zod';
import { glob } from '../../../../shared/core/glob.ts';
import {
  AnyObject,
  EsError,
  illegalArgument,
  indexNotFound,
  notFound,
  oneOrMany,
  unsupported,
} from '../errors.ts';
import type { Shelf } from '../store/database.ts';
import { combine, deleteIndices, rollOver } from '../store/indices.ts';
import { IndexBody } from './indices.ts';
import { ACKNOWLEDGED, bodyOf, listOf, type Request, route } from './route.ts';

const Template = z.strictObject({
  index_patterns: oneOrMany(z.string()),
  template: IndexBody.optional(),
  data_stream: z.strictObject({}).optional(),
  priority: z.int().nonnegative().optional(),
  version: z.int().optional(),
  _meta: AnyObject.optional(),
});

function named<T>(shelf: Shelf<T>, { path }: Request, absent: (name: string) => EsError): [string, T][] {
  const patterns = listOf(path.name ?? '*');
  const unknown = patterns.find((pattern) => !pattern.includes('*') && !shelf.has(pattern));
  if (unknown) throw absent(unknown);
  return [...shelf].filter(([name]) => patterns.some((pattern) => glob(pattern)(name)));
}

const templatesNamed = (request: Request) =>
  named(request.cluster.templates, request, (name) =>
    notFound(`index template matching [${name}] not found`),
  );
const streamsNamed = (request: Request) => named(request.cluster.dataStreams, request, indexNotFound);

export const dataStreamRoutes = [
  route('PUT|POST /_index_template/{name}', [], (request) => {
    const { cluster, path } = request;
    const template = bodyOf(Template, request);
    if (template.data_stream && template.template?.aliases) throw unsupported('aliases of data streams');
    combine([template.template]);
    return cluster.database.write(({ put }) => {
      put(cluster.templates, path.name ?? '', template);
      return ACKNOWLEDGED;
    });
  }),

  route('GET /_index_template /_index_template/{name}', [], (request) => ({
    index_templates: templatesNamed(request).map(([name, template]) => ({
      name,
      index_template: { ...template, composed_of: [] },
    })),
  })),

  route('DELETE /_index_template/{name}', [], (request) =>
    request.cluster.database.write(({ put }) => {
      for (const [name] of templatesNamed(request)) {
        const user = [...request.cluster.dataStreams].find(([, { template }]) => template === name);
        if (user)
          throw illegalArgument(
            `unable to remove composable templates [${name}] as they are in use by a data streams [${user[0]}]`,
          );
        put(request.cluster.templates, name);
      }
      return ACKNOWLEDGED;
    }),
  ),

  route('PUT /_data_stream/{name}', [], ({ cluster, path: { name = '' } }) =>
    cluster.database.write((transaction) => {
      if (cluster.dataStreams.has(name))
        throw new EsError(400, 'resource_already_exists_exception', `data_stream [${name}] already exists`);
      rollOver(transaction, cluster, name);
      return ACKNOWLEDGED;
    }),
  ),

  route('GET /_data_stream /_data_stream/{name}', ['expand_wildcards'], (request) => ({
    data_streams: streamsNamed(request).map(([name, { indices, generation, template }]) => ({
      name,
      timestamp_field: { name: '@timestamp' },
      indices: indices.map((index) => ({
        index_name: index,
        index_uuid: request.cluster.indices.get(index)?.settings['index.uuid'],
      })),
      generation,
      status: 'GREEN',
      template,
      hidden: false,
      system: false,
    })),
  })),

  route('DELETE /_data_stream/{name}', ['expand_wildcards'], (request) => {
    const { cluster } = request;
    return cluster.database.write(async (transaction) => {
      for (const [name, { indices }] of streamsNamed(request)) {
        transaction.put(cluster.dataStreams, name);
        await deleteIndices(
          transaction,
          cluster,
          indices.flatMap((index) => cluster.indices.get(index) ?? []),
        );
      }
      return ACKNOWLEDGED;
    });
  }),

  route('POST /{index}/_rollover', [], (request) => {
    const {
      cluster,
      path: { index: name = '' },
    } = request;
    bodyOf(z.strictObject({}), request);
    return cluster.database.write((transaction) => {
      const oldIndex = cluster.dataStreams.get(name)?.indices.at(-1);
      if (!oldIndex) throw unsupported(`rolling over [${name}], which is not a data stream`);
      return {
        ...ACKNOWLEDGED,
        rolled_over: true,
        old_index: oldIndex,
        new_index: rollOver(transaction, cluster, name).name,
      };
    });
  }),
];
