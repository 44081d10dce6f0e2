import { isDeepStrictEqual } from "node:util";
import type { SshCarrier } from "../host/login.ts";
import type { Endpoint } from "../mesh/plan.ts";
import { Carrier } from "./ssh-carrier.ts";

/** The nodes that are reached inside SSH just now. A node leaves when UDP answers, and returns when that stops. */
export class Carriers {
  private readonly open = new Map<string, { carrier: Carrier; endpoint: Endpoint }>();
  private readonly answered = new Set<string>();

  constructor(
    private readonly fixedMtuOf: (name: string) => number | undefined,
    private readonly onUdpAnswer: () => void,
  ) {}

  endpointOf(name: string): Endpoint | undefined {
    return this.open.get(name)?.endpoint;
  }

  /** Says whether anything changed. */
  async follow(offered: Readonly<Record<string, SshCarrier>>, isUp: (name: string) => boolean): Promise<boolean> {
    const toClose = [...this.open].filter(
      ([name, { carrier }]) => this.answered.has(name) || !isDeepStrictEqual(carrier.route, offered[name]),
    );
    const toOpen = Object.entries(offered).filter(([name]) =>
      this.open.has(name) ? !this.answered.has(name) && toClose.some(([closing]) => closing === name) : !isUp(name),
    );
    this.answered.clear();
    for (const [name, { carrier }] of toClose) {
      carrier.close();
      this.open.delete(name);
    }
    for (const [name, route] of toOpen) {
      const fixedMtu = (): number | undefined => this.fixedMtuOf(name);
      const carrier = new Carrier(route, fixedMtu, () => {
        this.answered.add(name);
        this.onUdpAnswer();
      });
      this.open.set(name, { carrier, endpoint: await carrier.open() });
    }
    return toClose.length + toOpen.length > 0;
  }
}
