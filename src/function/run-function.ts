/** Turns a request of Crossplane's into the input of `compose`, and its result into a response. */
import { Ready, RunFunctionResponse, Severity, Status, Target } from "@crossplane-org/function-sdk-typescript";
import type { Condition, Resource, ResourceSelector, Result } from "@crossplane-org/function-sdk-typescript";
import type { RunFunctionRequest } from "@crossplane-org/function-sdk-typescript";
import type { Logger } from "pino";
import { Histogram, type Registry } from "prom-client";
import { Fault, messageOf } from "../api/fault.ts";
import type { Composite } from "../compose/admit.ts";
import { compose, type ComposeInput } from "../compose/compose.ts";
import type { KubeObject } from "../compose/objects.ts";
import type { Lookup } from "../compose/plan.ts";
import { SPEC_CONDITION, type ClaimCondition } from "../compose/report.ts";
import type { ObjectMeta } from "../kube/client.ts";
import { conditionOf } from "../kube/resources.ts";

const target = Target.TARGET_COMPOSITE_AND_CLAIM;

const mapOf = <From, To>(record: Record<string, From> | undefined, convert: (value: From) => To): Map<string, To> =>
  new Map(Object.entries(record ?? {}).map(([key, value]) => [key, convert(value)]));

const recordOf = <From, To>(map: ReadonlyMap<string, From>, convert: (value: From) => To): Record<string, To> =>
  Object.fromEntries([...map].map(([key, value]) => [key, convert(value)]));

const objectOf = ({ resource }: Resource): KubeObject => resource as KubeObject;

const resourceOf = (resource: object, ready: boolean): Resource => ({
  resource,
  connectionDetails: {},
  ready: ready ? Ready.READY_TRUE : Ready.READY_FALSE,
});

const selectorOf = ({ apiVersion, kind, namespace, name, labels }: Lookup): ResourceSelector => ({
  ...{ apiVersion, kind, namespace },
  matchName: name,
  matchLabels: labels && { labels },
});

const conditionFor = ({ holds, ...condition }: ClaimCondition): Condition => ({
  ...condition,
  status: holds ? Status.STATUS_CONDITION_TRUE : Status.STATUS_CONDITION_FALSE,
  target,
});

function inputOf(request: RunFunctionRequest, now: Date): ComposeInput {
  const composite = request.observed?.composite?.resource as Composite | undefined;
  if (!composite) throw new Error("the request has no observed composite resource");
  return {
    composite,
    observed: mapOf(request.observed?.resources, objectOf),
    found: mapOf(request.requiredResources, ({ items }) => items.map(objectOf)),
    servedKinds: mapOf(request.requiredSchemas, ({ openapiV3 }) => openapiV3 !== undefined),
    policy: request.input,
    relayImage: process.env.RELAY_IMAGE,
    now,
  };
}

/** A result becomes an Event, so a fault is reported when it appears and not on every pass. */
const warningsFor = (conditions: readonly ClaimCondition[], composite: Composite): Result[] =>
  conditions
    .filter(({ reason }) => reason !== "Available" && reason !== "Progressing")
    .filter(({ type, message }) => conditionOf(composite, type)?.message !== message)
    .map(({ reason, message = "" }) => ({ severity: Severity.SEVERITY_WARNING, reason, message, target }));

function runFunction(request: RunFunctionRequest, now: Date): RunFunctionResponse {
  const input = inputOf(request, now);
  const { desired, status, ready, conditions, lookups, kindLookups, ttlSeconds } = compose(input);
  // What earlier steps of the pipeline want passes through.
  const earlier = request.desired;
  const earlierStatus = earlier?.composite?.resource?.status as object | undefined;
  const othersReady = Object.values(earlier?.resources ?? {}).every((other) => other.ready === Ready.READY_TRUE);
  return {
    meta: { tag: request.meta?.tag ?? "", ttl: { seconds: ttlSeconds, nanos: 0 } },
    context: request.context,
    desired: {
      composite: {
        resource: { ...earlier?.composite?.resource, status: { ...earlierStatus, ...status } },
        connectionDetails: earlier?.composite?.connectionDetails ?? {},
        ready: ready && othersReady ? Ready.READY_TRUE : Ready.READY_FALSE,
      },
      resources: { ...earlier?.resources, ...recordOf(desired, (entry) => resourceOf(entry.object, entry.ready)) },
    },
    requirements: {
      resources: recordOf(lookups, selectorOf),
      schemas: Object.fromEntries(kindLookups),
      extraResources: {},
    },
    conditions: conditions.map(conditionFor),
    results: warningsFor(conditions, input.composite),
  };
}

/** After a fatal result Crossplane applies and deletes nothing. Only the condition reaches the Claim. */
const fatalResponse = (request: RunFunctionRequest, { reason, message }: Fault): RunFunctionResponse => ({
  meta: { tag: request.meta?.tag ?? "" },
  desired: undefined,
  requirements: undefined,
  conditions: [conditionFor({ type: SPEC_CONDITION, holds: false, reason, message })],
  results: [{ severity: Severity.SEVERITY_FATAL, reason, message, target }],
});

/** Crossplane keeps gRPC's default limit on what it receives. */
const MAX_RESPONSE_BYTES = 4 * 1024 * 1024;

function encode(response: RunFunctionResponse): Buffer {
  const bytes = RunFunctionResponse.encode(response).finish();
  if (bytes.length > MAX_RESPONSE_BYTES) {
    throw new Fault({
      reason: "EnvironmentTooLarge",
      problem: "The environment's objects exceed the 4 MiB that Crossplane accepts",
      remedy: "split it in two with nodesFrom, or apply large ConfigMaps separately",
    });
  }
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

const asFault = (error: unknown): Fault =>
  error instanceof Fault
    ? error
    : new Fault({
        reason: "FunctionFailed",
        problem: `function-devenv failed: ${messageOf(error)}`,
        remedy: "report it as a bug, with the log of the function's pod",
      });

/** Answers a request with an encoded response, whatever happens. Requests hold Secrets, so none is ever logged. */
export function createHandler(log: Logger, registry: Registry): (request: RunFunctionRequest) => Buffer {
  const seconds = new Histogram({
    name: "devenv_function_run_seconds",
    help: "Time to compose and encode one response, by result: ok, warning or fatal.",
    labelNames: ["result"],
    buckets: [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1],
    registers: [registry],
  });
  return (request) => {
    const stop = seconds.startTimer();
    const composite = (request.observed?.composite?.resource?.metadata as ObjectMeta | undefined)?.name;
    try {
      const response = runFunction(request, new Date());
      const bytes = encode(response);
      for (const { reason, message } of response.results) log.info({ composite, reason }, message);
      const result = response.results.length > 0 ? "warning" : "ok";
      log.debug({ composite, seconds: stop({ result }), bytes: bytes.length }, "Composed");
      return bytes;
    } catch (error) {
      stop({ result: "fatal" });
      log.error({ composite, err: error }, "Cannot compose");
      return encode(fatalResponse(request, asFault(error)));
    }
  };
}
