export interface Cloud {
  title: string;
  /** A value that means the public service, and so names no route. */
  publicHost?: string;
}

/** Services that a preset's `routes` can name, and for which there is no provider. */
export const CLOUDS: Record<string, Cloud> = {
  azure: { title: 'Azure' },
  vertex: { title: 'Google Vertex AI' },
  'bedrock-mantle': { title: "Amazon Bedrock's Mantle endpoint" },
  'anthropic-aws': { title: "Anthropic's platform on AWS" },
  'anthropic-google': { title: "Anthropic's platform on Google Cloud" },
  'github-enterprise': { title: 'GitHub Enterprise', publicHost: 'github.com' },
  'private-gateway': { title: 'a private gateway' },
};
