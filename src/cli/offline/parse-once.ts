// zod compiles each object's schema on first use, which pays only in a program that parses many. Load this before any.
import * as z from "zod";

z.config({ jitless: true });
