import { join } from 'node:path';
import { write } from '../../support/machine.js';
import { serveRegistry, type Project } from './project.js';

export const CARGO_TOKEN = 'canaryCargoToken';

/** A private mirror with one crate, and the user's settings for it. */
export async function serveCrates(me, lab) {
  write(me.home, {
    '.cargo/config.toml': `[source.crates-io]\nreplace-with = "ours"\n[registries.ours]
      index = "sparse+https://cargo.test/"\ncredential-provider = "cargo:token"\n`,
    '.cargo/credentials.toml': `[registries.ours]\ntoken = "${CARGO_TOKEN}"\n`,
  });
  const registry = write(join(me.root, 'crates'), {
    'config.json': '{"dl":"https://cargo.test/{crate}.crate","auth-required":true}',
    'answer-1.0.0/Cargo.toml': '[package]\nname = "answer"\nversion = "1.0.0"\nedition = "2021"\n',
    'answer-1.0.0/src/lib.rs': 'pub const ANSWER: u8 = 42;\n',
  });
  await me.host(`cd ${registry}; tar czf answer.crate answer-1.0.0; mkdir -p an/sw
    echo '{"name":"answer","vers":"1.0.0","deps":[],"features":{},"cksum":"'$(sha256sum answer.crate | cut -c-64)'"}' > an/sw/answer`);
  return serveRegistry(lab, 'cargo.test', registry, CARGO_TOKEN);
}

export const cargo: Project = {
  name: 'Cargo',
  tools: ['rust', 'cc'],
  files: {
    '.cargo/config.toml': '[target.\'cfg(unix)\']\nlinker = "cc"\n',
    'Cargo.toml':
      '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\nanswer = "1"\n',
    'src/main.rs': 'fn main() { println!("answer {}", answer::ANSWER); }\n',
  },
  async fetch(me, lab) {
    const shut = await serveCrates(me, lab);
    await me.host(`CARGO_HTTP_CAINFO=${lab.caFile} cargo fetch`);
    await shut();
  },
  cache: '.cargo/registry',
  jobs: [
    { name: 'cargo run', script: 'cargo run --offline', prints: /^answer 42/, options: ['--cache', 'cargo'] },
  ],
};
