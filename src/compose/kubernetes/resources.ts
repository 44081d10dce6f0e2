/** Requests and limits. */
import type * as Core from "kubernetes-models/v1";
import { QUANTITY, toNumber, type Quantity } from "../../api/quantity.ts";
import { likelyName, type FieldError } from "../../api/validate.ts";
import { bytes, cores, oneOf, qualifiedName } from "./formats.ts";
import { checkValues } from "./metadata.ts";
import { checked, missing, notValid, rule, wrong, type Format, type Rules } from "./rule.ts";

type Amounts = Readonly<Record<string, Quantity>>;

const STANDARD = ["cpu", "memory", "ephemeral-storage"];

const isHugePages = (name: string): boolean => name.startsWith("hugepages-");
/** Such as nvidia.com/gpu. */
const isExtended = (name: string): boolean => name.includes("/") && !name.includes("kubernetes.io/");

const resourceName: Format<string> = (name) => {
  if (STANDARD.includes(name) || isHugePages(name) || name.includes("/")) return qualifiedName(name);
  const likely = STANDARD.find((standard) => standard.includes(name)) ?? likelyName(name, STANDARD);
  return likely ? `rename it to ${likely}` : `use ${STANDARD.join(", ")} or a full name such as nvidia.com/gpu`;
};

function formatOf(name: string): Format<Quantity> {
  if (/(^|\.)cpu$/.test(name)) return cores;
  if (/(^|[-./])(memory|storage)$/.test(name)) return bytes;
  if (isExtended(name)) return (count) => (Number.isInteger(toNumber(count)) ? undefined : "use a whole number");
  if (!isHugePages(name)) return () => undefined;
  const page = name.slice("hugepages-".length);
  return (size) =>
    QUANTITY.test(page) && toNumber(size) % toNumber(page) === 0
      ? undefined
      : "use a whole number of pages, as in hugepages-2Mi: 100Mi";
}

const checkUnits = (field: string, amounts: Amounts = {}): FieldError[] =>
  Object.entries(amounts).flatMap(([name, amount]) => checked([field, name], amount, formatOf(name)));

/** Each amount in the field `lower` must be at most that of the same resource in `upper`. */
function* checkOrder<K extends string>(value: Partial<Record<K, Amounts>>, lower: K, upper: K): Iterable<FieldError> {
  for (const [name, amount] of Object.entries<Quantity>(value[lower] ?? {})) {
    const most = value[upper]?.[name];
    // A wrong unit is reported as such.
    if (most === undefined || toNumber(amount) <= toNumber(most) || formatOf(name)(most)) continue;
    const problem = `is ${amount}, more than the ${most} of ${upper}.${name}`;
    yield wrong([lower, name], problem, `lower it to at most ${most}, or raise ${upper}.${name}`);
  }
}

/** Checks the units and the order of requests and limits, which holds for a pod in any kind. */
export function* checkAmounts(resources: Core.IResourceRequirements): Iterable<FieldError> {
  // Some request a single byte, so that the limit does not become the request.
  const requests = Object.entries(resources.requests ?? {}).filter(([, amount]) => String(amount) !== "1");
  yield* checkUnits("requests", Object.fromEntries(requests));
  yield* checkUnits("limits", resources.limits);
  yield* checkOrder<"requests" | "limits">(resources, "requests", "limits");
}

function* checkNoOvercommit({ requests = {}, limits = {} }: Core.IResourceRequirements): Iterable<FieldError> {
  for (const [name, request] of Object.entries(requests)) {
    if (!isExtended(name) && !isHugePages(name)) continue;
    const [limit, remedy] = [limits[name], `make the request and the limit of ${name} the same`];
    if (limit === undefined) yield missing(["limits", name], remedy);
    else if (toNumber(request) < toNumber(limit)) yield wrong(["requests", name], "differs from its limit", remedy);
  }
  const names = Object.keys({ ...requests, ...limits });
  if (names.some(isHugePages) && !names.includes("cpu") && !names.includes("memory")) {
    yield notValid([], "ask for cpu or memory beside the huge pages");
  }
}

const SIZE_DIVISORS = ["1", ..."k M G T P E Ki Mi Gi Ti Pi Ei".split(" ").map((unit) => `1${unit}`)];
const readable = oneOf(...STANDARD.flatMap((name) => [`limits.${name}`, `requests.${name}`]));

const QUOTA_OF_AMOUNT = /^((requests|limits)\.(cpu|memory|ephemeral-storage)|(requests\.)?hugepages-.*)$/;
const standardQuota = oneOf(
  ...[...STANDARD, "requests.cpu", "requests.memory", "limits.cpu", "limits.memory", "requests.storage"],
  ...["pods", "services", "services.nodeports", "services.loadbalancers", "secrets", "configmaps"],
  ...["persistentvolumeclaims", "replicationcontrollers", "resourcequotas"],
);
const quotaName: Format<string> = (name) =>
  name.includes("/") || QUOTA_OF_AMOUNT.test(name) ? qualifiedName(name) : standardQuota(name);

const LIMIT_ORDER = ["min", "defaultRequest", "default", "max"] as const;

export const resourceRules: Rules = {
  "v1/ResourceRequirements": rule<Core.IResourceRequirements>({
    keys: { requests: resourceName, limits: resourceName },
    check: (resources) => [...checkAmounts(resources), ...checkNoOvercommit(resources)],
  }),
  "v1/ResourceFieldSelector": rule<Core.IResourceFieldSelector>({
    formats: { resource: (name) => (/^(limits|requests)\.hugepages-/.test(name) ? undefined : readable(name)) },
    *check({ resource, divisor = 0 }) {
      const allowed = resource.endsWith(".cpu") ? ["1", "1m"] : SIZE_DIVISORS;
      if (toNumber(divisor) === 0 || allowed.some((each) => toNumber(each) === toNumber(divisor))) return;
      yield notValid(["divisor"], `use one of ${allowed.join(", ")}`);
    },
  }),
  "v1/ResourceQuotaSpec": rule<Core.IResourceQuotaSpec>({
    keys: { hard: quotaName },
    check: ({ hard }) => checkUnits("hard", hard),
  }),
  "v1/ScopedResourceSelectorRequirement": rule<Core.IScopedResourceSelectorRequirement>({
    check: ({ scopeName, ...test }) =>
      scopeName.endsWith("Class") || test.operator === "Exists"
        ? checkValues({ key: scopeName, ...test })
        : [notValid(["operator"], `use Exists for ${scopeName}`)],
  }),
  "v1/LimitRangeSpec": rule<Core.ILimitRangeSpec>({ unique: { limits: "type" } }),
  "v1/LimitRangeItem": rule<Core.ILimitRangeItem>({
    formats: {
      type: (type) => (type.includes("/") ? qualifiedName : oneOf("Container", "Pod", "PersistentVolumeClaim"))(type),
    },
    *check(item) {
      for (const [index, field] of LIMIT_ORDER.entries()) {
        yield* checkUnits(field, item[field]);
        for (const upper of LIMIT_ORDER.slice(index + 1)) {
          yield* checkOrder<(typeof LIMIT_ORDER)[number]>(item, field, upper);
        }
        if (item.type !== "Container" && item.type !== "Pod") continue;
        for (const name of Object.keys(item[field] ?? {})) yield* checked([field, name], name, resourceName);
        if (item.type === "Pod" && field.startsWith("default") && item[field]) {
          yield wrong([field], "is not allowed for a Pod", "set it for type Container");
        }
      }
      for (const [name, ratio] of Object.entries(item.maxLimitRequestRatio ?? {})) {
        const widest = toNumber(item.max?.[name] ?? Infinity) / toNumber(item.min?.[name] ?? 0);
        if (toNumber(ratio) >= 1 && toNumber(ratio) <= widest) continue;
        yield notValid(["maxLimitRequestRatio", name], "use a ratio from 1 to max divided by min");
      }
      if (item.type === "PersistentVolumeClaim" && (item.min?.storage ?? item.max?.storage) === undefined) {
        yield notValid([], "set min.storage or max.storage");
      }
    },
  }),
};
