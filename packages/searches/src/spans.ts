/** What the kinds share for plain ranges of numbers. */
import type { Range } from "@mfleet/math";
import { Decimal } from "@mfleet/protocol";
import { z } from "zod";

export const Span = z.object({ from: Decimal, to: Decimal });

export const spanOf = ({ from, to }: Range): Range => ({ from, to });
