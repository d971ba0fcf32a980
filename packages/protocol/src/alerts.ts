import { z } from "zod";

/** In the order in which a message lists them: what needs a person comes first. */
export const ALERT_EVENTS = [
  "prime",
  "disk-full",
  "result-refused",
  "quarantine",
  "factor",
  "worker-lost",
  "feed-idle",
  "search-finished",
] as const;
export type AlertEvent = (typeof ALERT_EVENTS)[number];

export const MAX_ALERT_LENGTH = 500;

export const Alert = z.strictObject({
  event: z.enum(ALERT_EVENTS),
  text: z.string().min(1).describe(`One line for a person to read, cut at ${MAX_ALERT_LENGTH} characters`),
  subject: z
    .string()
    .max(5000)
    .optional()
    .describe("What it is about, such as a feed. One event is told of one subject at most every 6 hours."),
  facts: z
    .record(z.string().max(40), z.string().max(5000))
    .refine((facts) => Object.keys(facts).length <= 10, "at most 10 facts")
    .optional()
    .describe("The same for a program to read"),
});
export type Alert = z.output<typeof Alert>;
