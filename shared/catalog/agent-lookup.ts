import { PlatformError } from '../core/errors.ts';
import type { AccessEntry, Agent } from './agent.ts';
import { holdsRole } from './agent-access.ts';
import { all, find, type Stored } from './catalog.ts';
import type { Viewing } from './editing.ts';

/** Checks nobody's access. */
export const agentById = ({ catalog, builtIns }: Viewing, id: string) =>
  builtIns.agents.get(id) ?? find(catalog.state, 'agent', id);

export function findAgent(viewing: Viewing, id: string, role: AccessEntry['role'] = 'user') {
  const agent = agentById(viewing, id);
  return agent && holdsRole(agent, viewing.actor, role) ? agent : undefined;
}

/** An agent on which the caller lacks the role looks the same as one that does not exist. */
export function requireAgent(viewing: Viewing, id: string, role?: AccessEntry['role']): Stored<Agent> {
  const agent = findAgent(viewing, id, role);
  if (!agent) throw new PlatformError('agentNotFound', `Agent ${id} not found`);
  return agent;
}

export function listAgents({ catalog, actor, builtIns }: Viewing): Stored<Agent>[] {
  const stored = all(catalog.state, 'agent').filter((agent) => holdsRole(agent, actor, 'user'));
  return [...builtIns.agents.values(), ...stored.sort((a, b) => (a.created.at ?? 0) - (b.created.at ?? 0))];
}
