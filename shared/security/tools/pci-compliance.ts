import * as z from 'zod';
import type { DataAccess } from '../../tools/data-access.ts';
import { otherResult } from '../../tools/result.ts';
import { defineTool } from '../../tools/tool.ts';
import { Source } from '../source.ts';

export const pciCompliance = (data: DataAccess) =>
  defineTool({
    id: 'security.pci_compliance',
    description:
      'Test logged events against PCI DSS 4.0.1. check gives findings with evidence, and report a scorecard. Only GREEN is a pass.',
    input: data.argumentsOf(() => ({
      mode: z.enum(['check', 'report']).default('check'),
      requirements: z
        .array(z.string().trim().max(20))
        .min(1)
        .max(50)
        .default(['all'])
        .describe('Such as 8 or 8.3.4'),
      timeRange: z
        .object({ from: z.string(), to: z.string() })
        .optional()
        .describe("Replaces each check's own look-back"),
      indices: z
        .array(z.string().min(1).max(255))
        .min(1)
        .max(50)
        .default(['logs-*', 'metrics-*', 'endgame-*']),
      format: z.enum(['summary', 'detailed', 'executive']).default('summary'),
      includeEvidence: z.boolean().default(true),
      includeRecommendations: z.boolean().default(true),
    })),
    readOnly: true,
    async run({ indices, timeRange, ...audit }, context) {
      const now = context.now();
      const period = timeRange && data.period(timeRange, now);
      const [{ runAudit }, source] = await Promise.all([
        import('../pci/audit.ts'),
        Source.open(data, context, indices.join()),
      ]);
      return [otherResult(await runAudit(source, { ...audit, period }, now))];
    },
  });
