export interface Cloud {
  title: string;
  /** A value that means the public service, and so names no route. */
  publicHost?: string;
}

/** Services that a preset's `routes` can name, beside the providers. Its `clouds` says which of them sbx serves. */
export const CLOUDS: Record<string, Cloud> = {
  azure: { title: 'Azure' },
  vertex: { title: 'Google Vertex AI' },
  'bedrock-mantle': { title: "Amazon Bedrock's Mantle endpoint" },
  'anthropic-aws': { title: "Anthropic's platform on AWS" },
  'anthropic-google': { title: "Anthropic's platform on Google Cloud" },
  'github-enterprise': { title: 'GitHub Enterprise', publicHost: 'github.com' },
  'private-gateway': { title: 'a private gateway' },
};

/** Clouds that `--provider` can name, beside Bedrock. */
export const SERVED_CLOUDS = ['azure', 'vertex', 'bedrock-mantle', 'github-enterprise'];

export const GOOGLE_TOKEN_URL = 'https://oauth2.googleapis.com/token';
