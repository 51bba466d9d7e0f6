import { needs, toolBin } from './tools.js';

export const KEY = 'sk-the-real-key-0123456789abcdefghijklmnop';

/** How to drive each of the four agents. `env` selects a provider on `host`. */
export const AGENTS = [
  {
    preset: 'crush',
    tools: ['crush'],
    host: 'openrouter.ai',
    env: { OPENROUTER_API_KEY: KEY },
    headless: ['run', '-q', 'do the task'],
    prompt: /ctrl\+p commands/,
  },
  {
    preset: 'pi',
    tools: ['pi', 'node'],
    host: 'openrouter.ai',
    env: { OPENROUTER_API_KEY: KEY },
    headless: ['-p', 'do the task'],
    prompt: /\d%\/\d+/,
  },
  {
    preset: 'claude-code',
    tools: ['claude'],
    host: 'api.anthropic.com',
    env: { ANTHROPIC_API_KEY: KEY },
    headless: ['-p', 'do the task'],
    prompt: /shift\+tab to cycle/,
  },
  {
    preset: 'copilot',
    tools: ['copilot'],
    host: 'api.openai.com',
    env: { OPENAI_API_KEY: KEY, COPILOT_MODEL: 'gpt-4.1' },
    headless: ['-p', 'do the task', '-s'],
    prompt: /\/ commands/,
  },
].map((agent) => ({ ...agent, options: needs(...agent.tools) }));

/** The pinned tools, ahead of any that the machine has, then the lab's PATH. */
export const pathWith = (lab, ...tools) => [...tools.map(toolBin), lab.env.PATH].join(':');
