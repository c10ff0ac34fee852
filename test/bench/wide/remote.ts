// What a tenant's connectors and plugins reach: an OAuth provider, an MCP server and a plugin's archive.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { listen } from '../../../infra/local/listen.ts';
import { zipOf } from '../../support/zip.ts';
import { wordsOf } from '../workload.ts';

export const pluginOf = (name, instructions) =>
  zipOf({
    '.claude-plugin/plugin.json': JSON.stringify({ name, version: '1.0.0' }),
    'skills/triage/SKILL.md': `---\nname: Triage\ndescription: Sorts alerts\n---\n${instructions}`,
  });

function mcpResult(method, count) {
  if (method === 'initialize') {
    const serverInfo = { name: 'stand-in', version: '1' };
    return { protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo };
  }
  const inputSchema = { type: 'object', properties: { key: { type: 'string' } } };
  const tool = (_, n) => ({ name: `remote_${n}`, description: wordsOf(n, 20).join(''), inputSchema });
  return method === 'tools/list' ? { tools: Array.from({ length: count }, tool) } : undefined;
}

/** It serves `/token`, `/mcp/{tools}` and `/plugin/{words}/{name}.zip`. */
export const startRemote = () =>
  listen(
    createServer(async (request, response) => {
      const [, service, size, name] = request.url.split('/');
      const body = await text(request);
      const json = (value) =>
        response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(value));
      if (service === 'token') return json({ access_token: randomUUID(), expires_in: 3600 });
      if (service === 'plugin')
        return response.end(pluginOf(name.replace('.zip', ''), wordsOf(0, Number(size)).join('')));
      if (request.method !== 'POST') return response.writeHead(405).end();
      const { id, method } = JSON.parse(body);
      if (id === undefined) return response.writeHead(202).end();
      const result = mcpResult(method, Number(size));
      json({ jsonrpc: '2.0', id, ...(result ? { result } : { error: { code: -32601, message: method } }) });
    }),
  );
