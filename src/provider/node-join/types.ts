import type { NodeJoinObservation, NodeJoinParameters } from "../../api/node-join.ts";
import type { Resource } from "../../kube/client.ts";
import { OWN_KINDS } from "../../kube/own-kinds.ts";
import type { Managed, Pass } from "../managed/controller.ts";

export type NodeJoin = Managed<NodeJoinParameters, NodeJoinObservation>;
export type JoinPass = Pass<NodeJoinParameters, NodeJoinObservation>;

export const NODE_JOINS: Resource<NodeJoin> = OWN_KINDS.nodeJoins;
export const FIELD_MANAGER = "provider-nodejoin";
