export interface Swap {
  /** The key for which `text` is the placeholder. */
  valueOf(text: string): string | undefined;
  /** Notes that a key goes out, and how it is spelled. */
  sent(spelling: string): void;
}

// GitHub and others accept a token in either half of a Basic pair.
const TOKEN_LIKE_USER = /^[^@]{20,}$/;
const FILLER_PASSWORD = /^(x|x-oauth-basic|api_token)?$/i;

/**
 * A credential header with the real key in place of the placeholder, or undefined if it is not ours.
 * The value is rebuilt, so a foreign credential cannot be sent along with the placeholder.
 */
export function swapInHeader(name: string, text: string, swap: Swap): string | undefined {
  if (name === 'cookie') {
    const cookies = text.split(';').flatMap((cookie) => swapAfter(/^[\w.-]+=/, cookie.trim(), swap) ?? []);
    return cookies.join('; ') || undefined;
  }
  const basic = /^basic +(\S+)$/i.exec(text)?.[1];
  const pair = basic && swapInBasic(Buffer.from(basic, 'base64').toString('latin1'), swap);
  if (!pair) return swapAfter(/^/, text, swap) ?? swapAfter(/^[a-z][\w-]{0,18} +([a-z]{1,8}=)?/i, text, swap);
  const encoded = Buffer.from(pair, 'latin1').toString('base64');
  swap.sent(encoded.replace(/=+$/, ''));
  return `Basic ${encoded}`;
}

function swapAfter(prefixPattern: RegExp, text: string, swap: Swap): string | undefined {
  const prefix = prefixPattern.exec(text)?.[0];
  if (prefix === undefined) return undefined;
  const [, quote, placeholder] = /^("?)(.*)\1$/s.exec(text.slice(prefix.length))!;
  const value = swap.valueOf(placeholder!);
  if (value === undefined) return undefined;
  swap.sent(value);
  return `${prefix}${quote}${value}${quote}`;
}

function swapInBasic(pair: string, swap: Swap): string | undefined {
  const [, user = '', password = ''] = /^([^:]*):?(.*)$/s.exec(pair)!;
  const [realUser, realPassword] = [swap.valueOf(user), swap.valueOf(password)];
  if (realUser) return `${realUser}:${realPassword ?? (FILLER_PASSWORD.test(password) ? password : '')}`;
  return realPassword && `${TOKEN_LIKE_USER.test(user) ? 'x-access-token' : user}:${realPassword}`;
}
