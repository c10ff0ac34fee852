import * as z from 'zod';

const MAX_SKILL_FILES = 100;

export const SkillId = z
  .string()
  .regex(
    /^[a-z0-9](?:[a-z0-9_-]{0,62}[a-z0-9])?$/,
    'use up to 64 lower-case letters, digits, "_" and "-", starting and ending with a letter or digit',
  );

const SkillFile = z.strictObject({
  name: z.string().min(1).max(256),
  relativePath: z
    .string()
    .min(1)
    .max(1024)
    .refine(
      (path) => !path.startsWith('/') && !path.split(/[\\/]/).includes('..'),
      'must stay inside the skill, as ./runbooks does',
    ),
  content: z.string(),
});
export type SkillFile = z.infer<typeof SkillFile>;

export const SkillFields = z.strictObject({
  name: z.string().trim().min(1).max(64),
  description: z.string().min(1).max(1024),
  content: z.string().regex(/\S/, 'is empty; write the instructions here'),
  tool_ids: z.array(z.string().min(1).max(256)).max(5).optional(),
  referenced_content: z.array(SkillFile).max(MAX_SKILL_FILES).optional(),
});
export type SkillFields = z.infer<typeof SkillFields>;

/** What every round needs of a skill. */
export type Skill = {
  name: string;
  description: string;
  tool_ids: string[];
  fileCount: number;
  pluginId?: string;
};

/** Read only when a skill is loaded, so it stays in its journal entry and out of the fold. */
export type SkillBody = Pick<SkillFields, 'content' | 'referenced_content'>;

export type BuiltInSkill = {
  id: string;
  name: string;
  description: string;
  content: string;
  tool_ids: readonly string[];
};

const Names = z.array(z.string());

export const Plugin = z.object({
  name: z.string(),
  version: z.string(),
  description: z.string(),
  manifest: z.object({
    author: z
      .object({ name: z.string(), email: z.string().optional(), url: z.string().optional() })
      .optional(),
    repository: z.string().optional(),
    keywords: Names.optional(),
  }),
  source_url: z.string().optional(),
  skill_ids: Names,
  unmanaged_assets: z
    .object({ agents: Names, hooks: Names, mcp_servers: Names, output_styles: Names, lsp_servers: Names })
    .describe('Recorded, and never run.'),
});
export type Plugin = z.infer<typeof Plugin>;
