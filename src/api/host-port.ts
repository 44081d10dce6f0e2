export interface HostPort {
  readonly host?: string;
  readonly port: number;
}

/** Reads `host:port`, or `:port` for every interface. Undefined if it is neither. */
export function splitHostPort(text: string): HostPort | undefined {
  const [, host, port] = /^\[?(.*?)\]?:(\d{1,5})$/.exec(text) ?? [];
  return port === undefined ? undefined : { host: host || undefined, port: Number(port) };
}
