import { perfectNumber } from "@mfleet/math";
import { hasProof, type ResultPage } from "@mfleet/protocol";
import type { ComponentChildren, VNode } from "preact";
import { useMemo } from "preact/hooks";
import { useAction } from "../action.ts";
import { counted } from "../format.ts";
import { DownloadLink } from "../parts/download.tsx";
import { ExponentLink, Factor } from "../parts/factor-table.tsx";
import { DecimalLink } from "../parts/hunt.tsx";
import { Card, Empty, Failure, Pending, Table } from "../parts/layout.tsx";
import { LongNumber } from "../parts/numbers.tsx";
import { usePages } from "../parts/pager.tsx";
import { ProofLink } from "../parts/proof-link.tsx";

/** Past this, writing a perfect number out would hold up the page. */
const MAX_PERFECT_DIGITS = 100_000;

function PerfectNumber({ p, digits }: { p: bigint; digits: number }): VNode {
  const text = useMemo(() => digits <= MAX_PERFECT_DIGITS && String(perfectNumber(p)), [p]);
  return text ? <LongNumber digits={text} /> : <span>{`2^${p - 1n} × (2^${p} − 1)`}</span>;
}

/** A row's cells by heading. */
function cellsOf(row: Record<string, string>, search: string | undefined): Record<string, ComponentChildren> {
  const { exponent, factor, digits } = row;
  const cells: Record<string, ComponentChildren> = {};
  for (const [column, value] of Object.entries(row)) {
    const heading = column.charAt(0).toUpperCase() + column.slice(1);
    cells[heading] = column === "exponent" ? <ExponentLink p={value} /> : value;
  }
  if (exponent && row.res64 && search)
    return { ...cells, Proof: hasProof(exponent) && <ProofLink search={search} p={exponent} /> };
  if (exponent && digits)
    return {
      Exponent: cells.Exponent,
      Number: <PerfectNumber p={BigInt(exponent)} digits={Number(digits)} />,
      Download: <DecimalLink p={exponent}>{counted(Number(digits), "digit")}</DecimalLink>,
    };
  return exponent && factor ? { ...cells, Factor: <Factor p={exponent} q={factor} /> } : cells;
}

/** For a narrow window, where a long number must not be cut off. */
function layoutOf({ Factor, Number: perfect, Res64 }: Record<string, ComponentChildren>): string | undefined {
  if (Res64) return "stacked verdicts";
  return (Factor ?? perfect) ? "factors" : undefined;
}

interface RowsProps {
  title: string;
  path: string;
  /** For the pages alone: the download has the columns that the command prints. */
  query?: Record<string, string>;
  /** The search whose proofs its rows lead to, if they are tests. */
  search?: string;
  revision: unknown;
  /** What to say when there is no row. */
  none: string;
}

/** A search's results, survivors or skipped exponents, a page at a time, with the whole as a download. */
export function RowsCard({ title, path, query, search, revision, none }: RowsProps): VNode {
  const [page, pager] = usePages<ResultPage>(path, revision, query);
  const rows = page.data?.rows.map((row) => cellsOf(row, search));
  const saving = useAction({ readOnly: true });
  const download = (
    <DownloadLink action={saving} path={`${path}?format=csv`}>
      Download CSV
    </DownloadLink>
  );
  return (
    <Card title={title} aside={download}>
      <Failure error={saving.error} />
      {!rows && <Pending resource={page} />}
      {rows?.length === 0 && <Empty>{pager ? "There is no further row." : none}</Empty>}
      {rows?.[0] && (
        <Table class={layoutOf(rows[0])} columns={Object.keys(rows[0])}>
          {rows.map((cells, index) => (
            <tr key={index}>
              {Object.entries(cells).map(([heading, cell]) => (
                <td key={heading}>{cell}</td>
              ))}
            </tr>
          ))}
        </Table>
      )}
      {pager}
    </Card>
  );
}
