import * as z from 'zod';
import { deleteConversations } from '../../shared/runtime/manage-conversations.ts';
import { JSON_TYPE, Reply } from '../http/reply.ts';
import { route } from '../http/route.ts';
import { listOf, Success } from '../http/schemas.ts';
import { markdownOf } from './conversation-markdown.ts';
import { ConversationView, viewConversation } from './conversation-view.ts';
import { CONVERSATION, CONVERSATIONS } from './conversations.ts';
import { exportTenant } from './tenant-export.ts';
import { OWN_TENANT, requireTenant, TENANTS } from './tenants.ts';

const ExportQuery = z.object({
  after: z.string().max(200).optional().describe('From the last line of an export that has more.'),
});

const MARKDOWN_TYPE = { 'content-type': 'text/markdown; charset=utf-8' };

const download = (name: string, type: Record<string, string>, text: string) =>
  new Reply(200, { ...type, 'content-disposition': `attachment; filename="${name}"` }, text);

export const DATA_LIFECYCLE_ROUTES = [
  route({
    id: 'conversations.export',
    method: 'GET',
    path: `${CONVERSATION}/_export`,
    summary: 'Download a conversation as JSON or Markdown',
    access: 'read',
    query: z.object({ format: z.enum(['json', 'markdown']).default('json') }),
    response: ConversationView,
    async handle({ params, query }, scope) {
      const conversation = await scope.conversation(params.conversation_id);
      const view = await viewConversation(scope, conversation, { timeline: 'asides' });
      return query.format === 'json'
        ? download(`${view.id}.json`, JSON_TYPE, JSON.stringify(view))
        : download(`${view.id}.md`, MARKDOWN_TYPE, markdownOf(view));
    },
  }),
  route({
    id: 'conversations.bulk_delete',
    method: 'POST',
    path: `${CONVERSATIONS}/_bulk_delete`,
    summary: 'Delete many of your conversations; each has its own result',
    access: 'read',
    body: z.strictObject({ conversation_ids: z.array(z.string().max(256)).min(1).max(1000) }),
    response: listOf(
      Success.extend({
        id: z.string(),
        error: z.object({ status: z.number(), message: z.string() }).optional(),
      }),
    ),
    handle: async ({ body }, scope) => ({
      results: (await deleteConversations(scope, body.conversation_ids)).map(({ id, failure }) => ({
        id,
        success: !failure,
        error: failure && { status: failure.status, message: failure.message },
      })),
    }),
  }),
  route({
    id: 'tenant.export',
    method: 'GET',
    path: `${OWN_TENANT}/_export`,
    summary: 'Export your own tenant, without its secrets',
    access: 'tenantAdmin',
    query: ExportQuery,
    response: 'application/x-ndjson',
    handle: ({ query }, request) => exportTenant(request, request.caller.tenant, query.after),
  }),
  route({
    id: 'tenants.export',
    method: 'GET',
    path: `${TENANTS}/{id}/_export`,
    summary: 'Export a tenant, even a suspended one, without its secrets',
    access: 'operator',
    query: ExportQuery,
    response: 'application/x-ndjson',
    handle: async ({ params, query }, request) =>
      exportTenant(request, await requireTenant(request.platform, params.id), query.after),
  }),
];
