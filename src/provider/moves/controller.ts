/** Moves a claim's local volume to a node on which it may be. docs/architecture.md says why no step can lose it. */
import { askCopier, type Measure, type Progress } from "../../api/copier.ts";
import { Fault, messageOf } from "../../api/fault.ts";
import type { VolumeMoveObservation, VolumeMoveParameters } from "../../api/volume-move.ts";
import { waitFor } from "../../async/wait.ts";
import type { Kube, Resource } from "../../kube/client.ts";
import { OWN_KINDS } from "../../kube/own-kinds.ts";
import {
  hasEnded,
  isReady,
  type Node,
  NODES,
  type PersistentVolume,
  PODS,
  VOLUME_CLAIMS,
  type VolumeClaim,
  VOLUMES,
} from "../../kube/resources.ts";
import { folderOf, selectedNode } from "../../kube/volumes.ts";
import type { Controller, External, Managed, Observation, Pass, ProviderContext } from "../managed/controller.ts";
import { NODE_JOINS } from "../node-join/types.ts";
import { Binding, newFolder, type Place, placeOf } from "./binding.ts";
import { chooseTarget, hostnameOf, isAllowed, measureFault, type Route, routeFault, unreachable } from "./choice.ts";
import { Copiers } from "./copiers.ts";

export const VOLUME_MOVES: Resource<Managed<VolumeMoveParameters, VolumeMoveObservation>> = OWN_KINDS.volumeMoves;

/** Long enough for hundreds of gigabytes over a slow line. A copy that stalls fails much sooner. */
const PASS_TIMEOUT_MS = 72 * 3_600_000;
/** A node gives a pod ten minutes at most. */
const STOP_MS = 11 * 60_000;
const RECHECK_MS = 1000;
const [FIRST_PAUSE_MS, LONGEST_PAUSE_MS] = [5000, 30 * 60_000];

/** A check that fails has stopped nothing, and may be repeated sooner. */
const LONGEST_CHECK_PAUSE_MS = 30_000;

/** A try that stopped the workload, and failed. The next waits, so that the workload is not stopped over and over. */
interface Setback {
  readonly fault: Fault;
  readonly pauseMs: number;
  readonly until: number;
  readonly generation?: number;
}

type Found = { readonly volume?: PersistentVolume; readonly isNoted?: boolean } & (
  | { readonly state: "arrived" | "waiting" }
  | { readonly state: "blocked"; readonly fault: Fault }
  | { readonly state: "due"; readonly volume: PersistentVolume; readonly route: Route }
);

class Move implements External {
  readonly #kube: Kube;
  readonly #parameters: VolumeMoveParameters;
  readonly #binding: Binding;
  readonly #copiers: Copiers;

  constructor(
    private readonly context: ProviderContext,
    private readonly pass: Pass<VolumeMoveParameters, VolumeMoveObservation>,
    private readonly setbacks: Map<string, Setback>,
  ) {
    this.#kube = context.kube;
    this.#parameters = pass.resource.spec.forProvider;
    this.#binding = new Binding(context.kube, this.#parameters);
    this.#copiers = new Copiers(context.kube, pass.resource, pass.settings.pauseImage);
  }

  async observe(): Promise<Observation> {
    const isUnsettled = (await this.#binding.copies()).length > 0;
    const due = { exists: true, upToDate: false, available: false };
    if (this.pass.resource.metadata.deletionTimestamp) return { ...due, exists: isUnsettled };
    const found = isUnsettled ? undefined : await this.#find();
    if (!found || found.state === "due" || found.isNoted === false) return { ...due, recheckMs: RECHECK_MS };
    const step = found.state === "arrived" ? "Done" : "Waiting";
    await this.pass.report({ step, copiedBytes: undefined });
    const fault = found.state === "blocked" ? found.fault : undefined;
    return {
      exists: true,
      upToDate: true,
      available: step === "Done",
      fault,
      recheckMs: step === "Done" ? undefined : RECHECK_MS,
    };
  }

  create(): Promise<void> {
    return this.update();
  }

  async update(): Promise<void> {
    await this.delete();
    const found = await this.#find();
    if (found.state !== "due") return found.volume && this.#binding.announce(found.volume);
    try {
      await this.#move(found.volume, found.route);
    } catch (cause) {
      this.pass.signal.throwIfAborted();
      throw await this.#fail(found.route, cause);
    }
    await this.delete();
    const { claimName } = this.#parameters;
    this.pass.event(
      "Normal",
      "VolumeMoved",
      `Moved ${claimName} from ${found.route.source.metadata.name} to ${found.route.target.metadata.name}`,
    );
  }

  /** Undoes a move that was not committed, and finishes one that was. */
  async delete(): Promise<void> {
    await this.#copiers.remove();
    await this.#binding.settle();
  }

  /** Undefined unless the claim is bound to a local volume. */
  async #bound(name: string): Promise<({ claim: VolumeClaim; volume: PersistentVolume } & Place) | undefined> {
    const claim = await this.#kube.get(VOLUME_CLAIMS, { namespace: this.#parameters.namespace, name });
    const volumeName = claim?.metadata.deletionTimestamp ? undefined : claim?.spec?.volumeName;
    const volume = volumeName ? await this.#kube.get(VOLUMES, { name: volumeName }) : undefined;
    // Anyone can name a volume in a claim of their own, but only Kubernetes binds the two.
    const isBound = claim && volume && volume.spec.claimRef?.uid === claim.metadata.uid && folderOf(volume);
    return isBound ? { claim, volume, ...placeOf(volume) } : undefined;
  }

  async #find(): Promise<Found> {
    const parameters = this.#parameters;
    const { claimName: name } = parameters;
    const bound = await this.#bound(name);
    if (!bound) return { state: "waiting" };
    const { claim, volume, node, folder } = bound;
    const known = { volume, isNoted: selectedNode(claim) === node };
    const nodes = this.#kube.watch(NODES).list();
    const source = nodes.find((each) => hostnameOf(each) === node);
    if (source && isAllowed(parameters, source)) return { ...known, state: "arrived" };
    if (!source || !isReady(source)) return { ...known, state: "blocked", fault: unreachable(name, node) };
    const others = (await Promise.all((parameters.alongside ?? []).map((other) => this.#bound(other)))).flatMap(
      (other) => other ?? [],
    );
    const places = [...others.map((other) => other.node), ...this.#targetsAlongside()];
    const target = chooseTarget(parameters, source, nodes, places);
    if (!target) return { ...known, state: "waiting" };
    if (target instanceof Fault) return { ...known, state: "blocked", fault: target };
    const alongside = others.flatMap((other) => (other.node === node ? other.folder : []));
    const route = { parameters, source, target, folder, alongside };
    const setback = this.#setback();
    const fault =
      routeFault(route) ?? (setback && this.context.clock.now() < setback.until ? setback.fault : undefined);
    return fault ? { ...known, state: "blocked", fault } : { ...known, state: "due", route };
  }

  /** Where the workload's other volumes are on their way to. Their claims are bound to nothing meanwhile. */
  #targetsAlongside(): string[] {
    const { namespace, alongside = [] } = this.#parameters;
    return this.#kube
      .watch(VOLUME_MOVES)
      .list()
      .flatMap(({ spec: { forProvider }, status }) => {
        const { step, to } = status?.atProvider ?? {};
        const isAlongside = forProvider.namespace === namespace && alongside.includes(forProvider.claimName);
        return isAlongside && to && step !== "Waiting" ? to : [];
      });
  }

  /** An edit is tried at once. */
  #setback(): Setback | undefined {
    const { uid = "", generation } = this.pass.resource.metadata;
    const setback = this.setbacks.get(uid);
    return setback?.generation === generation ? setback : undefined;
  }

  /** Gives the workload its source back, and says why. */
  async #fail({ parameters, target }: Route, cause: unknown): Promise<Fault> {
    const problem = `Cannot move the volume ${parameters.claimName} to ${target.metadata.name}: ${messageOf(cause)}`;
    const remedy = "check both nodes. It is whole where it was, and the move is tried again";
    const fault = cause instanceof Fault ? cause : new Fault({ reason: "MoveFailed", problem, remedy, cause });
    const { metadata, status } = this.pass.resource;
    const longestMs = status?.atProvider?.step === "Checking" ? LONGEST_CHECK_PAUSE_MS : LONGEST_PAUSE_MS;
    const pauseMs = Math.min(2 * (this.#setback()?.pauseMs ?? FIRST_PAUSE_MS / 2), longestMs);
    this.setbacks.set(metadata.uid ?? "", {
      fault,
      pauseMs,
      until: this.context.clock.now() + pauseMs,
      generation: metadata.generation,
    });
    await this.delete();
    await this.pass.report({ step: "Waiting", copiedBytes: undefined });
    return fault;
  }

  async #move(volume: PersistentVolume, route: Route): Promise<void> {
    const { pass } = this;
    const { signal } = pass;
    const { source, target, folder } = route;
    const place = { node: hostnameOf(target), folder: newFolder(folder) };
    await pass.report({
      step: "Checking",
      from: source.metadata.name,
      to: target.metadata.name,
      copiedBytes: undefined,
    });
    const [from, to] = await Promise.all([
      this.#copiers.start({ node: source, folder, readOnly: true }, signal),
      this.#copiers.start({ node: target, folder: place.folder, readOnly: false }, signal),
    ]);
    let alongsideBytes = 0;
    for (const beside of route.alongside) {
      const path = `/measure?${new URLSearchParams({ beside }).toString()}`;
      alongsideBytes += (await askCopier<Measure>(from.copier, path, signal)).bytes;
    }
    const fault = measureFault(route, from.measure, to.measure, alongsideBytes);
    if (fault) throw fault;

    const totalBytes = from.measure.bytes;
    pass.recovered();
    await pass.report({ step: "Stopping", totalBytes });
    await this.#awaitNoPods(source, STOP_MS);
    const { host, hostKey } = (await this.#kube.get(NODE_JOINS, source.metadata))?.status?.atProvider ?? {};
    // Read again, since its reclaim policy may have changed meanwhile.
    const current = await this.#kube.get(VOLUMES, volume.metadata);
    if (current?.metadata.uid !== volume.metadata.uid || current?.status?.phase !== "Bound")
      throw new Error("it has been deleted");
    await this.#binding.lock(current, place, { host, hostKey, bytes: totalBytes });
    // One may have started just before the lock.
    await this.#awaitNoPods(source, 0);

    await pass.report({ step: "Copying", copiedBytes: 0 });
    const onProgress = ({ copiedBytes = 0, isVerifying }: Progress): Promise<void> =>
      pass.report(
        isVerifying
          ? { step: "Verifying", copiedBytes: totalBytes }
          : { copiedBytes: Math.min(copiedBytes, totalBytes) },
      );
    await askCopier(to.copier, `/pull?from=${from.copier.address}`, signal, onProgress);
    await pass.report({ step: "Binding", copiedBytes: totalBytes });
    await this.#binding.commit(current, place);
  }

  /** The function stops the workloads when it sees the step. */
  async #awaitNoPods(source: Node, timeoutMs: number): Promise<void> {
    const { namespace, claimName } = this.#parameters;
    let users: string[] = [];
    const isUnused = async (): Promise<boolean> => {
      if (!isReady(this.#kube.watch(NODES).get(source.metadata))) throw unreachable(claimName, source.metadata.name);
      users = (await this.#kube.list(PODS, { namespace, fieldSelector: `spec.nodeName=${source.metadata.name}` }))
        .filter(
          (pod) =>
            !hasEnded(pod) && pod.spec?.volumes?.some((each) => each.persistentVolumeClaim?.claimName === claimName),
        )
        .map(({ metadata }) => metadata.name);
      return users.length === 0;
    };
    const { clock } = this.context;
    if (await waitFor(isUnused, { intervalMs: 200, timeoutMs, clock, signal: this.pass.signal })) return;
    throw new Error(`the pod ${users.join(", ")} still uses it`);
  }
}

export function volumeMoveController(
  context: ProviderContext,
): Controller<VolumeMoveParameters, VolumeMoveObservation> {
  const setbacks = new Map<string, Setback>();
  return {
    resource: VOLUME_MOVES,
    passTimeoutMs: PASS_TIMEOUT_MS,
    start: () => context.kube.watch(NODES).synced,
    connect: (pass) => Promise.resolve(new Move(context, pass, setbacks)),
    release: ({ metadata }) => Promise.resolve(void setbacks.delete(metadata.uid ?? "")),
  };
}
