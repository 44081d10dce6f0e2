// Two hosts join once, and the network and the cluster change under them. Each test starts where the last ended.
import { afterAll, beforeAll, beforeEach, describe } from "vitest";
import { showProviderLogOnFailure, useNamespaceAndHosts } from "../e2e/support/cluster.ts";
import { changes } from "./mesh/changes.ts";
import { clusters } from "./mesh/clusters.ts";
import { A, B, bothHaveJoined, check, NAMESPACE } from "./mesh/environment.ts";
import { failures } from "./mesh/failures.ts";
import { matrix } from "./mesh/matrix.ts";
import { plainWires } from "./mesh/wires.ts";

useNamespaceAndHosts(NAMESPACE, [A.host, B.host]);
beforeEach(showProviderLogOnFailure);
afterAll(plainWires);
afterAll(check.remove);

describe("the check passes on every network", matrix);
for (const [title, tests] of Object.entries({
  "what cannot work is named": failures,
  "things change": changes,
  "the check passes on other clusters": clusters,
})) {
  describe(title, { tags: "long" }, () => {
    beforeAll(bothHaveJoined);
    tests();
  });
}
