import type { DataAccess } from '../tools/data-access.ts';
import type { Tool } from '../tools/tool.ts';
import { getAlerts } from './tools/get-alerts.ts';
import { getCorrelatedLogs } from './tools/get-correlated-logs.ts';
import { getDownstreamDependencies } from './tools/get-downstream-dependencies.ts';
import { getHosts } from './tools/get-hosts.ts';
import { getIndexInfo } from './tools/get-index-info.ts';
import { getLogCategories } from './tools/get-log-categories.ts';
import { getServices } from './tools/get-services.ts';
import { getTraceMetrics } from './tools/get-trace-metrics.ts';

export { OBSERVABILITY_AGENT, OBSERVABILITY_SKILLS } from './guidance.ts';

export const observabilityTools = (data: DataAccess): Tool[] =>
  [
    getServices,
    getHosts,
    getAlerts,
    getIndexInfo,
    getTraceMetrics,
    getDownstreamDependencies,
    getLogCategories,
    getCorrelatedLogs,
  ].map((tool) => tool(data));
