import type { VNode } from "preact";
import { useAction } from "../action.ts";
import { DownloadLink } from "./download.tsx";
import { Failure } from "./layout.tsx";

export function ProofLink({ search, p }: { search: string; p: string }): VNode {
  const action = useAction({ readOnly: true });
  return (
    <>
      <DownloadLink action={action} path={`/searches/${search}/proofs/${p}`}>
        Download proof
      </DownloadLink>
      <Failure error={action.error} />
    </>
  );
}
