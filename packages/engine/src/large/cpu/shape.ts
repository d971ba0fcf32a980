/** How a length is cut into rows and columns. `records.ts` of the kernels says what blocks and groups are. */
import { ROWS_CARRIED } from "@mfleet/kernels/large/cpu";

export interface Shape {
  readonly lanes: number;
  readonly length: number;
  readonly rows: number;
  readonly columns: number;
  /** Whose product is `rows`. */
  readonly columnRadices: readonly number[];
  /** Whose product is `columns` over the lanes and a leaf. */
  readonly rowRadices: readonly number[];
}

export const groupsOf = ({ rows, lanes }: Shape): number => Math.ceil((Math.floor(rows / 2) + 1) / lanes);
/** The rows that the carry goes through. */
export const paddedRowsOf = ({ rows }: Shape): number => Math.ceil(rows / ROWS_CARRIED) * ROWS_CARRIED;
export const blocksOf = ({ columns, lanes }: Shape): number => columns / (2 * lanes);
