/** A work file's exponents may lie far apart, with millions of other exponents' factors between them. */
import { compare, type Range } from "@mfleet/math";

/** Exponents that are further apart than this are read separately. */
const CLUSTER_GAP = 2048n;
export const MAX_CLUSTER_WIDTH = 1n << 19n;

export interface Cluster extends Range {
  readonly primes: readonly bigint[];
}

/** The exponents must be in order. */
export function clustersOf(primes: readonly bigint[]): Cluster[] {
  const clusters: { from: bigint; to: bigint; primes: bigint[] }[] = [];
  for (const p of primes) {
    const cluster = clusters.at(-1);
    if (cluster && p - cluster.to <= CLUSTER_GAP && p - cluster.from < MAX_CLUSTER_WIDTH) {
      cluster.to = p;
      cluster.primes.push(p);
    } else clusters.push({ from: p, to: p, primes: [p] });
  }
  return clusters;
}

/** Calls `read` once for each cluster of some exponents, in any order, and gives what it read for any one of them. */
export function byCluster<Read>(exponents: readonly bigint[], read: (cluster: Cluster) => Read): (p: bigint) => Read {
  const reads = new Map<bigint, Read>();
  for (const cluster of clustersOf(exponents.toSorted(compare))) {
    const shared = read(cluster);
    for (const p of cluster.primes) reads.set(p, shared);
  }
  return (p) => reads.get(p) as Read;
}
