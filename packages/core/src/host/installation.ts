import { dirname } from 'node:path';
import type { HostRunFile } from '../model/host-run.js';

// The build fills these in. The second holds every bundled preset's `hostRun`, so that one preset package
// protects the files of all known agents while the launcher names none of them.
declare const SBX_VERSION: string;
declare const SBX_AGENT_FILES: HostRunFile[];

export const sbxVersion = (): string => SBX_VERSION;

export const knownAgentFiles = (): HostRunFile[] => SBX_AGENT_FILES;

/** The package that this code was bundled into. */
export const packageFolder = (): string => dirname(import.meta.dirname);
