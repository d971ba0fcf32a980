import type { SearchView } from "@mfleet/protocol";
import type { VNode } from "preact";
import { amount, counted, duration, integer } from "../format.ts";
import { Stat } from "../parts/layout.tsx";
import { TimeLeft } from "../parts/search-table.tsx";
import { Ago } from "../parts/status.tsx";
import { expectationOf, whyNoTimeLeft } from "./words.ts";

function Time({ search, now }: { search: SearchView; now: string }): VNode {
  const { state, finishedAt, progress } = search;
  const { secondsRun, workPerSecond, workUnit } = progress;
  if (finishedAt === null) {
    const note = workPerSecond > 0 && `at ${amount(workPerSecond)} ${workUnit} a second`;
    return (
      <Stat label="Time left" note={note || (progress.secondsLeft === null && whyNoTimeLeft(search))}>
        <TimeLeft search={search} />
      </Stat>
    );
  }
  const ended = (
    <>
      ended <Ago time={finishedAt} now={now} />
    </>
  );
  return (
    <Stat label={state === "done" ? "Took" : "Ran for"} note={ended}>
      {duration(secondsRun)}
    </Stat>
  );
}

export function Figures({ search, results, now }: { search: SearchView; results: string; now: string }): VNode {
  const { progress, workerCount } = search;
  const { ghzDays, ghzDaysPerDay, workUnit } = progress;
  return (
    <dl class="stats">
      <Stat label={`${results} found`} note={expectationOf(search)}>
        {integer(search.rowCount)}
      </Stat>
      <Time search={search} now={now} />
      <Stat
        label={workUnit === "squarings" ? "Computed" : "Searched"}
        note={workUnit === "k" ? "values of k" : workUnit}
      >
        {amount(Number(progress.work))}
      </Stat>
      {ghzDays > 0 && (
        <Stat label="GHz-days" note={ghzDaysPerDay > 0 && `${amount(ghzDaysPerDay)} a day`}>
          {amount(ghzDays)}
        </Stat>
      )}
      {workUnit === "squarings" && (
        <Stat label="Faults" note="caught by a check, and rolled back">
          {integer(progress.faults)}
        </Stat>
      )}
      <Stat label="Units done" note={`by ${counted(workerCount, "worker")}`}>
        {integer(progress.unitsDone)}
      </Stat>
    </dl>
  );
}
