/** A CPU's arithmetic modulo 2^p - 1. */
import type { Machine } from "@mfleet/runtime";
import type { Throttle } from "../../throttle.ts";
import { bigintRegisters } from "../bigint-registers.ts";
import type { LargeArithmetic } from "../registers.ts";

export function cpuArithmetic(_machine: Machine, _throttle: Throttle): LargeArithmetic {
  return {
    open: async (wanted) => bigintRegisters(wanted),
    mostRegisters: (p) => Math.max(8, Math.floor(2 ** 32 / p)),
  };
}
