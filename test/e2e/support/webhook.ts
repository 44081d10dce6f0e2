import { KeyObject, webcrypto } from "node:crypto";
import { SubjectAlternativeNameExtension, X509CertificateGenerator } from "@peculiar/x509";

const SERVER = `
const read = (name) => require("fs").readFileSync("/tls/" + name);
require("https").createServer({ key: read("key"), cert: read("cert") }, async (request, response) => {
  const { apiVersion, kind, request: { uid } } = await require("stream/consumers").json(request);
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify({ apiVersion, kind, response: { uid, allowed: true, warnings: ["seen on " + process.env.NODE] } }));
}).listen(8443);
process.on("SIGTERM", () => process.exit());`;

async function selfSigned(name: string) {
  const algorithm = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
  const keys = await webcrypto.subtle.generateKey(algorithm, true, ["sign", "verify"]);
  const fields = {
    name: "CN=webhook",
    keys,
    signingAlgorithm: algorithm,
    // Docker's virtual machine has a clock of its own.
    notBefore: new Date(Date.now() - 86_400_000),
    extensions: [new SubjectAlternativeNameExtension([{ type: "dns", value: name }])],
  };
  const cert = (await X509CertificateGenerator.createSelfSigned(fields, webcrypto)).toString();
  return { key: KeyObject.from(keys.privateKey).export({ type: "pkcs8", format: "pem" }), cert };
}

/** An admission webhook that fails closed on pods in `guarded`, and says on which node it runs. */
export async function admissionWebhook(namespace: string, guarded: string) {
  const name = "admission";
  const labels = { app: name };
  const metadata = { name, namespace, labels };
  const tls = await selfSigned(`${name}.${namespace}.svc`);
  const container = {
    name,
    image: "node:24-trixie-slim",
    command: ["node", "-e", SERVER],
    env: [{ name: "NODE", valueFrom: { fieldRef: { fieldPath: "spec.nodeName" } } }],
    readinessProbe: { tcpSocket: { port: 8443 }, periodSeconds: 1 },
    volumeMounts: [{ name: "tls", mountPath: "/tls" }],
  };
  const template = {
    metadata: { labels },
    spec: {
      containers: [container],
      volumes: [{ name: "tls", secret: { secretName: name } }],
    },
  };
  return {
    server: [
      { apiVersion: "v1", kind: "Secret", metadata, stringData: tls },
      {
        apiVersion: "v1",
        kind: "Service",
        metadata,
        spec: { selector: labels, ports: [{ port: 443, targetPort: 8443 }] },
      },
      { apiVersion: "apps/v1", kind: "Deployment", metadata, spec: { selector: { matchLabels: labels }, template } },
    ],
    configuration: {
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "ValidatingWebhookConfiguration",
      metadata: { name: `${name}-${namespace}` },
      webhooks: [
        {
          name: "pods.example.com",
          admissionReviewVersions: ["v1"],
          sideEffects: "None",
          failurePolicy: "Fail",
          namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": guarded } },
          rules: [{ apiGroups: [""], apiVersions: ["v1"], resources: ["pods"], operations: ["CREATE"] }],
          clientConfig: { service: { name, namespace }, caBundle: Buffer.from(tls.cert).toString("base64") },
        },
      ],
    },
  };
}
