import { optionalField, words } from './schema-parts.js';

/** How an agent is set up for a cloud. A place is a variable, in upper case, or a field of the agent's settings. */
export const cloudFields = {
  endpoint: optionalField('Places that hold its address, or for GitHub its host.', words),
  resource: optionalField('Places that name an Azure resource.', words),
  addresses: optionalField("The resource's addresses, with {resource}.", words),
  project: optionalField('Places that name the Google Cloud project.', words),
  profile: optionalField('Places that name an AWS profile.', words),
  region: optionalField('Places that name a region. A variable may end in *.', words),
  defaultRegions: optionalField('Regions that the agent picks from when none is named.', words),
  fixedRegions: optionalField('Regions that the agent may use whatever is named.', words),
  tokens: optionalField('Variables that may hold a Bearer token, which is used when there is no key.', words),
  command: optionalField('Places that hold a command which prints AWS credentials as JSON.', words),
  passEnv: optionalField('Other variables to pass in, if set.', words),
  omit: optionalField('Settings that would make the agent look for credentials itself.', words),
};
