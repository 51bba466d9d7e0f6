import { describeBackend } from '../containers/suites.ts';
import { installEngines } from './engines.ts';

installEngines();
describeBackend('docker', () => {}, { title: "on a Mac's ordinary disk", ignoresCase: true });
