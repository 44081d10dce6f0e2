import { networkInterfaces } from "node:os";
import { LINK } from "./plan.ts";

/** The IPv4 addresses of this network namespace, without loopback and our own link. */
export const ownAddresses = (): string[] =>
  Object.entries(networkInterfaces())
    .flatMap(([name, addresses = []]) => (name === LINK ? [] : addresses))
    .filter(({ family, internal }) => family === "IPv4" && !internal)
    .map(({ address }) => address);
