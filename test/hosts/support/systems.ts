import { debianSystem, extraSystem } from "../../lab/setup/debian.ts";

/** A host without Docker, with the login shells that people choose and PuTTY's key tool. */
export const systemWithShells = async () =>
  extraSystem("shells", await debianSystem("host"), { packages: "zsh fish tcsh putty-tools" });

/** A host with Docker whose owner runs WireGuard too. */
export const systemWithWireGuard = async () =>
  extraSystem("wireguard", await debianSystem("docker"), { packages: "wireguard-go wireguard-tools" });
