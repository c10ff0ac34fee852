import { join } from 'node:path';
import * as z from 'zod';
import { mapLimited } from '../../../shared/core/concurrency.ts';
import { abbreviate } from '../../../shared/core/text.ts';
import type { Api } from '../api.ts';
import { defineCommand, onlyArgument, readOptions } from '../command.ts';
import { connectApi, SPACE_HELP, SPACE_OPTIONS } from '../connection.ts';
import { readYaml } from '../files.ts';
import { counted, print, report, seconds } from '../output.ts';
import { Conversation, toolCallsOf } from '../talk/conversation.ts';
import { type Case, Cases, faultsOf } from './cases.ts';

const HELP = `Usage: roundhouse eval FILE [options]
       roundhouse eval --samples

Asks each question of a YAML or JSON file in a new conversation, and checks the tools and the answer. It approves
nothing. Conversations that pass are deleted; those that fail are kept.

  - question: How many orders were returned?
    tools: [platform.core.execute_esql]
    answer: [75]

  --samples                 Ten questions about the sample data
  --agent ID                For questions that name none (the default agent)
  --connector ID            The model (the space's default)
  --concurrency N           Questions at once (1)
  --timeout SECONDS         For each question (600)
  --min-pass-rate SHARE     Exit with status 1 below this share, from 0 to 1 (1)
${SPACE_HELP}`;

const Settings = z.object({
  agent: z.string().optional(),
  connector: z.string().optional(),
  concurrency: z.coerce.number().int().min(1).max(100).default(1),
  timeout: z.coerce.number().int().min(1).max(86_400).default(600),
  'min-pass-rate': z.coerce.number().min(0).max(1).default(1),
});

async function tryCase(api: Api, expected: Case, settings: z.infer<typeof Settings>) {
  const { question, agent = settings.agent } = expected;
  const conversation = new Conversation(api);
  const signal = AbortSignal.timeout(settings.timeout * 1000);
  const startedAt = performance.now();
  const round = await conversation.send(
    { input: question, agent_id: agent, connector_id: settings.connector },
    { signal },
  );
  const ms = Math.round(performance.now() - startedAt);
  const faults =
    round.interruption && signal.aborted
      ? [`No answer came within ${settings.timeout} s.`]
      : faultsOf(expected, round);
  const passed = faults.length === 0;
  if (passed) await conversation.delete();
  if (round.status === 'awaiting_prompt') await conversation.cancel();
  const { llm_calls: model_calls, input_tokens, output_tokens } = round.model_usage;
  return {
    question,
    passed,
    faults,
    answer: round.response.message,
    tools: toolCallsOf(round).map(({ tool_id }) => tool_id),
    conversation_id: passed ? undefined : conversation.id,
    model_calls,
    input_tokens,
    output_tokens,
    ms,
  };
}
type Trial = Awaited<ReturnType<typeof tryCase>>;

const costOf = (it: Pick<Trial, 'model_calls' | 'input_tokens' | 'output_tokens' | 'ms'>) =>
  `${counted(it.model_calls, 'model call')}, ${counted(it.input_tokens + it.output_tokens, 'token')}, ${seconds(it.ms)}`;

function show(trial: Trial): void {
  print(
    `${trial.passed ? 'pass' : 'FAIL'}  ${trial.question} (${costOf(trial)})`,
    trial.passed ? 'green' : 'red',
  );
  if (trial.passed) return;
  const answer = trial.answer && `Answer: ${abbreviate(trial.answer.replace(/\s+/g, ' '), 300)}`;
  for (const line of [...trial.faults, answer, `Conversation: ${trial.conversation_id}`])
    if (line) print(`      ${line}`);
}

export const command = defineCommand({
  help: HELP,
  allowPositionals: true,
  options: {
    ...SPACE_OPTIONS,
    samples: { type: 'boolean' },
    agent: { type: 'string' },
    connector: { type: 'string' },
    concurrency: { type: 'string' },
    timeout: { type: 'string' },
    'min-pass-rate': { type: 'string' },
  },
  async run(values, positionals) {
    const samples = values.samples ? [join(import.meta.dirname, 'samples.yaml')] : [];
    const cases = readYaml(
      onlyArgument([...samples, ...positionals], 'a file of questions, or --samples'),
      Cases,
    );
    const settings = readOptions(Settings, values);
    const api = connectApi(values);
    const results = await mapLimited(cases, settings.concurrency, async (expected) => {
      const trial = await tryCase(api, expected, settings);
      if (!values.json) show(trial);
      return trial;
    });

    const sum = (field: keyof Parameters<typeof costOf>[0]) =>
      results.reduce((total, trial) => total + trial[field], 0);
    const totals = {
      model_calls: sum('model_calls'),
      input_tokens: sum('input_tokens'),
      output_tokens: sum('output_tokens'),
      ms: sum('ms'),
    };
    const passed = results.filter((trial) => trial.passed).length;
    const pass_rate = passed / results.length;
    report(
      values.json,
      { passed, questions: results.length, pass_rate, ...totals, results },
      `\n${passed} of ${results.length} passed (${Math.round(pass_rate * 100)}%). In all: ${costOf(totals)}.`,
    );
    if (pass_rate < settings['min-pass-rate']) process.exitCode = 1;
  },
});
