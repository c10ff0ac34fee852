import { describe, expect, it } from 'vitest';
import { useApp } from '../support/app.ts';
import { agent, written } from '../support/fixtures.ts';
import { index, yamlOf } from '../workflows/support.ts';
import { agentOf, approving } from './support.ts';

const app = useApp();

describe("an agent's selectors", () => {
  it.each([
    [{ elasticsearch: ['index', 'indices.creat'] }, 'elasticsearch.1'],
    [{ elasticsearch: ['nothing.*'] }, 'elasticsearch.0'],
    [{ elasticsearch: ['indices*'] }, 'elasticsearch.0'],
    [{ kibana: ['indices.create'] }, 'kibana.0'],
  ])('are refused when unknown: %j', async (selectors, field) => {
    const { status, body } = await app.admin.request('POST', '/agents', agent('wrong', approving(selectors)));
    expect(status).toBe(400);
    expect(body.message).toContain(`[request body.configuration.approvals.auto_approved_apis.${field}]`);
  });

  it('may name reads and withheld operations, so that an agent can be moved here as it is', async () => {
    const configuration = approving({ elasticsearch: ['search', 'security.*'], kibana: ['agent-builder.*'] });
    expect((await app.admin.post('/agents', agent('moved', configuration))).configuration).toMatchObject(
      configuration,
    );
  });
});

describe("a subagent's selectors", () => {
  async function delegate(auto_approved_apis) {
    const parent = await agentOf(app, app.admin, { subagent_ids: ['_self'] });
    return parent.call('run_subagent', {
      agent_id: '_self',
      description: 'Tidy',
      prompt: 'Tidy.',
      auto_approved_apis,
    });
  }

  it('are put to the user only where they cover a write', async () => {
    const { prompt } = await delegate({
      elasticsearch: ['search', 'cat.*', 'indices.*'],
      kibana: ['agents.list', 'tools.create'],
    });
    expect(prompt.message.match(/^- .*/gm)).toEqual([
      '- elasticsearch: `indices.*`',
      '- kibana: `tools.create`',
    ]);
  });

  it('need no prompt when all are reads', async () => {
    expect((await delegate({ elasticsearch: ['search'] })).data.destructive_access).toBe('not_required');
  });

  it('give the model an error that it can correct', async () => {
    expect((await delegate({ elasticsearch: ['indices.creat'] })).error).toMatch(
      /auto_approved_apis.elasticsearch.0.*indices.create/,
    );
    expect((await delegate({ elasticsearch: ['security.put_user'] })).error).toContain('cannot be approved');
  });
});

describe("a request's selectors", () => {
  const execute = (more) =>
    app.admin.request('POST', '/tools/_execute', {
      tool_id: 'platform.core.execute_workflow',
      tool_params: { yaml: yamlOf([index('write', 'unasked')]) },
      ...more,
    });

  it('are checked', async () => {
    const { status, body } = await execute(approving({ elasticsearch: ['nothing'] }));
    expect(status).toBe(400);
    expect(body.message).toContain('[request body.approvals.auto_approved_apis.elasticsearch.0]');
  });

  it('do not let a call run that needs a person', async () => {
    for (const more of [{}, approving({ elasticsearch: ['*'], kibana: ['*'] })])
      expect((await execute(more)).body.results).toMatchObject([
        { type: 'error', data: { metadata: { declined_reason: 'non_interactive' } } },
      ]);
    expect((await app.admin.get('/api/workflows/executions')).total).toBe(0);
    expect(written(app)).toEqual([]);
  });
});
