// A space with something on every page, over the sandbox's sample data. The model's replies are scripted.
import { delegates, isChild } from '../support/family.ts';
import { agent, withTools } from '../support/fixtures.ts';
import { calls, says } from '../support/scripted-model.ts';

const REVIEW_WORKFLOW = `name: Review a refund
description: Notes the country, then waits for a decision.
tags: [orders]
triggers:
  - type: manual
inputs:
  - name: country
    type: string
    required: true
steps:
  - name: note
    type: console
    with:
      message: "Refunds for {{ inputs.country }}"
  - name: decide
    type: waitForInput
    with:
      message: Refund the returned orders?
      schema:
        type: object
        properties:
          approved:
            type: boolean
        required: [approved]
`;

const TOP_BOOKS = {
  id: 'sales.top_books',
  type: 'esql',
  description: 'The books that earned the most in one country.',
  tags: ['sales'],
  configuration: {
    query:
      'FROM orders\n| WHERE country == ?country AND status != "cancelled"\n| STATS revenue = ROUND(SUM(total)) BY book_title\n| SORT revenue DESC\n| LIMIT ?limit',
    params: {
      country: { type: 'string', description: 'A two-letter country code' },
      limit: { type: 'integer', description: 'How many books', optional: true, defaultValue: 10 },
    },
  },
};

const BY_GENRE =
  'FROM orders\n| STATS revenue = ROUND(SUM(total)), orders = COUNT(*) BY genre\n| SORT revenue DESC\n| LIMIT 5';

/** Written from the query's result, so that the answer is true of the data. */
const genreAnswer = (rows) => () => {
  const [[revenue, orders, genre], [second, , next]] = rows;
  const shown = (it) => it.toLocaleString('en-US');
  return says(
    `The **${genre}** genre earns the most: ${shown(revenue)} from ${shown(orders)} orders, ahead of ${next} with ${shown(second)}.`,
  );
};

export async function setScene(app) {
  const { admin, model } = app;
  await admin.post('/tools', TOP_BOOKS);
  const analyst = {
    name: 'Sales analyst',
    description: 'Answers questions about book orders and revenue.',
    labels: ['sales', 'finance'],
  };
  await admin.post(
    '/agents',
    agent(
      'sales-analyst',
      {
        ...withTools(TOP_BOOKS.id, 'platform.core.create_visualization'),
        enable_elastic_capabilities: true,
        subagent_ids: ['_self'],
      },
      analyst,
    ),
  );
  await admin.put('/agents/sales-analyst', {
    configuration: { instructions: 'Answer from the orders index. Give amounts as whole numbers.' },
  });
  await admin.post('/skills', {
    id: 'monthly-report',
    name: 'Monthly report',
    description: 'How to write the monthly sales report.',
    content: '# Report\n\nStart with revenue.',
    tool_ids: [TOP_BOOKS.id],
  });
  await admin.post('/api/workflows/workflow', { id: 'refund', yaml: REVIEW_WORKFLOW });
  const run = await admin.post('/api/workflows/workflow/refund/run', { inputs: { country: 'DE' } });

  const converse = async (input, ...steps) => {
    model.script(...steps);
    return (await admin.post('/converse', { agent_id: 'sales-analyst', input })).conversation_id;
  };
  const monthly =
    'FROM orders | STATS revenue = SUM(total) BY month = BUCKET(ordered_at, 1 month), channel | SORT month';
  const { values } = await app.es.esql.query({ query: BY_GENRE });
  const child = (request) => (isChild(request) ? says('No order is duplicated.') : undefined);
  return {
    run: run.workflowExecutionId,
    approval: await converse(
      'Start an index for returns',
      calls('execute_api', {
        target: 'elasticsearch',
        api: 'indices.create',
        params: { index: 'returns', mappings: { properties: { order_id: { type: 'keyword' } } } },
      }),
    ),
    question: await converse(
      'Compare two periods',
      calls('ask_user_question', {
        questions: [
          {
            question: 'Which periods?',
            options: [{ label: 'Months', description: 'This one and the last' }, { label: 'Quarters' }],
          },
        ],
      }),
    ),
    subagent: await converse(
      'Check the orders for duplicates',
      delegates('Look for duplicated order ids.'),
      child,
      says(
        'A subagent checked:\n\n- no duplicates\n- `order_id` is unique\n\n| Check | Result |\n|---|--:|\n| Duplicates | 0 |',
      ),
    ),
    chart: await converse(
      'Chart monthly revenue by channel',
      calls('platform_core_create_visualization', { esql: monthly, title: 'Monthly revenue by channel' }),
      says('Here is revenue by month, for each channel.'),
    ),
    table: await converse(
      'Which genres earn the most?',
      calls('platform_core_execute_esql', { query: BY_GENRE }),
      genreAnswer(values),
    ),
  };
}
