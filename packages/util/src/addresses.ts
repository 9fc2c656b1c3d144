const ADDRESSES = [
  /\b[a-z][a-z\d+]*:\/\/[^\s"']*[^\s"':,.;)]/, // a URL
  /\b\d{1,3}(\.\d{1,3}){3}(:\d+)?\b/, // IPv4
  /\[[\da-f]*:[\da-f:.]+\](:\d+)?/, // IPv6 in brackets
  /(?<![\w:])([\da-f]{1,4}(:[\da-f]{1,4})*::|::(?=[\da-f])|([\da-f]{1,4}:){7})[\da-f:]*\b/, // bare IPv6
  /(?<![\w.-])[a-z][a-z\d.-]*:\d{2,5}\b/, // a host name with a port
  /(?<=getaddrinfo \w+ |dial tcp: lookup )[\w.-]+/, // a name that Node.js or Go could not resolve
  /(?<=certificate's altnames: ).*/, // the names that a certificate has and lacks
];
const ADDRESS = new RegExp(ADDRESSES.map(({ source }) => source).join('|'), 'g');

/** Replaces the network addresses in an error's text, so that the rest can be told to any caller. */
export function withoutAddresses(text: string): string {
  return text.replace(ADDRESS, '[address]');
}
