import { figure, inTurn, type Figures } from "../measure.ts";
import { joinByScript } from "./bare.ts";
import { hostsWithTheImage } from "./hosts.ts";
import { joinByClaim, joinByNodeJoin, type Joined } from "./ours.ts";

export const thenLeave = (join: () => Promise<Joined>) => async () => {
  const joined = await join();
  await joined.leave();
  return joined.seconds;
};

export async function joinBench(): Promise<Figures> {
  const hosts = await hostsWithTheImage(1);
  const { join, claim, script, kubeadm } = await inTurn({
    join: thenLeave(() => joinByNodeJoin(hosts[0]!)),
    script: thenLeave(() => joinByScript(hosts)),
    claim: thenLeave(() => joinByClaim(hosts)),
    kubeadm: thenLeave(() => joinByScript(hosts, "kubeadm")),
  });
  return { join: figure(join, script, "s"), claim: figure(claim, script, "s"), kubeadm: figure(join, kubeadm, "s") };
}

export async function join10Bench(): Promise<Figures> {
  const hosts = await hostsWithTheImage(10);
  const { claim, scripts } = await inTurn({
    claim: thenLeave(() => joinByClaim(hosts)),
    scripts: thenLeave(() => joinByScript(hosts)),
  });
  return { join10: figure(claim, scripts, "s") };
}
