// Every variable that sbx reads or sets. docs/reference.md is made from this, and a test holds it against the source.
import { DEFAULT_QUIRKS, QUIRKS, type Quirk } from '#core/catalog/quirks.js';
import { PASSED_VARIABLES } from '#core/policy/variables.js';

/** Names with spaces between them, and what they do. A final `*` stands for a number. */
export type Variables = [names: string, meaning: string][];

// prettier-ignore
export const OWN: Variables = [
  ['SBX_BWRAP', "The path of the bubblewrap to use, in place of the system's. It must be outside the project."],
  ['SBX_COMMAND', 'How sbx spells its own command in advice, for a wrapper of yours. `scripts/sbx` sets it.'],
  ['SBX_MODEL', 'The model of a local provider, if there is no `--model`. Default: the first that the server lists.'],
  ['SBX_NOTICE_SECONDS', 'How long [a notice](init.md#notices-before-a-full-screen-agent) shows before a full-screen agent covers it: 0 to 600. Default: 5.'],
  ['SBX_UID SBX_GID', 'Your user and group ids, for the files of [`sbx export compose`](export.md). Default: 1000.'],
  ['SBX_GIT_USERNAME SBX_GIT_PASSWORD', "In a [Job](kubernetes.md), the forge's account. The Job sets them from your Secret."],
];

// prettier-ignore
export const READ: Variables = [
  ['HOME XDG_CONFIG_HOME XDG_STATE_HOME XDG_DATA_HOME', "Where [sbx's folders](configuration.md#what-sbx-stores) are, and your tools' settings."],
  ['XDG_RUNTIME_DIR', "Where your session's sockets are, so that sbx can keep them from the sandbox."],
  ['PATH SHELL', 'Where agents and [toolchains](files.md) are found, and the shell to use inside.'],
  ['HTTPS_PROXY HTTP_PROXY NO_PROXY', "[Your company's proxy](network.md#company-networks). Lower case works too."],
  ['NODE_EXTRA_CA_CERTS SSL_CERT_FILE', 'More certificate authorities, which sbx and the sandbox both trust.'],
  ['PAGER NO_COLOR TERM', 'How `sbx diff` and progress lines are shown.'],
  ['GIT_CONFIG_GLOBAL', 'Where your git settings are.'],
  ['GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL', "The author of a [batch's](batch.md) commits."],
  ['GH_HOST GH_CONFIG_DIR', 'The server and login for [`--gh`](push.md#gh).'],
  ['AWS_REGION AWS_DEFAULT_REGION AWS_PROFILE', "Bedrock's region and account. [Clouds](providers.md#clouds) has each cloud's other variables."],
  ['NPM_CONFIG_USERCONFIG PIP_CONFIG_FILE PIP_INDEX_URL PIP_EXTRA_INDEX_URL UV_DEFAULT_INDEX UV_INDEX UV_INDEX_URL UV_EXTRA_INDEX_URL GOPROXY', 'Your mirrors, for [`--with`](network.md#package-registries).'],
  ['XDG_CACHE_HOME NPM_CONFIG_CACHE PNPM_HOME PIP_CACHE_DIR UV_CACHE_DIR CARGO_HOME GRADLE_USER_HOME PRE_COMMIT_HOME', 'Your caches, for [`--cache`](builds.md#caches).'],
  ['NPM_CONFIG_PREFIX BUN_INSTALL NVM_DIR FNM_DIR N_PREFIX NODENV_ROOT VOLTA_HOME ASDF_DATA_DIR MISE_DATA_DIR CONDA_ROOT MAMBA_ROOT_PREFIX RUSTUP_HOME UV_PYTHON_INSTALL_DIR JAVA_HOME MAVEN_HOME GRADLE_HOME', 'Where presets, runtimes and toolchains are installed.'],
  ['KUBERNETES_SERVICE_HOST JOB_COMPLETION_INDEX', 'That sbx is in a pod, and which task of a Job it has.'],
];

const quirks: Quirk[] = DEFAULT_QUIRKS.map((name) => QUIRKS[name]);
const forProxy = quirks.flatMap(({ env }) => Object.keys(env ?? {}));
const forTrust = quirks.flatMap(({ trustEnv }) => Object.keys(trustEnv ?? {}));

// prettier-ignore
export const INSIDE: Variables = [
  ['SBX_RUN', "The run's id, as in `sbx ps` and `sbx log`. A script can test it to learn that it is in a sandbox."],
  ['HOME USER LOGNAME SHELL PATH', 'As outside, but the home is a private one, and `PATH` has only what the sandbox can see.'],
  [PASSED_VARIABLES.join(' '), 'Your own values, if you have them.'],
  [forProxy.join(' '), "Make common tools use sbx's proxy and work in the sandbox."],
  [forTrust.join(' '), "Make them trust [the run's certificate authority](keys.md) and yours, if there is one."],
  ['SBX_GOOGLE_TOKEN SBX_MCP_TOKEN_* SBX_REGISTRY_TOKEN_*', "[Placeholders](keys.md) for a token that has no variable of its own: Vertex's, an MCP server's or a registry's."],
];

/** Users neither set nor see these, so the reference leaves them out. */
// prettier-ignore
export const INTERNAL: Variables = [
  ['SBX_WORDS SBX_WORD SBX_WORD_*', 'Carry the arguments past Node.'],
  ['SBX_AWS_CREDENTIALS SBX_AZURE_TOKEN SBX_GITHUB_TOKEN', "Name, within sbx, what a cloud's command printed."],
  ['SBX_CANARY', 'Set by `sbx doctor`, which checks that it does not reach the sandbox.'],
  ['SBX_LEARN_CHILD', 'Tells `sbx preset learn` that it is in the lab already.'],
  ['SBX_FAILED SBX_VERSION SBX_AGENT_FILES SBX_VENDOR_KEYS', 'Constants in the source, not variables.'],
];
