import { join } from 'node:path';
import { write } from '../../support/machine.js';
import { basic, serveRegistry, type Project } from './project.js';

const pom = (body: string): string => `<project><modelVersion>4.0.0</modelVersion>${body}</project>`;
const PARENT = '<groupId>corp</groupId><artifactId>parent</artifactId><version>42</version>';

/** A private mirror with one parent POM, and the user's settings for it. */
export function serveArtifacts(me, lab) {
  write(me.home, {
    '.m2/settings.xml': `\ufeff<?xml version="1.0"?>\r\n<settings><!-- <mirror>old</mirror> -->\r
      <mirrors><mirror><id>corp</id><mirrorOf>*</mirrorOf><url>https://maven.test/</url></mirror></mirrors>\r
      <servers><server><id>corp</id><username>me</username><password>canary&amp;1</password></server></servers></settings>`,
  });
  const registry = write(join(me.root, 'artifacts'), {
    'corp/parent/42/parent-42.pom': pom(`${PARENT}<packaging>pom</packaging>`),
  });
  return serveRegistry(lab, 'maven.test', registry, basic('me', 'canary&1'));
}

// Java takes the home from the password file, which in the lab has one for all users.
export const MVN = 'MAVEN_OPTS="-Duser.home=$HOME -XX:TieredStopAtLevel=1 $TRUST" mvn -B';

export const maven: Project = {
  name: 'Maven',
  tools: ['maven', 'java', 'keytool'],
  files: { 'pom.xml': pom(`<parent>${PARENT}<relativePath/></parent><artifactId>shop</artifactId>`) },
  async fetch(me, lab) {
    const shut = await serveArtifacts(me, lab);
    await me.host(`keytool -importcert -noprompt -file ${lab.caFile} -keystore ~/trust -storepass public
      TRUST="-Djavax.net.ssl.trustStore=$HOME/trust -Djavax.net.ssl.trustStorePassword=public"; ${MVN} validate`);
    await shut();
  },
  cache: '.m2/repository',
  jobs: [
    {
      name: 'mvn validate',
      script: `set -o pipefail; ${MVN} --offline validate | grep -e Building -e BUILD`,
      prints: /Building shop 42\n.*BUILD SUCCESS/,
      options: ['--cache', 'maven'],
    },
  ],
};
