/** Pure: what a service mounts, as a workload's volumes. */
import { basename, posix, relative } from "node:path";
import type { Manifest } from "../../api/environment.ts";
import { digest, storageName } from "../../api/names.ts";
import { VOLUME_CLAIM } from "../../compose/objects.ts";
import { quantityOf, reportOthers } from "./container.ts";
import { isInImage, within } from "./dockerfile.ts";
import { listed, type Note, type Workload } from "./draft.ts";
import type { Files, Held, VolumeSource } from "./files.ts";
import type { ComposeInput, FileSource, LocalFile, Mount, OnDisk, Service } from "./model.ts";
import { Names, toLabel } from "./names.ts";
import { isPublic } from "./values.ts";
import type { Variables } from "./variables.ts";

/** Files that only keep an empty folder in Git. */
const PLACEHOLDER = /^\.(gitkeep|keep|gitignore)$/;

export const replicasOf = ({ deploy, scale }: Service): number => deploy?.replicas ?? scale ?? 1;

/** A mount that is translated. `id` is the same for all mounts of one thing. */
interface Mounted extends Held {
  readonly id: string;
  readonly name: string;
  readonly mountPath: string;
  readonly readOnly?: boolean;
}

interface Subject {
  /** Its name in Compose, and as a workload. */
  readonly key: string;
  readonly name: string;
  readonly service: Service;
  readonly note: Note;
}

const idOf = ({ type, source }: Mount): string => `${type}:${source}`;

const inMemory = (mountPath: string, bytes?: number): Mounted => ({
  id: mountPath,
  name: posix.basename(mountPath),
  mountPath,
  volume: { emptyDir: { medium: "Memory", sizeLimit: bytes ? quantityOf(bytes) : undefined } },
});

/** Whether a writable folder is a place for output or data, and not a set of files that the service is given. */
function holdsData(found: OnDisk): boolean {
  if (found.kind === "unusable") return found.isFolder;
  if (found.kind !== "folder") return found.kind === "missing";
  return found.isIgnored || found.files.every(({ path }) => PLACEHOLDER.test(path));
}

export class Mounts {
  readonly volumeClaims: Manifest[] = [];
  private readonly claimNames = new Names();
  /** By each mount's id. It depends on no service, so the data stays when services are renamed, added or removed. */
  private readonly claims = new Map<string, string>();
  /** By each mount's id: how many pods have it, and whether any writes to it. */
  private readonly uses = new Map<string, { pods: number; isWritten: boolean }>();
  private readonly files: Files;
  private readonly variables: Variables;

  constructor(
    private readonly input: ComposeInput,
    services: Iterable<Service>,
    { files, variables, folder }: { readonly files: Files; readonly variables: Variables; readonly folder: string },
  ) {
    [this.files, this.variables] = [files, variables];
    for (const service of services) {
      const { volumes = [] } = service;
      for (const id of new Set(volumes.filter(({ source }) => source).map(idOf))) {
        const { pods, isWritten } = this.uses.get(id) ?? { pods: 0, isWritten: false };
        const writes = volumes.some((mount) => idOf(mount) === id && !mount.read_only);
        this.uses.set(id, { pods: pods + Math.max(replicasOf(service), 1), isWritten: isWritten || writes });
      }
    }
    for (const id of [...this.uses.keys()].sort()) {
      const [type, source = ""] = id.split(/:(.*)/s);
      // A digest, because the path may be a variable's value.
      const wanted = type === "bind" ? `folder-${digest(relative(folder, source))}` : toLabel(source);
      this.claims.set(id, this.claimNames.take(wanted));
    }
  }

  of(subject: Subject): Pick<Workload, "volumes" | "volumeMounts"> {
    const { key, service, note } = subject;
    const { volumes = [], tmpfs = [], shm_size, build } = service;
    const isSource = (mount: Mount): boolean => {
      const { type, source = "", target } = mount;
      if (!build || type !== "bind" || this.input.disk.get(source)?.kind === "missing") return false;
      if (within(source, build.context) === undefined && this.isOutput(mount)) return false;
      return isInImage({ source, target }, build.context, this.input.dockerfiles.get(key));
    };
    const sources = volumes.filter(isSource);
    // Such as /app/node_modules: Docker fills it from the image, where an empty volume would hide those files.
    const onlyUncovers = ({ type, source, target }: Mount): boolean =>
      type === "volume" &&
      (!source || posix.basename(target) === "node_modules") &&
      sources.some((outer) => within(outer.target, target) !== undefined);
    const fromImage = volumes.filter((mount) => sources.includes(mount) || onlyUncovers(mount));
    for (const { target } of fromImage) note(`${target} is not mounted, so the image must have its own copy`);

    const mounted = [
      ...volumes.filter((mount) => !fromImage.includes(mount)).map((mount) => this.translate(mount, subject)),
      ...tmpfs.map((entry) => {
        const [path = "", options] = entry.split(":");
        if (options) note(`the options of the tmpfs ${path} are left out. Give its emptyDir a sizeLimit if need be`);
        return inMemory(path);
      }),
      shm_size ? inMemory("/dev/shm", shm_size) : undefined,
      ...this.declaredFiles("configs", subject),
      ...this.declaredFiles("secrets", subject),
    ].filter((each) => each !== undefined);
    return this.assemble(subject.name, mounted);
  }

  private assemble(workload: string, mounted: readonly Mounted[]): Pick<Workload, "volumes" | "volumeMounts"> {
    const names = new Names();
    const volumes = new Map<string, VolumeSource & { name: string }>();
    const volumeMounts = mounted.map(({ id, name: wanted, volume, mountPath, subPath, readOnly }) => {
      let name = volumes.get(id)?.name;
      // `db-data` of the service `db` becomes `data`, since its claim is named after both.
      const short = toLabel(wanted).replace(new RegExp(`^${workload}-(?=[a-z])`), "");
      while (name === undefined) {
        const candidate = names.take(short);
        const isAnonymous = volume.storage && volume.storage.claimName === undefined;
        if (!isAnonymous || this.claimNames.reserve(storageName(workload, { name: candidate }))) name = candidate;
      }
      const isUsual = volume.storage?.claimName === storageName(workload, { name });
      volumes.set(id, { name, ...volume, ...(isUsual && { storage: {} }) });
      return { name, mountPath, subPath, readOnly };
    });
    return { volumes: listed([...volumes.values()]), volumeMounts: listed(volumeMounts) };
  }

  private isOutput(mount: Mount): boolean {
    const found = this.input.disk.get(mount.source ?? "");
    // A large folder that the image has too is its sources, unless Git ignores it.
    if (found?.kind === "unusable") return found.isFolder && found.isIgnored === true && !mount.read_only;
    return found?.kind === "folder" && holdsData(found);
  }

  private translate(mount: Mount, subject: Subject): Mounted | undefined {
    const { type, source, target } = mount;
    if (type === "tmpfs") return inMemory(target, mount.tmpfs?.size);
    if (type === "bind") return this.bind(mount, subject);
    if (type !== "volume") return void subject.note(`${target} is left out, because it is a mount of type ${type}`);
    const { name, ...options } = (source && this.input.project.volumes?.[source]) || {};
    for (const option of Object.keys(options)) subject.note(`the ${option} of the volume ${source} is left out`);
    subject.note("its volumes are in the cluster. They do not get the data of Docker's volumes, or the image's files");
    return this.stored(mount, source ?? posix.basename(target), subject);
  }

  private stored(mount: Mount, name: string, { service }: Subject): Mounted {
    const { source, target: mountPath } = mount;
    const id = source ? idOf(mount) : mountPath;
    const common = { id, name, mountPath, subPath: mount.volume?.subpath, readOnly: mount.read_only };
    // Each replica has an anonymous volume of its own.
    if (!source && replicasOf(service) > 1) return { ...common, volume: { emptyDir: {} } };
    const claimName = this.claims.get(id);
    if (!claimName || this.uses.get(id)?.pods === 1) return { ...common, volume: { storage: { claimName } } };
    this.addSharedClaim(claimName);
    return { ...common, volume: { persistentVolumeClaim: { claimName }, shared: true } };
  }

  /** Its volume is a folder on one node, so the scheduler puts every pod that mounts it there. */
  private addSharedClaim(name: string): void {
    if (this.volumeClaims.some(({ metadata }) => metadata.name === name)) return;
    const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
    this.volumeClaims.push({ ...VOLUME_CLAIM, metadata: { name }, spec });
  }

  private bind(mount: Mount, subject: Subject): Mounted | undefined {
    const { source = "", target, read_only } = mount;
    const { key, note } = subject;
    const found = this.input.disk.get(source) ?? { kind: "missing" };
    const name =
      [basename(source), posix.basename(target)].find((each) => this.variables.isWritten(key, each)) ?? "mounted";
    if (found.kind === "outside") {
      return void note(`${target} is left out, because it comes from outside the project. Copy it in, or use hostPath`);
    }
    if (holdsData(found) && this.uses.get(idOf(mount))?.isWritten) {
      note(`${target} is a volume in the cluster, and is not shared with this machine`);
      return this.stored(mount, name, subject);
    }
    const mounted = this.fromDisk(found, { id: idOf(mount), name, mountPath: target }, subject);
    if (mounted && !read_only) note("its mounted files are copies, which it cannot write to");
    return mounted;
  }

  private fromDisk(found: OnDisk, place: Omit<Mounted, "volume">, { name, note }: Subject): Mounted | undefined {
    const leaveOut = (why: string): undefined =>
      void note(`${place.mountPath} is left out, because it ${why}. Build it into the image`);
    if (found.kind === "unusable") return leaveOut(found.why);
    if (!("files" in found) || found.files.length === 0) return leaveOut("is missing or empty");
    const held = this.files.hold(place.id, toLabel(`${name}-${place.name}`), found.files, place.name);
    return held ? { ...place, ...held } : leaveOut("would make the Claim too large");
  }

  /** The file of one of the project's `configs` or `secrets`. */
  private contentOf(kind: "configs" | "secrets", name: string, { file, content, environment }: FileSource): OnDisk {
    const { disk, template, variables } = this.input;
    const text = environment === undefined ? content : variables[environment];
    const isConfidential = environment !== undefined || !isPublic(text ?? "", template?.configs?.[name]?.content);
    const given: LocalFile = { path: "", content: Buffer.from(text ?? ""), isExecutable: false, isConfidential };
    const inline: OnDisk =
      typeof text === "string" ? { kind: "file", files: [given], isIgnored: false } : { kind: "missing" };
    const found = disk.get(file ?? "") ?? inline;
    if (kind === "configs" || !("files" in found)) return found;
    return { ...found, files: found.files.map((each) => ({ ...each, isConfidential: true })) };
  }

  private declaredFiles(kind: "configs" | "secrets", subject: Subject): (Mounted | undefined)[] {
    return (subject.service[kind] ?? []).map(({ source: name, target = name, ...options }) => {
      reportOthers(`${kind}.`, options, subject.note);
      const mountPath = posix.resolve(kind === "secrets" ? "/run/secrets" : "/", target);
      const found = this.contentOf(kind, name, this.input.project[kind]?.[name] ?? ({} as FileSource));
      return this.fromDisk(found, { id: `${kind}:${name}`, name, mountPath }, subject);
    });
  }
}
