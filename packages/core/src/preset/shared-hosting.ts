import type { HostPattern } from '#egress/rules/index.js';

/** Domains under which anyone can have a name, or a service that takes their uploads. */
const SHARED_DOMAINS = `
  amazonaws.com on.aws cloudfront.net amplifyapp.com awsapprunner.com elasticbeanstalk.com
  googleapis.com googleusercontent.com google.com appspot.com run.app web.app firebaseapp.com firebaseio.com
  cloudfunctions.net azure.com windows.net azurewebsites.net azureedge.net azurefd.net cloudapp.net sharepoint.com
  github.io github.dev github.com githubusercontent.com gitlab.io bitbucket.io readthedocs.io hf.space
  workers.dev pages.dev r2.dev cloudflarestorage.com trycloudflare.com fastly.net akamaized.net akamaihd.net b-cdn.net
  vercel.app netlify.app herokuapp.com fly.dev onrender.com railway.app deno.dev replit.app replit.dev glitch.me
  supabase.co modal.run digitaloceanspaces.com ondigitalocean.app backblazeb2.com aliyuncs.com sentry.io
  ngrok.io ngrok.app ngrok-free.app ts.net duckdns.org nip.io sslip.io blogspot.com wordpress.com`
  .trim()
  .split(/\s+/);

const REGISTRY_SUFFIX = /^([^.]+|(com?|net|org|ac|gov|edu)\.[a-z]{2})$/;

/** Why a pattern admits hosts that strangers control, if it does. */
export function whyTooWide(host: HostPattern): string | undefined {
  if (host.kind === 'any') return 'it allows every host';
  if (host.kind === 'address') {
    return host.prefix < (host.address.includes(':') ? 64 : 24) ? 'it allows a whole network' : undefined;
  }
  if (host.kind === 'name') return undefined;
  if (REGISTRY_SUFFIX.test(host.name)) return `anyone can register a name under ${host.name}`;
  const shared = SHARED_DOMAINS.find((domain) => `.${host.name}`.endsWith(`.${domain}`));
  return shared && `${shared} is shared hosting, where anyone can receive data`;
}
