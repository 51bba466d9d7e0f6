import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { eventually } from '../support/machine.js';
import { newUser, TIME_LIMIT } from './users.js';

const SERVERS = `for (const [port, host] of [[3000, '127.0.0.1'], [5173, '0.0.0.0']]) {
  require('http').createServer((_, reply) => reply.end('inside ' + port)).listen(port, host);
}`;

/** What every back end promises about published ports, and about a host that no rule mentions. */
export function portsSuite(place) {
  const user = (files) => newUser(place().bed, place().flags, files);

  describe('ports and questions', TIME_LIMIT, () => {
    it('publishes a mapped port and each other server, where ps says', async () => {
      const me = user({ 'servers.cjs': SERVERS });
      const session = await me.session(['--publish', '3001:3000', '--publish', 'auto']);
      await session.ask('node servers.cjs >/dev/null 2>&1 &');
      const published = await eventually(async () => {
        const [run] = JSON.parse(await me.host('sleep 0.5; sbx ps --json'));
        return run.published.length > 1 && run.published;
      });
      const { address } = published[1];
      assert.deepEqual(published, [
        { port: 3000, address: '127.0.0.1:3001' },
        { port: 5173, address },
      ]);
      assert.equal(await me.host('curl -s http://127.0.0.1:3001'), 'inside 3000');
      assert.equal(await me.host(`curl -s http://${address}`), 'inside 5173');
      assert.match(await me.host('sbx ps'), new RegExp(`127.0.0.1:3001->3000.*${address}->5173`));
      await assert.rejects(place().bed.connect('127.0.0.1', 5173), /ECONNREFUSED/);
      assert.equal((await session.end()).status, 0);
    });

    it('asks about a host, or rings the bell and names sbx allow', async () => {
      const { bed, flags, engine } = place();
      await bed.serve('asked.test');
      const me = user({ 'task.sh': 'until curl -s https://asked.test; do read -r; done' });
      const terminal = await me.terminal();
      terminal.type(`sbx run ${flags.join(' ')} --ask -- bash task.sh; echo " status $?"`);
      if (engine) {
        await terminal.waitFor(/refused asked\.test:443[^]*sbx\S* allow asked\.test/, TIME_LIMIT);
        await eventually(terminal.hasRung);
        await me.host('sbx allow asked.test');
        terminal.press('Enter');
      } else {
        await terminal.waitFor(/sbx: allow asked\.test:443/);
        await me.host('sleep 1');
        terminal.press('C-y');
      }
      await terminal.waitFor(/hello from asked\.test[^]*status 0/);
    });
  });
}
