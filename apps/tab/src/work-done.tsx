import { amount, bitsOf, counted, integer } from "@mfleet/dashboard/format.ts";
import { Card, Stat, Table } from "@mfleet/dashboard/parts/layout.tsx";
import { LongNumber } from "@mfleet/dashboard/parts/numbers.tsx";
import type { VNode } from "preact";
import type { Status } from "./messages.ts";

function Device({ isGpu, name, software, detail, threads }: NonNullable<Status["engine"]>): VNode {
  return (
    <Stat label={isGpu ? "Card" : "Processor"} note={software ? `${detail}, on a software adapter` : detail}>
      {isGpu ? name : counted(threads, "thread")}
    </Stat>
  );
}

/** The device, and what it has done since the page was opened. */
export function WorkDone({ phase, engine, figures }: Status): VNode | null {
  if (!engine || !figures) return null;
  const rate = (perTime: number): string => amount(phase === "working" ? perTime : 0);
  const isUnrated = phase === "working" && figures.kPerSecond === 0;
  return (
    <>
      <dl class="stats">
        <Device {...engine} />
        <Stat
          label="Rate"
          note={
            isUnrated ? "No trial factoring finished lately" : `GHz-days a day; ${rate(figures.kPerSecond)} k a second`
          }
        >
          {isUnrated ? "–" : rate(figures.ghzDaysPerDay)}
        </Stat>
        <Stat label="Contribution" note={`GHz-days, in ${counted(figures.units, "piece")}`}>
          {amount(figures.ghzDays)}
        </Stat>
        <Stat label="Factors found">{integer(figures.findCount)}</Stat>
      </dl>
      {figures.findCount > 0 && (
        <Card title="Latest finds">
          <Table class="factors" columns={["Number", "Factor", "Size"]}>
            {figures.latestFinds.map(({ number, factor }) => (
              <tr key={`${number} ${factor}`}>
                <td>{number}</td>
                <td>
                  <LongNumber digits={factor} />
                </td>
                <td>{bitsOf(factor)} bits</td>
              </tr>
            ))}
          </Table>
        </Card>
      )}
    </>
  );
}
