import type { DataAccess } from '../tools/data-access.ts';
import type { Tool } from '../tools/tool.ts';
import { alerts } from './tools/alerts.ts';
import { attackDiscoverySearch } from './tools/attack-discovery-search.ts';
import { getEntity } from './tools/get-entity.ts';
import { pciCompliance } from './tools/pci-compliance.ts';
import { searchEntities } from './tools/search-entities.ts';

export { SECURITY_SKILLS, THREAT_HUNTING_AGENT } from './guidance.ts';

export const securityTools = (data: DataAccess): Tool[] =>
  [alerts, attackDiscoverySearch, searchEntities, getEntity, pciCompliance].map((tool) => tool(data));
