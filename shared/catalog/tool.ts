import * as z from 'zod';
import type { JsonObject } from '../core/json.ts';
import { Labels } from './agent.ts';
import { EsqlToolConfig, IndexSearchToolConfig } from './data-tool-config.ts';

export const MAX_DESCRIPTION = 20_000;

const Id = z.string().min(1).max(256);

export const Confirmation = z.strictObject({ askUser: z.enum(['never', 'once', 'always']).optional() });

/** None of these adds a default: clients compare what they read with what they wrote. */
export const ToolBehaviour = z.discriminatedUnion(
  'type',
  [
    z.object({ type: z.literal('esql'), configuration: EsqlToolConfig }),
    z.object({ type: z.literal('index_search'), configuration: IndexSearchToolConfig }),
    z.object({
      type: z.literal('workflow'),
      configuration: z.strictObject({ workflow_id: Id, wait_for_completion: z.boolean().optional() }),
    }),
    z.object({ type: z.literal('mcp'), configuration: z.strictObject({ connector_id: Id, tool_name: Id }) }),
  ],
  'must be esql, index_search, workflow or mcp',
);
export type ToolBehaviour = z.infer<typeof ToolBehaviour>;

export const ToolUpdate = z.strictObject({
  description: z.string().max(MAX_DESCRIPTION).optional(),
  tags: Labels.optional(),
  configuration: z.record(z.string(), z.unknown()).optional(),
  confirmation: Confirmation.optional(),
});
export type ToolUpdate = z.infer<typeof ToolUpdate>;

export const ToolCreation = ToolUpdate.required({ configuration: true }).extend({
  id: z.string(),
  type: z.enum(['esql', 'index_search', 'workflow', 'mcp']),
});
export type ToolCreation = z.infer<typeof ToolCreation>;

/** A tool of an MCP server, as the server described it. */
export type RemoteTool = {
  name: string;
  description: string;
  schema: JsonObject;
  readOnly: boolean;
  /** The connector's when the server was asked. */
  binding: string;
};

/** An MCP tool keeps its server's description of it, so that listing and equipping it need no network. */
export type ResolvedBehaviour =
  | Exclude<ToolBehaviour, { type: 'mcp' }>
  | (Extract<ToolBehaviour, { type: 'mcp' }> & { remote: RemoteTool });

export type CustomTool = ResolvedBehaviour & {
  description: string;
  tags: string[];
  confirmation?: z.infer<typeof Confirmation>;
};

/** Whether every tool of its type only reads. */
export const onlyReads = ({ type }: Pick<CustomTool, 'type'>) => type === 'esql' || type === 'index_search';
