import { checkout, read, write } from '../support/machine.ts';

/** Puts the toy agent in a user's home, and returns a PATH that finds it. */
export function installToy(me, lab) {
  write(me.home, { 'bin/toy': read(checkout, 'test/presets/toy-agent.cjs') });
  return `${me.home}/bin:${lab.env.PATH}`;
}
