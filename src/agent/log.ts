import { messageOf } from "../api/fault.ts";

export const log = (message: string): void => console.error(`agent: ${message}`);
export const logFailure = (error: unknown): void => log(messageOf(error));
