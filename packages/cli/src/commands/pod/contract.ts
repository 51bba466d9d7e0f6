import type { Task } from '../batch/task.js';

// What an exported Job and the sbx in its pods agree on.

export const STEPS = ['clone', 'agent', 'publish'] as const;
export type Step = (typeof STEPS)[number];

/** The volumes that steps share, each a folder of this name. */
export type Volume = 'tasks' | 'source' | 'work' | 'result';

/** A task as its ConfigMap has it. */
export type StoredTask = Task & { version: 1 };

/** The exit status for a failure that another pod would only repeat. */
export const DO_NOT_RETRY = 3;

/** The variable that holds each key of the forge's Secret. */
export const FORGE_VARIABLES = { username: 'SBX_GIT_USERNAME', password: 'SBX_GIT_PASSWORD' };
