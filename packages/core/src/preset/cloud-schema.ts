import * as v from 'valibot';

const about = <Schema extends v.GenericSchema>(description: string, schema: Schema) =>
  v.optional(v.pipe(schema, v.description(description)));
const words = v.array(v.string());

/** How an agent is set up for a cloud. A place is a variable, in upper case, or a field of the agent's settings. */
export const cloudFields = {
  endpoint: about('Places that hold its address, or for GitHub its host.', words),
  resource: about('Places that name an Azure resource.', words),
  addresses: about("The resource's addresses, with {resource}.", words),
  project: about('Places that name the Google Cloud project.', words),
  profile: about('Places that name an AWS profile.', words),
  region: about('Places that name a region. A variable may end in *.', words),
  defaultRegions: about('Regions that the agent picks from when none is named.', words),
  fixedRegions: about('Regions that the agent may use whatever is named.', words),
  tokens: about('Variables that may hold a Bearer token, which is used when there is no key.', words),
  command: about('Places that hold a command which prints AWS credentials as JSON.', words),
  passEnv: about('Other variables to pass in, if set.', words),
  omit: about('Settings that would make the agent look for credentials itself.', words),
};
