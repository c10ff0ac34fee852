import * as z from 'zod';
import { finishDiscarding } from '../../journal/discards.ts';
import type { Job } from './job.ts';

const Discarding = z.object({ slot: z.number().int().min(1) });

export const discard: Job = ({ platform }, message) =>
  finishDiscarding(platform.root.within(...message.path), Discarding.parse(message).slot);
