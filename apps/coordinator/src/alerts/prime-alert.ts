import type { Alert } from "@mfleet/protocol";

export const primeFound = (p: number, result: "probable-prime" | "prime", search: number): Alert => ({
  event: "prime",
  text:
    result === "prime"
      ? `M${p} is prime: Lucas-Lehmer has confirmed it (search ${search})`
      : `M${p} is a probable prime: its proof is verified, and Lucas-Lehmer comes next (search ${search})`,
  facts: { exponent: `${p}`, result, search: `${search}` },
});
