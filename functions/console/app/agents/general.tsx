import { ColorInput, Group, TagsInput, Textarea, TextInput } from '@mantine/core';
import { useApi, useCan } from '../api/hooks.ts';
import { isModel } from '../connectors/kinds.ts';
import { AgentAvatar, AVATAR_COLOURS } from '../ui/agent-avatar.tsx';
import { IdSelect } from '../ui/id-select.tsx';
import { NameAndId } from '../ui/name-and-id.tsx';
import { Section } from '../ui/page.tsx';
import { useWorkflowChoices } from '../workflows/choices.ts';
import type { AgentDraft } from './form.ts';

export function General({ draft }: { draft: AgentDraft }) {
  const workflows = useWorkflowChoices();
  const isAdmin = useCan()('administer');
  const connectors = useApi('connectors.list').data?.filter((it) => !isModel(it));
  return (
    <>
      <Section title="Identity" about="How people, and other agents, recognise it.">
        <NameAndId value={draft.value} isNew={!draft.saved.id} onChange={draft.set} />
        <Textarea label="Description" autosize {...draft.text('description')} />
        <TagsInput label="Labels" {...draft.list('labels')} />
        <Group align="end" wrap="nowrap">
          <AgentAvatar agent={draft.value} size={36} />
          <ColorInput
            label="Avatar colour"
            placeholder="Automatic"
            swatches={AVATAR_COLOURS}
            withEyeDropper={false}
            {...draft.text('avatar_color')}
          />
          <TextInput
            label="Symbol"
            placeholder="Initials"
            maxLength={8}
            w={120}
            {...draft.text('avatar_symbol')}
          />
        </Group>
      </Section>
      <Section
        title="Instructions"
        about="Given to the model with every message: the agent's job, its data and its manner."
      >
        <Textarea
          aria-label="Instructions"
          autosize
          minRows={7}
          maxRows={28}
          {...draft.text('instructions')}
        />
      </Section>
      <Section title="Connectors" about="The MCP servers and HTTP services that it may call.">
        <IdSelect label="Connectors" choices={connectors} {...draft.list('connector_ids')} />
      </Section>
      <Section
        title="Workflows"
        about="Run in this order around each message. Only an administrator can change them."
      >
        <IdSelect
          label="Pre-execution workflows"
          description="They can rewrite the message, add context or stop the round."
          choices={workflows}
          disabled={!isAdmin}
          {...draft.list('workflow_ids')}
        />
        <IdSelect
          label="Post-execution workflows"
          choices={workflows}
          disabled={!isAdmin}
          {...draft.list('post_execution_workflow_ids')}
        />
      </Section>
    </>
  );
}
