import { FACTOR_BITS } from "@mfleet/math";
import type { HandOffSummary } from "@mfleet/protocol";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useAction } from "../action.ts";
import { call } from "../client.ts";
import { setParams, useParams } from "../route.ts";
import { DownloadLink, download } from "./download.tsx";
import { TextField } from "./field.tsx";
import { Form } from "./form.tsx";
import { Failure, Notice } from "./layout.tsx";

const OTHER_WORK = { pminus1: "Pfactor= lines", prp: "PRP= lines" };

/** The open exponents of the search or range at `path`. The page says what each file holds, and saves no empty one. */
export function HandOffForm({ path, reachedBits }: { path: string; reachedBits: number }): VNode {
  const { nextBits = "" } = useParams();
  const [summary, setSummary] = useState<HandOffSummary | undefined>(undefined);
  const [refusedBits, setRefusedBits] = useState<string | undefined>(undefined);
  const action = useAction({ readOnly: true });

  async function handOff(query: string): Promise<void> {
    setSummary(undefined);
    const told = await call<HandOffSummary>(`${path}/worktodo?${query}`);
    setSummary(told);
    if (told.lines > 0) await download(`${path}/worktodo.txt?${query}`);
  }

  function handOffFactoring(): unknown {
    const bits = Number(nextBits);
    if (!nextBits.trim()) return action.run(() => handOff(""));
    if (!Number.isInteger(bits) || bits <= reachedBits || bits > FACTOR_BITS) return setRefusedBits(nextBits);
    return action.run(() => handOff(`bits=${bits}`));
  }

  return (
    <>
      <Form class="export hand-off" onSubmit={handOffFactoring}>
        <TextField
          label="Take open exponents to bits"
          placeholder="the next level"
          value={nextBits}
          error={
            refusedBits === nextBits ? `Give a whole number above ${reachedBits}, up to ${FACTOR_BITS}` : undefined
          }
          onValue={(value) => setParams({ nextBits: value || undefined })}
        />
        <button type="submit" aria-disabled={action.busy}>
          Factor= lines
        </button>
        {Object.entries(OTHER_WORK).map(([type, words]) => (
          <DownloadLink
            key={type}
            action={action}
            path={`${path}/worktodo.txt?type=${type}`}
            work={() => handOff(`type=${type}`)}
          >
            {words}
          </DownloadLink>
        ))}
      </Form>
      <Failure error={action.error} />
      {summary && <Notice tone={summary.shortOfTarget > 0 ? "warn" : "info"}>{summary.notices.join(" ")}</Notice>}
    </>
  );
}
