// zod compiles each schema on first use, which only slows a run that parses once. Import this before any schema.
import * as z from "zod";

z.config({ jitless: true });
