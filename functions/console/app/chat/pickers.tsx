import { Button, Menu } from '@mantine/core';
import { Check, ChevronDown } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Agent } from '../api/client.ts';
import { useApi } from '../api/hooks.ts';
import { isModel } from '../connectors/kinds.ts';
import { AgentAvatar } from '../ui/agent-avatar.tsx';
import { Loaded } from '../ui/states.tsx';

function Picker({ of, label, children }: { of: string; label: string; children: ReactNode }) {
  return (
    <Menu position="bottom-start">
      <Menu.Target>
        <Button
          size="compact-sm"
          variant="subtle"
          color="gray"
          rightSection={<ChevronDown />}
          aria-label={`${of}: ${label}`}
        >
          {label}
        </Button>
      </Menu.Target>
      <Menu.Dropdown mah={300} maw={320} style={{ overflowY: 'auto' }}>
        {children}
      </Menu.Dropdown>
    </Menu>
  );
}

/** It is drawn only while the menu is open, so a new chat does not read every agent. */
function AgentItems({ chosen }: { chosen?: Agent }) {
  return (
    <Loaded query={useApi('agents.list')}>
      {({ results }) =>
        results.map((agent) => (
          <Menu.Item
            key={agent.id}
            component={Link}
            href={`/agents/${agent.id}/chat`}
            leftSection={<AgentAvatar agent={agent} size={20} />}
            rightSection={agent.id === chosen?.id && <Check />}
          >
            {agent.name}
          </Menu.Item>
        ))
      }
    </Loaded>
  );
}

export function AgentPicker({ chosen }: { chosen?: Agent }) {
  return (
    <Picker of="Agent" label={chosen?.name ?? 'Choose an agent'}>
      <AgentItems chosen={chosen} />
    </Picker>
  );
}

export function ModelPicker({ chosen, choose }: { chosen?: string; choose(id?: string): void }) {
  const models = useApi('connectors.list').data?.filter(isModel) ?? [];
  if (models.length < 2) return null;
  const choices = [{ id: undefined, name: 'Default model' }, ...models];
  return (
    <Picker of="Model" label={choices.find(({ id }) => id === chosen)?.name ?? ''}>
      {choices.map(({ id, name }) => (
        <Menu.Item key={id ?? ''} onClick={() => choose(id)} rightSection={id === chosen && <Check />}>
          {name}
        </Menu.Item>
      ))}
    </Picker>
  );
}
