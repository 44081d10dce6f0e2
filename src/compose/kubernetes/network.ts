/** Services, their endpoints, Ingresses and NetworkPolicies. */
import { BlockList, isIP } from "node:net";
import type * as Networking from "kubernetes-models/networking.k8s.io/v1";
import type * as Core from "kubernetes-models/v1";
import type { FieldError } from "../../api/validate.ts";
import { between, cidr, dnsLabel, ip, labelValue, oneOf, optionalPort, port, portName, portOrName } from "./formats.ts";
import { qualifiedName, serviceName, subdomain } from "./formats.ts";
import { isSet, missing, notValid, onlyWhen, repeated, rule, wrong, type Format, type Rules } from "./rule.ts";

const BALANCER_ONLY = ["loadBalancerSourceRanges", "loadBalancerClass", "allocateLoadBalancerNodePorts"] as const;

/** Among several ports, each needs a name. */
const unnamed = (ports: readonly { name?: string }[] = []): FieldError[] =>
  ports.flatMap(({ name }, index) =>
    ports.length > 1 && !name ? missing(["ports", index, "name"], "name each port, since there are several") : [],
  );

function* checkServicePorts({ ports = [], type, clusterIP }: Core.IServiceSpec): Iterable<FieldError> {
  if (ports.length === 0 && type !== "ExternalName" && clusterIP !== "None") {
    yield missing(["ports"], "list a port, or set clusterIP: None");
  }
  yield* unnamed(ports);
  yield* repeated(["ports"], ports, "port", (each) => `${each.port}/${each.protocol ?? "TCP"}`);
  yield* repeated(
    ["ports"],
    ports,
    "nodePort",
    (each) => each.nodePort && `${each.nodePort}/${each.protocol ?? "TCP"}`,
  );
  for (const [index, { nodePort }] of ports.entries()) {
    if (nodePort && (!type || type === "ClusterIP")) {
      yield onlyWhen(["ports", index, "nodePort"], "with type NodePort or LoadBalancer");
    }
  }
}

function* checkService(spec: Core.IServiceSpec): Iterable<FieldError> {
  const { type, clusterIP, clusterIPs, externalIPs, externalTrafficPolicy } = spec;
  const isExposed = type === "NodePort" || type === "LoadBalancer";
  yield* checkServicePorts(spec);
  if (isExposed && clusterIP === "None") yield notValid(["clusterIP"], `remove it, since a ${type} cannot be headless`);
  if (clusterIPs?.length && clusterIPs[0] !== clusterIP) yield notValid(["clusterIPs"], "start it with clusterIP");
  if (type === "ExternalName") {
    if (!spec.externalName) yield missing(["externalName"]);
    for (const field of ["clusterIP", "ipFamilies", "ipFamilyPolicy"] as const) {
      if (spec[field]?.length) yield onlyWhen([field], "with a type other than ExternalName");
    }
  }
  for (const field of type === "LoadBalancer" ? [] : BALANCER_ONLY) {
    if (isSet(spec[field]) && String(spec[field]) !== "") yield onlyWhen([field], "with type LoadBalancer");
  }
  if (externalTrafficPolicy && !isExposed && (type === "ExternalName" || !externalIPs?.length)) {
    yield onlyWhen(["externalTrafficPolicy"], "with type NodePort or LoadBalancer");
  }
  if (spec.healthCheckNodePort && !(type === "LoadBalancer" && externalTrafficPolicy === "Local")) {
    yield onlyWhen(["healthCheckNodePort"], "with type LoadBalancer and externalTrafficPolicy Local");
  }
}

const clusterAddress: Format<string> = (text) =>
  text === "None" ? undefined : ip(text) && "use None or an IP address";

const reachableIp: Format<string> = (text) =>
  ip(text) ??
  (/^(127\.|169\.254\.|224\.0\.0\.|0\.0\.0\.0$|::1?$|fe80:)/i.test(text)
    ? "use an address that other machines can reach"
    : undefined);

const ingressHost: Format<string> = (host) =>
  isIP(host) ? "use a DNS name, or remove it to match every host" : subdomain(host.replace(/^\*\./, ""));

function* checkIngressPath({ path = "", pathType }: Networking.IHTTPIngressPath): Iterable<FieldError> {
  const isLiteral = pathType !== "ImplementationSpecific";
  if (!path.startsWith("/") && (isLiteral || path !== "")) yield notValid(["path"], "give a path that starts with '/'");
  else if (isLiteral && /\/\/|\/\.\.?(\/|$)|%2f/i.test(path)) {
    yield notValid(["path"], "write it without '//', '/.', '/..' or '%2f'");
  }
}

function* checkExceptions(block: Networking.IIPBlock): Iterable<FieldError> {
  const partsOf = (range: string): [string, number, "ipv4" | "ipv6"] => {
    const [address = "", bits] = range.split("/");
    return [address, Number(bits), isIP(address) === 4 ? "ipv4" : "ipv6"];
  };
  if (cidr(block.cidr)) return;
  const [network, bits, family] = partsOf(block.cidr);
  const whole = new BlockList();
  whole.addSubnet(network, bits, family);
  for (const [index, range] of (block.except ?? []).entries()) {
    const [address, ownBits, ownFamily] = partsOf(range);
    if (cidr(range) || (ownFamily === family && ownBits > bits && whole.check(address, family))) continue;
    yield wrong(["except", index], `is not a part of ${block.cidr}`, "use a smaller range inside it");
  }
}

export const networkRules: Rules = {
  "v1/Service": rule<Core.IService>({ required: ["spec"] }),
  "v1/ServiceSpec": rule<Core.IServiceSpec>({
    keys: { selector: qualifiedName },
    formats: {
      ...{ selector: labelValue, clusterIP: clusterAddress, clusterIPs: clusterAddress, externalIPs: reachableIp },
      externalName: (name) => subdomain(name.replace(/\.$/, "")),
      loadBalancerSourceRanges: (range) => cidr(range.trim()),
      loadBalancerClass: qualifiedName,
      healthCheckNodePort: optionalPort,
      ipFamilies: oneOf("IPv4", "IPv6"),
      trafficDistribution: oneOf("PreferClose", "PreferSameZone", "PreferSameNode"),
    },
    unique: { ports: "name" },
    check: checkService,
  }),
  "v1/ServicePort": rule<Core.IServicePort>({
    formats: {
      ...{ name: dnsLabel, port, nodePort: optionalPort, appProtocol: qualifiedName },
      targetPort: (target) => (target === 0 ? undefined : portOrName(target)),
    },
  }),
  "v1/ClientIPConfig": rule<Core.IClientIPConfig>({ formats: { timeoutSeconds: between(1, 86_400) } }),
  "v1/EndpointSubset": rule<Core.IEndpointSubset>({
    *check({ addresses, notReadyAddresses, ports }) {
      if (!addresses?.length && !notReadyAddresses?.length) yield missing(["addresses"]);
      yield* unnamed(ports);
    },
  }),
  "v1/EndpointAddress": rule<Core.IEndpointAddress>({
    formats: { ip: reachableIp, hostname: dnsLabel, nodeName: subdomain },
  }),
  "v1/EndpointPort": rule<Core.IEndpointPort>({ formats: { name: dnsLabel, port, appProtocol: qualifiedName } }),

  "networking.k8s.io/v1/Ingress": rule<Networking.IIngress>({ required: ["spec"] }),
  "networking.k8s.io/v1/IngressSpec": rule<Networking.IIngressSpec>({
    formats: { ingressClassName: subdomain },
    check: ({ rules, defaultBackend }) =>
      rules?.length || defaultBackend ? [] : [notValid([], "add rules or a defaultBackend")],
  }),
  "networking.k8s.io/v1/IngressRule": rule<Networking.IIngressRule>({ formats: { host: ingressHost } }),
  "networking.k8s.io/v1/IngressTLS": rule<Networking.IIngressTLS>({
    formats: { hosts: (host) => subdomain(host.replace(/^\*\./, "")), secretName: subdomain },
  }),
  "networking.k8s.io/v1/HTTPIngressRuleValue": rule<Networking.IHTTPIngressRuleValue>({ required: ["paths"] }),
  "networking.k8s.io/v1/HTTPIngressPath": rule<Networking.IHTTPIngressPath>({ check: checkIngressPath }),
  "networking.k8s.io/v1/IngressBackend": rule<Networking.IIngressBackend>({ exactlyOne: ["service", "resource"] }),
  "networking.k8s.io/v1/IngressServiceBackend": rule<Networking.IIngressServiceBackend>({
    required: ["port"],
    formats: { name: serviceName },
  }),
  "networking.k8s.io/v1/ServiceBackendPort": rule<Networking.IServiceBackendPort>({
    exactlyOne: ["number", "name"],
    formats: { number: port, name: portName },
  }),

  "networking.k8s.io/v1/NetworkPolicySpec": rule<Networking.INetworkPolicySpec>({
    formats: { policyTypes: oneOf("Ingress", "Egress") },
    check: ({ policyTypes = [] }) => (policyTypes.length > 2 ? [notValid(["policyTypes"], "list each type once")] : []),
  }),
  "networking.k8s.io/v1/NetworkPolicyPort": rule<Networking.INetworkPolicyPort>({
    formats: { port: portOrName, endPort: port },
    *check({ port: first, endPort }) {
      if (endPort === undefined || (typeof first === "number" && first <= endPort)) return;
      yield notValid(["endPort"], "set port to a number that is at most endPort");
    },
  }),
  "networking.k8s.io/v1/NetworkPolicyPeer": rule<Networking.INetworkPolicyPeer>({
    *check({ ipBlock, podSelector, namespaceSelector }) {
      if (Boolean(ipBlock) !== Boolean(podSelector ?? namespaceSelector)) return;
      yield notValid([], "set either ipBlock, or podSelector and namespaceSelector or one of the two");
    },
  }),
  "networking.k8s.io/v1/IPBlock": rule<Networking.IIPBlock>({
    formats: { cidr, except: cidr },
    check: checkExceptions,
  }),
};
