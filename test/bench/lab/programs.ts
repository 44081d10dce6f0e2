import { readdir, readFile } from "node:fs/promises";

/** Our programs on a machine, by their ids on this computer. */
export async function programsOn(machine: string) {
  const found: { name: string; pid: number }[] = [];
  for (const pid of (await readdir("/proc")).map(Number).filter(Boolean)) {
    const read = (file: string) => readFile(`/proc/${pid}/${file}`, "utf8").catch(() => "");
    const match = /^[^\0]*node\0.*\/(provider|function|gateway|agent)\.mjs|^(wireguard-go)\0/.exec(
      await read("cmdline"),
    );
    if (match && (await read("cgroup")).includes(`/${machine}/`)) found.push({ name: match[1] ?? match[2]!, pid });
  }
  return found;
}
