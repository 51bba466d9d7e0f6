import { join } from 'node:path';
import { write } from '../../support/machine.js';
import { basic, serveRegistry, type Project } from './project.js';

const WHEEL = 'answer-1.0-py3-none-any.whl';

/** A private index with one wheel, and the user's settings for it. */
export async function serveWheels(me, lab) {
  write(me.home, { '.config/pip/pip.conf': '[global]\nindex-url = https://me:canary@pip.test/simple\n' });
  const registry = write(join(me.root, 'wheels'), {
    'simple/answer/index.html': `<!DOCTYPE html><a href="/${WHEEL}">${WHEEL}</a>`,
    'answer.py': 'ANSWER = 42\n',
    'answer-1.0.dist-info/METADATA': 'Metadata-Version: 2.1\nName: answer\nVersion: 1.0\n',
    'answer-1.0.dist-info/WHEEL': 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
    'answer-1.0.dist-info/RECORD': '',
  });
  await me.host(`cd ${registry}; python3 -m zipfile -c ${WHEEL} answer.py answer-1.0.dist-info`);
  return serveRegistry(lab, 'pip.test', registry, basic('me', 'canary'));
}

/** The pip that Debian's python3-venv ships runs from its wheel, which saves installing it. */
export const PIP_INSTALL =
  '.venv/bin/python "$(echo /usr/share/python-wheels/pip-*.whl)/pip" install -q --disable-pip-version-check --retries 0';
export const MAKE_VENV = 'python3 -m venv --clear --without-pip .venv';
export const RUN = `.venv/bin/python -c 'import answer; print("answer", answer.ANSWER)'`;

export const python: Project = {
  name: 'Python',
  tools: ['python3'],
  files: { 'requirements.txt': `answer @ https://pip.test/${WHEEL}\n` },
  async fetch(me, lab) {
    const shut = await serveWheels(me, lab);
    await me.host(`${MAKE_VENV}; PIP_CERT=${lab.caFile} ${PIP_INSTALL} answer`);
    await shut();
  },
  cache: '.cache/pip',
  jobs: [
    { name: 'its virtual environment', script: RUN, prints: /^answer 42/, options: [] },
    {
      name: 'pip install',
      script: `${MAKE_VENV} && ${PIP_INSTALL} -r requirements.txt && ${RUN}`,
      prints: /^answer 42/,
      options: ['--cache', 'pip'],
    },
  ],
};
