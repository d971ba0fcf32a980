import type { Estimate } from "@mfleet/protocol";
import { useQuery } from "@tanstack/preact-query";
import type { VNode } from "preact";
import { type ApiError, call } from "../client.ts";
import { amount, byteSize, duration } from "../format.ts";
import { HuntStages } from "../parts/hunt.tsx";
import { Notice, Stat } from "../parts/layout.tsx";
import { Unbroken } from "../parts/numbers.tsx";
import { queries, type Resource, resourceOf, useRested } from "../resource.ts";
import { bodyOf } from "./body.ts";
import type { Draft } from "./kinds.ts";

/** The estimate of this very draft, asked for once it is complete and typing has paused, and again for new workers. */
export function useForecast(draft: Draft, workers: number): Resource<Estimate> {
  const { id, missing, estimatePath = "" } = draft;
  const restedId = useRested(id);
  const query = useQuery<Estimate, ApiError>(
    {
      queryKey: [estimatePath, id, workers],
      queryFn: async ({ signal }) => call(estimatePath, { body: await bodyOf(draft, signal), signal }),
      enabled: estimatePath !== "" && restedId === id && Object.keys(missing).length === 0,
      // A work file may be long, and is not sent again for a glance at the window.
      staleTime: Number.POSITIVE_INFINITY,
      gcTime: 0,
    },
    queries,
  );
  return resourceOf(query);
}

export function ForecastFigures({ forecast }: { forecast: Estimate }): VNode {
  const { summary, work, workUnit, ghzDays, expectedFactors, seconds, notices } = forecast;
  return (
    <>
      <p>
        <Unbroken text={summary} />
      </p>
      <dl class="stats">
        <Stat label="Work" note={ghzDays > 0 && `${amount(ghzDays)} GHz-days`}>
          {amount(work)} {workUnit}
        </Stat>
        <Stat label="Likely time" note={seconds === null ? "no worker can take it now" : "with the fleet to itself"}>
          {seconds === null ? "unknown" : duration(seconds)}
        </Stat>
        {forecast.diskBytes > 0 && (
          <Stat label="Disk" note="for its largest exponent">
            {byteSize(forecast.diskBytes)}
          </Stat>
        )}
        {expectedFactors > 0 && <Stat label="Factors expected">{amount(expectedFactors)}</Stat>}
      </dl>
      {forecast.hunt && <HuntStages hunt={forecast.hunt} />}
      {notices.map((notice) => (
        <Notice key={notice} tone="info">
          {notice}
        </Notice>
      ))}
    </>
  );
}
