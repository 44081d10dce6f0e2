import { isDeepStrictEqual } from "node:util";
import type { SshCarrier } from "../host/login.ts";
import type { Endpoint } from "../mesh/plan.ts";
import { Carrier } from "./ssh-carrier.ts";

/** The nodes that are reached inside SSH just now. A node leaves when UDP answers, and returns when that stops. */
export class Carriers {
  private readonly open = new Map<string, { carrier: Carrier; endpoint: Endpoint }>();

  constructor(
    private readonly fixedMtuOf: (name: string) => number | undefined,
    private readonly onSignOfUdp: () => void,
  ) {}

  endpointOf(name: string): Endpoint | undefined {
    return this.open.get(name)?.endpoint;
  }

  /** Says whether anything changed. */
  async follow(offered: Readonly<Record<string, SshCarrier>>, isUp: (name: string) => boolean): Promise<boolean> {
    const needless = (name: string): boolean => !!this.open.get(name)?.carrier.isNeedless(isUp(name));
    const toClose = new Map(
      [...this.open].filter(
        ([name, { carrier }]) => needless(name) || !isDeepStrictEqual(carrier.route, offered[name]),
      ),
    );
    const toOpen = Object.entries(offered).filter(([name]) =>
      this.open.has(name) ? toClose.has(name) && !needless(name) : !isUp(name),
    );
    for (const [name, { carrier }] of toClose) {
      carrier.close();
      this.open.delete(name);
    }
    for (const [name, route] of toOpen) {
      const carrier = new Carrier(route, () => this.fixedMtuOf(name), this.onSignOfUdp);
      this.open.set(name, { carrier, endpoint: await carrier.open() });
    }
    return toClose.size + toOpen.length > 0;
  }
}
