import { dirname } from 'node:path';
import type { HostRunFile } from '../model/host-run.js';

// The build fills these in. The last two come from every bundled preset, so that one preset package
// protects the files and keys of all known agents while the launcher names none of them.
declare const SBX_VERSION: string;
declare const SBX_AGENT_FILES: HostRunFile[];
declare const SBX_VENDOR_KEYS: string[];

export const sbxVersion = (): string => SBX_VERSION;

export const knownAgentFiles = (): HostRunFile[] => SBX_AGENT_FILES;

/** The key variables of the providers that bundled presets define. */
export const knownVendorKeys = (): string[] => SBX_VENDOR_KEYS;

/** The package that this code was bundled into. */
export const packageFolder = (): string => dirname(import.meta.dirname);
