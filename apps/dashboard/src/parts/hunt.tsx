import { isKnownPrime, MERSENNE } from "@mfleet/math";
import type { ExponentView, Funnel, HuntOutlook } from "@mfleet/protocol";
import type { VNode } from "preact";
import { API } from "../client.ts";
import { amount, duration, integer, sentence } from "../format.ts";
import { Table } from "./layout.tsx";

type Times = Pick<HuntOutlook, "seconds" | "threadSeconds">;

const timeOf = ({ seconds, threadSeconds }: Times): string =>
  threadSeconds > 0 ? duration(seconds ?? threadSeconds) : "None";

function chanceOf({ chanceOfPrime }: HuntOutlook): string {
  if (chanceOfPrime > 0.99) return "over 99%";
  return chanceOfPrime < 0.01 ? `1 in ${amount(1 / chanceOfPrime)}` : `${Math.round(100 * chanceOfPrime)}%`;
}

/** Each stage of a hunt. In a funnel, a bar shows how many of the exponents have got as far as it. */
export function HuntStages({ hunt }: { hunt: HuntOutlook | Funnel }): VNode {
  const stages = hunt.stages.map((stage) => ({ removed: undefined, ...stage }));
  const isFunnel = stages.some(({ removed }) => removed !== undefined);
  const reaching = (place: number): number =>
    stages.slice(place).reduce((sum, { removed = 0, waiting }) => sum + removed + waiting, 0);
  return (
    <>
      <Table
        class="stacked"
        columns={isFunnel ? ["Stage", "Removed", "Waiting", "Time left", "Reached"] : ["Stage", "Waiting", "Time left"]}
      >
        {stages.map((each, place) => (
          <tr key={each.stage}>
            <td class="words name">{sentence(each.stage).replace(/\.$/, "")}</td>
            {isFunnel && <td data-label="Removed">{integer(each.removed ?? 0)}</td>}
            <td data-label="Waiting">{integer(each.waiting)}</td>
            <td data-label="Time left">{timeOf(each)}</td>
            {isFunnel && (
              <td data-label="Reached">
                <div class="progress">
                  <progress aria-label={`Reached ${each.stage}`} max={reaching(0)} value={reaching(place)} />
                  <span>{integer(reaching(place))}</span>
                </div>
              </td>
            )}
          </tr>
        ))}
      </Table>
      {hunt.threadSeconds > 0 && (
        <p class="muted">
          In all {timeOf(hunt)}, {hunt.seconds === null ? "on one CPU thread" : "with the fleet to itself"}. The chance
          of a prime is {chanceOf(hunt)}.
        </p>
      )}
    </>
  );
}

export const hasPerfectNumber = ({ form, exponent, state }: ExponentView): boolean =>
  form === MERSENNE.name && (state === "prime" || isKnownPrime(MERSENNE, BigInt(exponent)));

/** A plain link, as a large one takes the coordinator a minute to write, and is not to be asked for twice. */
export function DecimalLink({ p, children }: { p: string; children: string }): VNode {
  return (
    <a href={`${API}/exponents/${p}/perfect.txt`} download>
      {children}
    </a>
  );
}
