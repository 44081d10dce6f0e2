import type { NetworkInterfaceInfo } from "node:os";
import { expect, test } from "vitest";
import { isContainer } from "../../../src/cli/offline/docker-bridge.ts";

const on = (cidr: string) => [{ family: "IPv4", cidr } as NetworkInterfaceInfo];
const interfaces = {
  wlan0: on("192.168.1.5/24"),
  "br-lan": on("192.168.2.1/24"),
  docker0: on("172.17.0.1/16"),
  "br-0123456789ab": on("172.18.0.1/16"),
};

test.each([
  ["172.17.0.2", true],
  ["172.18.0.2", true],
  ["192.168.1.6", false],
  ["192.168.2.6", false],
])("`serve` answers %s on Docker's bridge: %s", (address, answers) => {
  expect(isContainer(address, interfaces)).toBe(answers);
});
