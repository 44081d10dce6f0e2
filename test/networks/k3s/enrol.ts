/** Part of the STAND-IN for k3s. The lab's server has no k3s supervisor, so this makes its checks, with the real API. */
import { execFileSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { request, type RequestOptions } from "node:https";
import { dirname } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

export const DATA_DIR = "/var/lib/rancher/k3s";
export const AGENT_DIR = `${DATA_DIR}/agent`;
export const CA_FILE = `${AGENT_DIR}/server-ca.crt`;
export const CERTIFICATE_FILE = `${AGENT_DIR}/client-kubelet.crt`;
export const KEY_FILE = `${AGENT_DIR}/client-kubelet.key`;
export const PASSWORD_FILE = "/etc/rancher/node/password";

const SECRETS = "/api/v1/namespaces/kube-system/secrets";
const SIGNING_REQUESTS = "/apis/certificates.k8s.io/v1/certificatesigningrequests";

export function write(path: string, content: string | object) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content), { mode: 0o600, flush: true });
  return path;
}

const sha256 = (content: string) => createHash("sha256").update(content).digest("hex");
const decoded = (base64: string) => Buffer.from(base64, "base64").toString();

/** Its calls give undefined for what does not exist. */
const client = (server: string, login: RequestOptions) => async (path: string, body?: object) => {
  const options = { ...login, method: body ? "POST" : "GET", agent: false, signal: AbortSignal.timeout(10_000) };
  const [response] = await once(request(server + path, options).end(JSON.stringify(body)), "response");
  const answer = await text(response);
  if (response.statusCode === 404) return undefined;
  if (response.statusCode >= 300) throw new Error(`${path}: ${response.statusCode} ${response.statusMessage}`);
  return JSON.parse(answer);
};
type Api = ReturnType<typeof client>;

/** The first call trusts nobody: the hash in the token is what vouches for the CA. */
async function trustedCa(server: string, hash: string) {
  const info = await client(server, { rejectUnauthorized: false })(
    "/api/v1/namespaces/kube-public/configmaps/cluster-info",
  );
  const ca = decoded(/certificate-authority-data: (\S+)/.exec(info.data.kubeconfig)![1]!);
  if (sha256(ca) !== hash) throw new Error("token CA hash does not match the Cluster CA certificate hash");
  write(CA_FILE, ca);
  return ca;
}

/** The first password seen for a name is the only one accepted from then on. */
async function checkPassword(api: Api, node: string) {
  if (!existsSync(PASSWORD_FILE)) write(PASSWORD_FILE, `${randomBytes(16).toString("hex")}\n`);
  const hash = sha256(readFileSync(PASSWORD_FILE, "utf8").trim());
  const name = `${node}.node-password.k3s`;
  const secret =
    (await api(`${SECRETS}/${name}`)) ?? (await api(SECRETS, { metadata: { name }, stringData: { hash } }));
  if (decoded(secret.data.hash) !== hash) throw new Error("Node password rejected");
}

async function fetchCertificate(api: Api, node: string) {
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", KEY_FILE];
  const subject = `/O=system:nodes/CN=system:node:${node}`;
  const pem = execFileSync("openssl", ["req", "-new", "-config", "/dev/null", ...key, "-subj", subject]);
  const signerName = "kubernetes.io/kube-apiserver-client-kubelet";
  let signing = await api(SIGNING_REQUESTS, {
    metadata: { generateName: "k3s-stand-in-" },
    spec: { request: pem.toString("base64"), signerName, usages: ["digital signature", "client auth"] },
  });
  for (; !signing.status?.certificate; await sleep(200))
    signing = await api(`${SIGNING_REQUESTS}/${signing.metadata.name}`);
  write(CERTIFICATE_FILE, decoded(signing.status.certificate));
}

/** Ends with a certificate that the server accepts, or throws why there is none. */
export async function enrol(server: string, node: string, token: string): Promise<undefined> {
  if (!token) throw new Error("token must not be empty");
  const [, hash, bearer] = /^K10([0-9a-f]{64})::([a-z0-9]{6}\.[a-z0-9]{16})$/.exec(token) ?? [];
  if (!hash) throw new Error("invalid token format");
  const ca = await trustedCa(server, hash);

  if (existsSync(CERTIFICATE_FILE)) {
    const api = client(server, { ca, cert: readFileSync(CERTIFICATE_FILE), key: readFileSync(KEY_FILE) });
    // A certificate counts only while its Node exists. After that, the token must still be good.
    if (await api(`/api/v1/nodes/${node}`)) return void (await checkPassword(api, node));
  }
  const api = client(server, { ca, headers: { authorization: `Bearer ${bearer}` } });
  await checkPassword(api, node);
  await fetchCertificate(api, node);
}
