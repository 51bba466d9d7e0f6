import { macHostSuite } from '../containers/mac-host.ts';
import { describeBackend } from '../containers/suites.ts';
import { installEngines } from './engines.ts';

installEngines();
describeBackend('docker', macHostSuite, { title: "on a Mac's case-sensitive volume", ignoresCase: false });
