import type { ReasonTable } from "./entry.ts";

export const loadReasons = {
  ImageUnusable: {
    meaning: "`load` was given an image that this machine's Docker does not have, or one with no name and tag.",
    remedy: "Build, pull or tag it first. With Buildx, pass `--load`.",
  },
  WrongArchitecture: {
    meaning: "The image is built for another platform than one of the scope's nodes. Nothing was sent.",
    remedy: "Build it with the `--platform` that the message gives.",
  },
  ScopeHasNoNodes: {
    meaning: "The environment has no node of its own in that scope: it is unknown, runs at home, or is borrowed.",
    remedy: "Choose another `--scope`. At home, use `kind load docker-image` or `k3d image import`.",
  },
  NodeUnreachable: {
    meaning: "A node of the scope is not ready, so it did not get the image. The others did.",
    remedy: "See `kubectl devenv status`, and run the command again once the node is ready.",
  },
  LoadNotAllowed: {
    meaning: "RBAC, Pod Security or a quota refuses the helper pod of `load`, which mounts the node's containerd.",
    remedy: "Push the image to a registry, or ask for the right to run such pods in the namespace.",
  },
  LoadFailed: {
    meaning: "The helper pod of `load` did not start, the transfer broke off, or containerd refused the image.",
    remedy: "Fix what the message names, such as a full disk, and run the command again.",
  },
} satisfies ReasonTable;
