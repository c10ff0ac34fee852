import { DEFAULT_AGENT_ID } from '../../../shared/catalog/agent.ts';
import type { Round } from '../../../shared/conversations/round-schema.ts';
import { AGENT_BUILDER, messageOf } from '../api.ts';
import { defineCommand } from '../command.ts';
import { connectApi, SPACE_HELP } from '../connection.ts';
import { print, remark } from '../output.ts';
import { attend, howToReturn, TALK_HELP, TALK_OPTIONS } from './attend.ts';
import { Conversation, failureOf, type Watcher } from './conversation.ts';
import { Keyboard } from './keyboard.ts';

const HELP = `Usage: roundhouse chat [options]

Talks with an agent. Ctrl-C cancels the round that is running, /new starts another conversation, and Ctrl-D or
/exit leaves. With --conversation, it picks up a round that is still running or waiting.

${TALK_HELP}
${SPACE_HELP}`;

export const command = defineCommand({
  help: HELP,
  options: TALK_OPTIONS,
  async run(values) {
    const api = connectApi(values);
    let conversation = new Conversation(api, values.conversation);
    const earlier = values.conversation ? await conversation.read() : undefined;
    const agentPath = `${AGENT_BUILDER}/agents/${encodeURIComponent(values.agent ?? DEFAULT_AGENT_ID)}`;
    const title = earlier?.title ?? (await api.get<{ name: string }>(agentPath)).name;
    remark(`${title} at ${api.server.url}. Ctrl-C cancels a round; Ctrl-D leaves.`, 'dim');

    using keyboard = new Keyboard();
    let started = earlier !== undefined;
    async function take(begin: (watcher: Watcher) => Promise<Round>) {
      const failure = await attend(conversation, begin, {
        signal: keyboard.nextSignal(),
        keyboard,
        quiet: values.json,
      }).then((round) => {
        started = true;
        if (values.json) print(JSON.stringify({ conversation_id: conversation.id, ...round }));
        return failureOf(round);
      }, messageOf);
      if (failure) remark(failure, 'yellow');
      if (failure && !process.stdin.isTTY) process.exitCode = 1;
      remark('');
    }

    const latest = earlier?.latest;
    if (latest) {
      remark(`> ${latest.input.message}`);
      await take(async (watcher) =>
        latest.status === 'in_progress' ? conversation.attach(watcher) : latest,
      );
    }
    while (true) {
      keyboard.nextSignal();
      const input = (await keyboard.read('> '))?.trim();
      if (input === undefined || input === '/exit') break;
      if (input === '/new') [conversation, started] = [new Conversation(api), false];
      else if (input)
        await take((watcher) =>
          conversation.send({ input, agent_id: values.agent, connector_id: values.connector }, watcher),
        );
    }
    if (started) remark(howToReturn(conversation), 'dim');
  },
});
