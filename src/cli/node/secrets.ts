/** The SSH Secrets that `node add` makes. None is ever changed: other credentials get another Secret. */
import { isDeepStrictEqual } from "node:util";
import { authorizedLine } from "../../host/environment-key.ts";
import { type Credentials, hasPassword, type Hop, readCredentials } from "../../host/login.ts";
import type { Draft, Kube } from "../../kube/client.ts";
import { type Secret, secretData, SECRETS, secretText } from "../../kube/resources.ts";
import { listEnvironments, NODE_JOINS, unlessForbidden } from "../cluster/environments.ts";
import { say } from "../output.ts";
import { secretsOf } from "./entry.ts";

/** Its value is the name of the environment that the Secret was made for. */
export const SSH_SECRET_LABEL = "devenv.crossplane.io/ssh-secret-for";

export const secretName = (environment: string, attempt: number): string =>
  `${environment}-ssh${attempt > 1 ? `-${attempt}` : ""}`;

export const isSecretName = (environment: string, name: string): boolean =>
  name.replace(/-\d+$/, "") === secretName(environment, 1);

export const credentialsIn = (secret: Secret | undefined): Credentials =>
  readCredentials((key) => secretText(secret, key));

function dataOf({ credentials }: Hop): Record<string, string> {
  const { privateKey, passphrase, password, sudoPassword } = credentials;
  const values = Object.entries({ "ssh-privatekey": privateKey, passphrase, password, "sudo-password": sudoPassword });
  return secretData(Object.fromEntries(values.filter((pair): pair is [string, string] => pair[1] !== undefined)));
}

function contentsOf({ credentials, source }: Hop): string {
  const parts = [
    credentials.privateKey &&
      (authorizedLine(credentials) ? "the key made for this environment" : `the private key ${source}`),
    credentials.passphrase && "its passphrase",
    credentials.password && "the password",
    credentials.sudoPassword && "the sudo password",
  ];
  return new Intl.ListFormat("en").format(parts.filter((part) => typeof part === "string"));
}

export class SecretPlan {
  /** What to tell the user. It quotes no secret. */
  readonly notes = new Set<string>();
  readonly #drafts: Draft<Secret>[] = [];

  constructor(
    private readonly kube: Kube,
    private readonly namespace: string,
    private readonly environment: string,
    /** Names that the Claim refers to. One that is absent now is meant for some other key. */
    private readonly referenced: readonly string[],
  ) {}

  /** The name of a Secret that holds exactly these credentials, or will. `preferred` is tried first. */
  async place(hop: Hop, preferred?: string): Promise<string> {
    const { namespace, environment } = this;
    const data = dataOf(hop);
    // A password is for one host, so it goes into no Secret that other nodes name too.
    const isShared = this.referenced.filter((name) => name === preferred).length > 1;
    const mayFill = isShared && hasPassword(hop.credentials) ? undefined : preferred;
    for (let attempt = preferred ? 0 : 1; ; attempt++) {
      const name = preferred && attempt === 0 ? preferred : secretName(environment, attempt);
      const planned = this.#drafts.find(({ metadata }) => metadata.name === name);
      const found = planned ?? (await this.kube.get(SECRETS, { namespace, name }));
      const mayUse = name === preferred || found?.metadata.labels?.[SSH_SECRET_LABEL] === environment;
      if (found && mayUse && isDeepStrictEqual(found.data, data)) {
        if (!planned) this.notes.add(`The Secret ${namespace}/${name} already holds ${contentsOf(hop)}.`);
        return name;
      }
      if (found || (this.referenced.includes(name) && name !== mayFill)) continue;
      const type = hop.credentials.privateKey ? "kubernetes.io/ssh-auth" : "Opaque";
      this.#drafts.push({ metadata: { name, namespace, labels: { [SSH_SECRET_LABEL]: environment } }, type, data });
      this.notes.add(`Into the cluster, as the Secret ${namespace}/${name}: ${contentsOf(hop)}.`);
      return name;
    }
  }

  /** Creates the Secrets for `write`, and takes them back if it fails. */
  async around<T>(write: () => Promise<T>): Promise<T> {
    const created: Secret[] = [];
    try {
      for (const draft of this.#drafts) created.push(await this.kube.create(SECRETS, draft));
      return await write();
    } catch (error) {
      await Promise.allSettled(
        created.map(({ metadata }) => this.kube.delete(SECRETS, metadata, { uid: metadata.uid })),
      );
      throw error;
    }
  }
}

/** Deletes those of `names` that `node add` made, and that nothing logs in with any more. */
export async function pruneSecrets(kube: Kube, namespace: string, names: readonly string[]): Promise<void> {
  if (names.length === 0) return;
  const environments = await listEnvironments(kube, namespace);
  const joins = (await unlessForbidden(kube.list(NODE_JOINS))) ?? [];
  const references = joins.flatMap(({ spec }) => [spec?.forProvider.ssh, spec?.forProvider.ssh.jump]);
  const used = [
    ...environments.flatMap(({ spec = {} }) => secretsOf(spec)),
    ...references.flatMap((login) => (login?.secretRef.namespace === namespace ? login.secretRef.name : [])),
  ];
  for (const name of new Set(names.filter((name) => !used.includes(name)))) {
    const secret = await unlessForbidden(kube.get(SECRETS, { namespace, name }));
    if (!secret?.metadata.labels?.[SSH_SECRET_LABEL]) continue;
    await kube.delete(SECRETS, secret.metadata, { uid: secret.metadata.uid });
    say(`Deleted the Secret ${namespace}/${name}, which no node uses any more.`);
  }
}
